"""Builds the messages of each model call.

What never changes comes first, because hosts cache equal leading text. People's words go only in the user message.
"""

import re
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

from prompts import tags
from prompts.structures import Notes
from prompts.system import Role, instructions

Messages = list[dict[str, str]]

BACKLOG_LENGTH = 25_000
SUMMARY_LENGTH = 4_000  # of the intent, and of the requests since, so that a turn's size is bounded


def write_retouch(picture: str, previous_instruction: str, request: str) -> Messages:
    picture = picture[:SUMMARY_LENGTH]
    return call("retoucher", picture=picture, previous_instruction=previous_instruction, new_request=request)


def rewrite_intent(intent: str, requests_since: Sequence[str]) -> Messages:
    requests = _numbered(requests_since)
    if len(requests) > 2 * BACKLOG_LENGTH:  # or a backlog too long for the model would fail for ever
        requests = f"{requests[:BACKLOG_LENGTH]}\n…\n{requests[-BACKLOG_LENGTH:]}"
    return call("rewriter", intent=intent[:SUMMARY_LENGTH], requests=requests)


def translate(prompt: str, language: str) -> Messages:
    return call("translator", language=language, prompt=prompt)


def suggest_ideas(intent: str, requests_since: Sequence[str], prompt: str, language: str) -> Messages:
    asked = "\n".join([intent, *requests_since]).strip()
    return call("ideas", language=language, asked=asked[-SUMMARY_LENGTH:], prompt=prompt)


def suggest_covers(article: str, language: str, earlier: Sequence[str] = (), wishes: Sequence[str] = ()) -> Messages:
    return call(
        "cover", language=language, article=article, earlier_concepts=_numbered(earlier), wishes=_numbered(wishes)
    )


def plan_pages(
    text: str,
    language: str,
    *,
    style: str,
    cover: str = "",
    references: str = "",
    plan: str = "",
    wishes: Sequence[str] = (),
    request: str = "",
) -> Messages:
    return call(
        "planner",
        text=text,
        language=language,
        style=style,
        cover=cover,
        references=references,
        plan=plan,
        earlier_wishes=_numbered(wishes)[-SUMMARY_LENGTH:],
        new_request=request,
    )


def take_notes(notes: Notes, asked: Sequence[str], answer: str) -> Messages:
    return call("interviewer", notes=notes.model_dump_json(), asked=", ".join(asked), answer=answer)


def write_template(notes: Notes) -> Messages:
    return call("templater", notes=notes.model_dump_json())


def check_picture(requests: Sequence[str], language: str, jpeg: bytes) -> list[dict[str, Any]]:
    asked = _numbered(requests)
    if len(asked) > 2 * SUMMARY_LENGTH:
        asked = f"{asked[:SUMMARY_LENGTH]}\n…\n{asked[-SUMMARY_LENGTH:]}"
    system, user = call("checker", language=language, requests=asked)
    picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"}}
    return [system, {"role": "user", "content": [picture, {"type": "text", "text": user["content"]}]}]


def ask_for_repair(messages: Messages, reply: str, problem: str) -> Messages:
    complaint = f"That reply cannot be used: {problem}. Send the whole JSON object again, corrected, and nothing else."
    return [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": complaint}]


def call(role: Role, **parts: str) -> Messages:
    own_tag = re.compile(rf"<(/?(?:{'|'.join(parts)}))>", re.IGNORECASE)
    # Text that holds one of these tags must not be able to end its part and open another.
    defused = {name: own_tag.sub(r"‹\1›", text) for name, text in parts.items() if text}
    if role in ("writer", "retoucher"):  # whose replies are read for tags
        defused = {name: tags.as_text(text) for name, text in defused.items()}
    user = "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in defused.items())
    return [{"role": "system", "content": instructions(role)}, {"role": "user", "content": user}]


def _numbered(requests: Sequence[str]) -> str:
    return "\n".join(f"{number}. {request}" for number, request in enumerate(requests, 1))
