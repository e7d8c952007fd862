"""The chat model."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from openai import AsyncStream

from providers.endpoint import Endpoint, Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.shapes import Choice, Chunk

OPEN_STREAMS = 100  # enough to keep Telegram's 30 messages a second busy, few enough to bound memory
# In a crowd there is no room for previews, and one read of many words costs far less than many reads of one.
CROWD, GULP_SECONDS = 30, 0.25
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
        self.text += words
        return bool(words)


class ChatModel(Provider):
    service = Service.CHAT

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint, idle_connections=8)
        self._slots = asyncio.Semaphore(OPEN_STREAMS)
        self._open_streams = 0

    async def complete(
        self, messages: list[dict[str, str]], on_text: Callable[[str], None] | None = None, *, as_json: bool = False
    ) -> Reply:
        """Streams a whole reply, telling `on_text` all the text so far, or raises Fault."""
        body = self.endpoint.body(
            messages=messages,
            stream=True,
            stream_options={"include_usage": True},
            response_format={"type": "json_object"} if as_json else None,
        )
        reply = Reply()
        try:
            with faults_of(self.service, self._client.api_key):
                # Keep-alive comments defeat a read timeout, so the deadline covers the whole call.
                async with self._slots, asyncio.timeout(self.endpoint.timeout):
                    await self._stream(body, reply, on_text)
        except Fault:
            if reply.finish_reason not in _WHOLE:  # past the finish, only the token count is lost
                raise
        if reply.finish_reason not in _WHOLE:
            raise Fault(self.service, Cause.MODERATION if reply.finish_reason == "content_filter" else Cause.CUT_OFF)
        return reply

    async def _stream(self, body: dict[str, Any], reply: Reply, on_text: Callable[[str], None] | None) -> None:
        # Chunks stay plain dicts: building the SDK's typed ones costs several times as much as reading them.
        stream: AsyncStream[Any] = await self._client.post(
            "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=AsyncStream[object]
        )
        self._open_streams += 1
        try:
            async with stream:
                asked_at = time.monotonic()
                async for chunk in stream:
                    had_to_wait = time.monotonic() - asked_at > 0.005
                    has_words = reply.take(chunk)
                    if len(reply.text) > REPLY_LENGTH:
                        reply.finish_reason = ""
                        raise Fault(self.service, Cause.TOO_LONG)
                    if has_words and on_text:
                        on_text(reply.text)
                    if had_to_wait and self._open_streams > CROWD and not reply.finish_reason:
                        await asyncio.sleep(GULP_SECONDS)
                    asked_at = time.monotonic()
        finally:
            self._open_streams -= 1
