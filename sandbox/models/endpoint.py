"""What chat, images and speech share: a key, a script, and a record of every call."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from aiohttp import web

from prompts.messages import Role
from sandbox.loopback import Json, Upload, read_body
from sandbox.models.script import Rejected, Reply
from sandbox.waiting import PATIENCE, moment, until

RETIRED_MODELS = {"deepseek-chat", "dall-e-2", "dall-e-3", "gpt-image-1", "gpt-image-1-mini", "gpt-image-1.5"}


@dataclass
class Call:
    path: str
    headers: Mapping[str, str] = field(repr=False)
    body: Json
    uploads: list[Upload] = field(repr=False)
    arrived_at: float = field(default_factory=moment)
    ended_at: float | None = None
    status: int | None = None  # stays None if the client left, or the connection was cut, before any answer


AnyCall = TypeVar("AnyCall", bound=Call)


class Endpoint(ABC, Generic[AnyCall]):
    call_type: type[AnyCall]

    def __init__(self, key: str) -> None:
        self.key = key  # empty: any key will do, as on a local server
        self.calls: list[AnyCall] = []
        self.probes: list[AnyCall] = []  # requests that ask for nothing
        self.open_calls = 0
        self.most_at_once = 0
        self.usual = Reply()  # for a call that the script has nothing for
        self._script: list[Reply] = []

    def script(self, *replies: Reply) -> None:
        """Answers the next calls with these, one each."""
        self._script += replies

    def hold(self, role: Role | None = None) -> asyncio.Event:
        """Keeps the next call waiting until the event is set."""
        release = asyncio.Event()
        self.script(Reply(role=role, hold=release))
        return release

    async def called(self, times: int = 1, *, timeout: float = PATIENCE) -> AnyCall:
        """Waits until so many calls have arrived in all, and returns the last of those."""
        await until(lambda: len(self.calls) >= times, f"{type(self).__name__} call {times}", timeout=timeout)
        return self.calls[times - 1]

    def admits(self, request: web.Request) -> bool:
        return not self.key or request.headers.get("Authorization") == f"Bearer {self.key}"

    async def handle(self, request: web.Request) -> web.StreamResponse:
        call = self.call_type(request.path, request.headers, *await read_body(request))
        (self.calls if self._is_an_order(call) else self.probes).append(call)
        self.open_calls += 1
        self.most_at_once = max(self.most_at_once, self.open_calls)
        try:
            reply = self._reply_to(request, call)
            if reply.status == 200 and reply.body is None:
                response = await self._answer(request, call, reply)
            else:
                await interrupt(request, reply)
                response = respond(reply)
            call.status = response.status
            return response
        finally:
            self.open_calls -= 1
            call.ended_at = time.monotonic()

    def _reply_to(self, request: web.Request, call: AnyCall) -> Reply:
        try:
            if not self.admits(request):
                raise bad_key()
            if (model := call.body.get("model")) in RETIRED_MODELS:
                raise Rejected(f"The model '{model}' does not exist.")
            self._check(call)
        except Rejected as rejection:
            return self._word(rejection)
        reply = next((reply for reply in self._script if self._is_meant_for(reply, call)), None)
        if reply:
            self._script.remove(reply)
        return reply or self.usual

    def _is_an_order(self, call: AnyCall) -> bool:
        return True

    def _is_meant_for(self, reply: Reply, call: AnyCall) -> bool:
        return True

    def _word(self, rejection: Rejected) -> Reply:
        return rejection.reply

    @abstractmethod
    def _check(self, call: AnyCall) -> None:
        """Raises Rejected."""

    @abstractmethod
    async def _answer(self, request: web.Request, call: AnyCall, reply: Reply) -> web.StreamResponse: ...


def bad_key() -> Rejected:
    return Rejected("Incorrect API key provided.", "invalid_api_key", 401)


def respond(reply: Reply) -> web.Response:
    if isinstance(reply.body, dict):
        return web.json_response(reply.body, status=reply.status, headers=reply.headers)
    return web.Response(text=reply.body, status=reply.status, headers=reply.headers)


async def interrupt(request: web.Request, reply: Reply) -> None:
    """Holds the answer and cuts the connection, as far as the reply asks for either."""
    if reply.hold:
        await reply.hold.wait()
    if reply.drop and request.transport:
        request.transport.close()
        await asyncio.Event().wait()  # the lost connection cancels this handler
