"""The press of a button, which the bot must answer once and soon."""

import secrets
import time
from collections.abc import Generator
from dataclasses import dataclass, field

from sandbox.loopback import Json
from sandbox.telegram.refusals import Refusal
from sandbox.waiting import Signal, moment, until

_ANSWER_SECONDS = 15
_ANSWER_LENGTH = 200


@dataclass(eq=False)
class Press:
    """Await it for the text of the answer, which is empty when there is no toast."""

    data: str
    id: str = field(default_factory=lambda: str(secrets.randbits(60)))
    at: float = field(default_factory=moment)
    update: Json | None = None
    answered_at: float | None = None
    toast: str = ""
    alert: bool = False
    _answered: Signal = field(default_factory=Signal)

    @property
    def is_open(self) -> bool:
        return self.answered_at is None and time.monotonic() < self.at + _ANSWER_SECONDS

    def answer(self, toast: str, *, alert: bool) -> None:
        if len(toast) > _ANSWER_LENGTH:
            raise Refusal("MESSAGE_TOO_LONG")
        self.toast, self.alert, self.answered_at = toast, alert, time.monotonic()
        self._answered.notify()

    def __await__(self) -> Generator[object, None, str]:
        what = f"an answer to the press of {self.data!r}"
        yield from until(lambda: self.answered_at, what, timeout=_ANSWER_SECONDS, signal=self._answered).__await__()
        return self.toast
