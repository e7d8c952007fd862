"""The chat model, and the ways in which hosts depart from the protocol."""

import asyncio
import codecs
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import httpx2

from providers import markup
from providers.endpoint import Endpoint, Provider
from providers.faults import Cause, Fault, Service, after_any_wait, faults_of, raise_if_error
from providers.prices import Used, guess_tokens
from providers.shapes import Choice, Chunk

OPEN_STREAMS = 100  # enough to keep Telegram's 30 messages a second busy, few enough to bound memory
CROWD = 30  # with more calls open there is no room for previews, and a whole reply costs far less to read than a stream
REPLY_LENGTH = 100_000  # stops a model that never ends
# Caps at the host, which bills what it writes, and may hold credit for it. They leave room for a model to think.
MOST_TOKENS, MOST_TOKENS_OF_JSON = 4096, 8192
CAPS = ("max_tokens", "max_completion_tokens")  # a host takes one of these names, or both
PREVIEWED_WORD_BY_WORD = 2000  # characters; or a long reply in tiny chunks would be read again for each of them
DRAIN_SECONDS = 0.1
_WHOLE = {"stop", "eos", "eos_token", "end_turn", "stop_sequence"}
_UNKNOWN_FIELD = re.compile(r"support|unknown|unrecogni|not (permitted|allowed)|unexpected", re.IGNORECASE)
_STREAMING = {"stream": True, "stream_options": {"include_usage": True}}


@dataclass
class Reply:
    text: str = ""
    finish_reason: str = ""
    used: Used = field(default_factory=Used)  # as far as the host has said

    def take(self, chunk: dict[str, Any], key: str) -> bool:
        """True if the chunk held words. It may have no choices, or only reasoning. `key` is kept out of its error."""
        read = Chunk.model_validate(chunk)
        choice = read.choices[0] if read.choices else Choice()
        if read.usage:
            self.used = read.used
        is_bare_error = "choices" not in chunk and ("message" in chunk or "msg" in chunk)
        try:
            raise_if_error(Service.CHAT, read.error or choice.error or (is_bare_error and chunk), key)
        except Fault as fault:
            fault.retry_after = None if self.text else fault.retry_after  # what came is billed, so it is not repeated
            raise
        self.finish_reason = (choice.finish_reason or self.finish_reason).lower()
        said = choice.delta or (None if self.text else choice.message)  # a stream may end with the whole once more
        words = said.words if said else ""
        if len(self.text) + len(words) > REPLY_LENGTH:
            self.finish_reason = ""
            raise Fault(Service.CHAT, Cause.TOO_LONG)
        self.text += words
        return bool(words)

    def used_after(self, tokens_sent: int) -> Used:
        """What the host has counted, or else a guess."""
        return (
            self.used
            if self.used.tokens
            else replace(self.used, input_tokens=tokens_sent, output_tokens=guess_tokens(self.text))
        )

    def end(self) -> None:
        """For when the host has shown that nothing is missing, whether or not it gave a reason."""
        self.finish_reason = self.finish_reason or ("stop" if self.text else "")


class ChatModel(Provider):
    service = Service.CHAT

    def __init__(self, endpoint: Endpoint, caps: Sequence[str] = CAPS) -> None:
        super().__init__(endpoint, idle_connections=8)
        self._caps = () if endpoint.extra_body.keys() & set(CAPS) else caps
        self._slots = asyncio.Semaphore(OPEN_STREAMS)
        self._open_calls = 0
        self._refused: set[str] = set()  # fields that this host has turned down, and then answered without

    async def complete(
        self,
        messages: Sequence[Mapping[str, object]],
        on_text: Callable[[str], None] | None = None,
        *,
        as_json: bool = False,
        into: Reply | None = None,
    ) -> Reply:
        """Gets a whole answer, or raises Fault. While it streams, `on_text` is told all of the answer so far.

        Whatever happens, `into` is left holding what came, since that may have to be paid for.
        """
        fields = {"messages": messages} | ({"response_format": {"type": "json_object"}} if as_json else {})
        reply = into or Reply()

        async def ask() -> None:
            with faults_of(self.service, self._client.api_key):
                # Keep-alive comments defeat a read timeout, so the deadline covers the whole call.
                async with self._slots, asyncio.timeout(self.endpoint.timeout):
                    await self._ask(fields, reply, on_text)

        try:
            await after_any_wait(ask)
        except Fault:
            if reply.finish_reason not in _WHOLE:  # past the finish, only the token count is lost
                raise
        if reply.finish_reason not in _WHOLE:
            raise Fault(self.service, Cause.MODERATION if "filter" in reply.finish_reason else Cause.CUT_OFF)
        return Reply(markup.answer_in(reply.text), reply.finish_reason, reply.used)

    async def _ask(self, fields: dict[str, Any], reply: Reply, on_text: Callable[[str], None] | None) -> None:
        self._open_calls += 1
        try:
            response = await self._open(fields, prefers_whole=self._open_calls > CROWD)
            try:
                await self._read(response, reply, on_text)
            finally:
                await response.aclose()
        finally:
            self._open_calls -= 1

    async def _open(self, fields: dict[str, Any], *, prefers_whole: bool) -> httpx2.Response:
        """Asks again without what the host turns down, which costs nothing."""
        refused, most = set(self._refused), MOST_TOKENS_OF_JSON if "response_format" in fields else MOST_TOKENS
        too_long = set[str]()  # caps that the host takes, but not beside this request
        while True:
            cap = dict.fromkeys([name for name in self._caps if name not in refused][:1], most)
            wanted = fields | cap | ({} if prefers_whole else _STREAMING)
            asked = {name: value for name, value in wanted.items() if name not in refused}
            try:
                response = await self._post("/chat/completions", body=self.endpoint.body(**asked))
            except Fault as fault:
                if prefers_whole and fault.cause == Cause.REJECTED:  # a host that only streams
                    prefers_whole = False
                elif cap and 0 < (affordable := _affordable(fault)) < most:
                    most = affordable
                elif suspects := _suspects(fault) & asked.keys():
                    refused |= suspects
                    if not _UNKNOWN_FIELD.search(fault.detail):
                        too_long |= suspects & set(CAPS)
                else:
                    raise
            else:
                self._refused |= refused - too_long
                return response

    async def _read(self, response: httpx2.Response, reply: Reply, on_text: Callable[[str], None] | None) -> None:
        body = b"" if "event-stream" in response.headers.get("content-type", "") else await response.aread()
        if body.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            reply.take(json.loads(body), self._client.api_key)
            reply.end()
            return
        response.headers["content-type"] = "text/event-stream"  # whatever the host calls it
        events, previewed = aiter(httpx2.EventSource(response, max_event_size=None)), 0
        async for event in events:
            if event.data.startswith("[DONE]"):
                reply.end()
                break
            has_words = event.data and reply.take(json.loads(event.data), self._client.api_key)
            if has_words and on_text and len(reply.text) > previewed + (previewed - PREVIEWED_WORD_BY_WORD) / 10:
                previewed = len(reply.text)
                on_text(markup.answer_so_far(reply.text))
        with suppress(TimeoutError):  # only a connection that is read to its end can be used again
            async with asyncio.timeout(DRAIN_SECONDS):
                async for _event in events:
                    pass


def _affordable(fault: Fault) -> int:
    """The tokens that OpenRouter says the credit would cover, if they are enough for a prompt."""
    found = re.search(r"can only afford (\d{3,9})\b", fault.detail)
    return int(found[1]) if found and int(found[1]) >= 500 else 0


def _suspects(fault: Fault) -> set[str]:
    """The fields that a reply can do without, and that the host may have meant."""
    said = fault.detail.lower()
    if fault.cause not in (Cause.REJECTED, Cause.SERVER_ERROR):
        return set()
    if re.search(r"max[_ ](\w+[_ ])?tokens|maxoutputtokens|context length", said) and fault.cause == Cause.REJECTED:
        return set(CAPS)
    if "stream_options" in said or "include_usage" in said:
        return {"stream_options"}
    if re.search(r"\bstream", said) and fault.cause == Cause.REJECTED:
        return set(_STREAMING)
    return {"response_format"} if fault.cause == Cause.REJECTED or "response_format" in said else set()
