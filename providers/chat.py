"""The chat model."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from openai import AsyncStream, BadRequestError

from providers.endpoint import Endpoint, Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.shapes import Choice, Chunk

OPEN_STREAMS = 100  # enough to keep Telegram's 30 messages a second busy, few enough to bound memory
CROWD = 30  # with more calls open there is no room for previews, and a whole reply costs far less to read than a stream
REPLY_LENGTH = 100_000  # stops a model that never ends
_WHOLE = {"stop", "eos", "eos_token", "end_turn", "stop_sequence"}


@dataclass
class Reply:
    text: str = ""
    tokens: int = 0
    finish_reason: str = ""

    def take(self, chunk: dict[str, Any]) -> bool:
        """True if the chunk held words. It may have no choices, or only reasoning."""
        read = Chunk.model_validate(chunk)
        choice = read.choices[0] if read.choices else Choice()
        self.tokens = read.tokens or self.tokens
        self.finish_reason = (choice.finish_reason or self.finish_reason).lower()
        words = (choice.delta.content or "") if choice.delta else ""
        if len(self.text) + len(words) > REPLY_LENGTH:
            self.finish_reason = ""
            raise Fault(Service.CHAT, Cause.TOO_LONG)
        self.text += words
        return bool(words)


class ChatModel(Provider):
    service = Service.CHAT

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint, idle_connections=8)
        self._slots = asyncio.Semaphore(OPEN_STREAMS)
        self._open_calls = 0

    async def complete(
        self, messages: list[dict[str, str]], on_text: Callable[[str], None] | None = None, *, as_json: bool = False
    ) -> Reply:
        """Gets a whole reply, or raises Fault. While it streams, `on_text` is told all the text so far."""
        fields = {"messages": messages, "response_format": {"type": "json_object"} if as_json else None}
        reply = Reply()
        try:
            with faults_of(self.service, self._client.api_key):
                # Keep-alive comments defeat a read timeout, so the deadline covers the whole call.
                async with self._slots, asyncio.timeout(self.endpoint.timeout):
                    await self._ask(fields, reply, on_text)
        except Fault:
            if reply.finish_reason not in _WHOLE:  # past the finish, only the token count is lost
                raise
        if reply.finish_reason not in _WHOLE:
            raise Fault(self.service, Cause.MODERATION if reply.finish_reason == "content_filter" else Cause.CUT_OFF)
        return reply

    async def _ask(self, fields: dict[str, Any], reply: Reply, on_text: Callable[[str], None] | None) -> None:
        self._open_calls += 1
        try:
            if self._open_calls <= CROWD or not await self._take_whole(self.endpoint.body(**fields), reply):
                body = self.endpoint.body(**fields, stream=True, stream_options={"include_usage": True})
                await self._stream(body, reply, on_text)
        finally:
            self._open_calls -= 1

    async def _take_whole(self, body: dict[str, Any], reply: Reply) -> bool:
        """False for a host that only streams."""
        try:
            reply.take(json.loads(await self._client.post("/chat/completions", body=body, cast_to=bytes)))
        except (BadRequestError, json.JSONDecodeError):
            return False
        return True

    async def _stream(self, body: dict[str, Any], reply: Reply, on_text: Callable[[str], None] | None) -> None:
        # Chunks stay plain dicts: building the SDK's typed ones costs several times as much as reading them.
        stream: AsyncStream[Any] = await self._client.post(
            "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=AsyncStream[object]
        )
        async with stream:
            async for chunk in stream:
                if reply.take(chunk) and on_text:
                    on_text(reply.text)
