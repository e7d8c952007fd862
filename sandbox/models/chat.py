"""Chat completions, with the oddities of real streams."""

import asyncio
import json
import math
import re
import time
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from aiohttp import web

from prompts.messages import Role, instructions
from sandbox.loopback import Json
from sandbox.models import stand_ins, talking
from sandbox.models.endpoint import Call, Endpoint, interrupt
from sandbox.models.script import Rejected, Reply

_WORD = re.compile(r"\s*(?:[!-~]+|\S)|\s+")  # Chinese comes a character at a time
_KEEP_ALIVE_SECONDS = 0.2


@dataclass
class ChatCall(Call):
    reply: str = ""
    first_word_at: float | None = None

    @cached_property
    def role(self) -> Role | None:
        roles: tuple[Role, ...] = get_args(Role)
        return next((role for role in roles if self._said_by("system").startswith(instructions(role))), None)

    @property
    def user(self) -> str:
        return self._said_by("user")

    @property
    def parts(self) -> dict[str, str]:
        """The tagged parts of the user message, such as "new_request"."""
        return dict(re.findall(r"<(\w+)>\n(.*?)\n</\1>", self.user, re.DOTALL))

    @property
    def pictures(self) -> list[bytes]:
        parts = (
            part for each in self.body["messages"] if isinstance(each["content"], list) for part in each["content"]
        )
        return [b64decode(part["image_url"]["url"].rpartition(",")[2]) for part in parts if part["type"] == "image_url"]

    @property
    def style(self) -> str:
        """The description of the writer's current style."""
        current = self.parts["current_style"]
        return talking.styles_in(self.parts).get(current, current)

    @property
    def usage(self) -> Json:
        read = sum(len(_words_in(message)) for message in self.body["messages"]) // 4 + 500 * len(self.pictures)
        written = len(_WORD.findall(self.reply))
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}

    def _said_by(self, speaker: str) -> str:
        return next((_words_in(each) for each in self.body.get("messages", []) if each["role"] == speaker), "")


class Chat(Endpoint[ChatCall]):
    call_type = ChatCall
    first_word_seconds = 0.0
    words_per_second = float("inf")

    def calls_as(self, role: Role) -> list[ChatCall]:
        return [call for call in self.calls if call.role == role]

    def _check(self, call: ChatCall) -> None:
        if not call.body.get("model") or not call.body.get("messages"):
            raise Rejected("`model` and `messages` are required.", status=422)
        if (call.body.get("response_format") or {}).get("type") == "json_schema":
            raise Rejected("This response_format type is unavailable now.")

    def _is_meant_for(self, reply: Reply, call: ChatCall) -> bool:
        return reply.role in (None, call.role)

    async def _answer(self, request: web.Request, call: ChatCall, reply: Reply) -> web.StreamResponse:
        call.reply = stand_ins.answer(call.role, call.parts) if reply.text is None else reply.text
        words = _WORD.findall(call.reply)
        if call.body.get("stream"):
            stream = _Stream(call)
            with suppress(ConnectionError):  # the client has stopped reading
                await stream.prepare(request)
                await self._stream(request, stream, words, reply)
            return stream
        await interrupt(request, reply)
        await asyncio.sleep(self.first_word_seconds + len(words) / self.words_per_second)
        call.first_word_at = time.monotonic()
        choice = {"index": 0, "message": {"role": "assistant", "content": call.reply}, "finish_reason": reply.finish}
        return web.json_response(_envelope(call, "chat.completion") | {"choices": [choice], "usage": call.usage})

    async def _stream(self, request: web.Request, stream: "_Stream", words: list[str], reply: Reply) -> None:
        await stream.delta({"role": "assistant", "content": None, "reasoning_content": "Let me think this over."})
        await stream.delta({"content": ""})
        await asyncio.sleep(self.first_word_seconds)
        await stream.say(words[: reply.after_words], self.words_per_second)
        while reply.hold and not reply.hold.is_set():
            await stream.write(b": keep-alive\n\n")
            with suppress(TimeoutError):
                await asyncio.wait_for(reply.hold.wait(), _KEEP_ALIVE_SECONDS)
        await interrupt(request, reply)
        await stream.say(words[reply.after_words :], self.words_per_second)
        if reply.finish:
            await stream.end(reply.finish)


class _Stream(web.StreamResponse):
    def __init__(self, call: ChatCall) -> None:
        super().__init__(headers={"Content-Type": "text/event-stream"})
        self._call = call

    async def say(self, words: list[str], per_second: float) -> None:
        if per_second == math.inf:  # nobody can watch such a stream, and fewer chunks cost a test less
            words = ["".join(words[start : start + 16]) for start in range(0, len(words), 16)]
        started = time.monotonic()
        for place, word in enumerate(words):
            # Timed from the start, so that a busy machine does not slow the model down.
            if (early := started + place / per_second - time.monotonic()) > 0:
                await asyncio.sleep(early)
            self._call.first_word_at = self._call.first_word_at or time.monotonic()
            await self.delta({"content": word})

    async def delta(self, delta: Json, finish: str | None = None) -> None:
        await self._chunk({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    async def end(self, finish: str) -> None:
        await self.delta({}, finish)
        await self._chunk({"choices": [], "usage": self._call.usage})
        await self.write(b"data: [DONE]\n\n")

    async def _chunk(self, fields: Json) -> None:
        chunk = _envelope(self._call, "chat.completion.chunk") | fields
        await self.write(f"data: {json.dumps(chunk)}\n\n".encode())


def _words_in(message: Json) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _envelope(call: ChatCall, kind: str) -> Json:
    return {"id": "chatcmpl-sandbox", "object": kind, "created": int(time.time()), "model": call.body["model"]}
