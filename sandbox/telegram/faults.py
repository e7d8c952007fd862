"""Trouble that a test arranges."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sandbox.telegram.calls import Call
from sandbox.telegram.messages import Room
from sandbox.telegram.refusals import Refusal


@dataclass(eq=False)
class _Fault:
    method: str
    chat: Room | None
    outcome: Refusal | asyncio.Event

    def fits(self, call: Call) -> bool:
        return call.method == self.method and (self.chat is None or self.chat.id == call.chat_id)


class Faults:
    def __init__(self) -> None:
        self.down = False
        self._waiting: list[_Fault] = []

    def refuse(
        self, method: str, code: int, reason: str = "", *, times: int = 1, chat: Room | None = None, **parameters: int
    ) -> None:
        """Refuses the next calls of a method. `parameters` are the answer's own, such as `retry_after`."""
        self._waiting += [_Fault(method, chat, Refusal(reason, code, **parameters)) for _ in range(times)]

    def hang(self, method: str, *, chat: Room | None = None) -> asyncio.Event:
        """The next call of a method hears nothing, and has no effect, until the event is set."""
        release = asyncio.Event()
        self._waiting.append(_Fault(method, chat, release))
        return release

    def clear(self) -> None:
        self._waiting.clear()

    @contextmanager
    def outage(self) -> Iterator[None]:
        self.down = True
        try:
            yield
        finally:
            self.down = False

    def check_outage(self) -> None:
        if self.down:
            raise Refusal(code=502)

    async def strike(self, call: Call) -> None:
        self.check_outage()
        if fault := next((fault for fault in self._waiting if fault.fits(call)), None):
            self._waiting.remove(fault)
            if isinstance(fault.outcome, Refusal):
                raise fault.outcome
            await fault.outcome.wait()
