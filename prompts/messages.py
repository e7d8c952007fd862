"""Builds the messages of each model call.

What never changes comes first, because hosts cache equal leading text. People's words go only in the user message.
"""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from prompts import tags

Messages = list[dict[str, str]]
Role = Literal[  # that the chat model plays. Each has its system prompt in `system/`
    "writer", "retoucher", "rewriter", "translator", "ideas", "cover", "interviewer", "templater", "checker", "planner"
]

BACKLOG_LENGTH = 25_000
SUMMARY_LENGTH = 4_000  # of the intent, and of the requests since, so that a turn's size is bounded

# What the image model is told of the picture that it is to work from, before the prompt.
FINISH = (
    "The reference is a rough sketch. Paint the finished picture from it, and keep its composition: "
    "every subject stays in its place, at its size and in its pose. The picture is this:"
)
ENLARGE = (
    "Paint the reference again at this larger size, with finer detail. Change nothing in it: "
    "the composition, subjects, colours and any writing stay as they are. It shows this:"
)
MATCH = (
    "The last reference is another picture of the same series. Keep its characters' looks, its manner of painting "
    "and its palette, but not its composition or its background. Paint this new scene:"
)
LOOK = (
    "Reference {number} shows only the manner of painting. Take its medium, brushwork, palette and paper, "
    "and none of its subjects or its composition."
)
# And after it, if words are to be set there. It must not mention them, or they would be painted.
ROOM = "Keep a generous area {where} calm and empty."


def rewrite_intent(history: str, intent: str, requests_since: Sequence[str]) -> Messages:
    requests = numbered(requests_since)
    if len(requests) > 2 * BACKLOG_LENGTH:  # or a backlog too long for the model would fail for ever
        requests = f"{requests[:BACKLOG_LENGTH]}\n…\n{requests[-BACKLOG_LENGTH:]}"
    return call("rewriter", history=history, intent=intent[:SUMMARY_LENGTH], requests=requests)


def suggest_ideas(intent: str, requests_since: Sequence[str], prompt: str, language: str) -> Messages:
    asked = "\n".join([intent, *requests_since]).strip()
    return call("ideas", language=language, asked=asked[-SUMMARY_LENGTH:], prompt=prompt)


def check_picture(requests: str, language: str, jpeg: bytes, **facts: str) -> list[dict[str, Any]]:
    if len(requests) > 3 * SUMMARY_LENGTH:
        requests = f"{requests[:SUMMARY_LENGTH]}\n…\n{requests[-SUMMARY_LENGTH:]}"
    system, user = call("checker", language=language, **facts, requests=requests)
    picture = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"}}
    return [system, {"role": "user", "content": [picture, {"type": "text", "text": user["content"]}]}]


def ask_for_repair(messages: Messages, reply: str, problem: str) -> Messages:
    complaint = f"That reply cannot be used: {problem}. Send the whole JSON object again, corrected, and nothing else."
    return [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": complaint}]


def call(role: Role, **parts: str) -> Messages:
    """Each part that is not empty goes between tags of its name, in this order."""
    own_tag = re.compile(rf"<(/?(?:{'|'.join(parts)}))>", re.IGNORECASE)
    # Text that holds one of these tags must not be able to end its part and open another.
    defused = {name: own_tag.sub(r"‹\1›", text) for name, text in parts.items() if text}
    if role in ("writer", "retoucher"):  # whose replies are read for tags
        defused = {name: tags.as_text(text) for name, text in defused.items()}
    user = "\n\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in defused.items())
    return [{"role": "system", "content": instructions(role)}, {"role": "user", "content": user}]


@cache
def instructions(role: Role) -> str:
    return (files("prompts") / "system" / f"{role}.md").read_text("utf-8").strip()


def numbered(requests: Sequence[str]) -> str:
    return "\n".join(f"{number}. {request}" for number, request in enumerate(requests, 1))
