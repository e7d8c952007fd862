"""A clock for tests. It jumps ahead whenever everything is waiting for a timer, and when a test tells it to."""

import asyncio
import functools
import time
from collections.abc import Awaitable, Callable
from typing import Any

import aiosqlite
import psycopg

Patch = Callable[[Any, str, Any], None]  # sets an attribute until the test is over
_SETTLING_SECONDS = 0.001  # for bytes on their way over loopback
_WORK_ELSEWHERE = (
    (aiosqlite.Connection, ("_connect", "_execute", "close")),
    (psycopg.AsyncConnection, ("connect", "wait")),
)


class Clock:
    """Moves `time.time` and `time.monotonic`, and with them the event loop's timers.

    It never jumps while a thread or a database is at work, nor after a process has been started.
    """

    def __init__(self, patch: Patch) -> None:
        self.may_jump = True
        self._ahead, self._at_work = 0.0, 0
        self._calendar_ahead = 0.0
        loop, wall, monotonic = asyncio.get_running_loop(), time.time, time.monotonic
        patch(time, "time", lambda: wall() + self._ahead + self._calendar_ahead)
        patch(time, "monotonic", lambda: monotonic() + self._ahead)
        selector = vars(loop)["_selector"]
        patch(selector, "select", functools.partial(self._select, selector.select))
        patch(loop, "run_in_executor", self._counting_futures(loop.run_in_executor))
        for name in ("subprocess_exec", "connect_read_pipe"):
            patch(loop, name, self._ending_the_jumps(getattr(loop, name)))
        for owner, names in _WORK_ELSEWHERE:
            for name in names:
                patch(owner, name, self._counting(getattr(owner, name)))

    def skip(self, *, hours: float) -> None:
        """Moves the date alone, so that no timeout falls due."""
        self._calendar_ahead += hours * 3600

    def _select(self, select: Callable[[float | None], list[Any]], timeout: float | None) -> list[Any]:
        if self._at_work or not self.may_jump or timeout is None or timeout <= _SETTLING_SECONDS:
            return select(timeout)
        if not (ready := select(_SETTLING_SECONDS)):
            self._ahead += timeout - _SETTLING_SECONDS
        return ready

    def _counting(self, call: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
        async def counted(*args: Any, **kwargs: Any) -> Any:
            self._at_work += 1
            try:
                return await call(*args, **kwargs)
            finally:
                self._at_work -= 1

        return counted

    def _counting_futures(self, submit: Callable[..., asyncio.Future[Any]]) -> Callable[..., asyncio.Future[Any]]:
        def done(_future: object) -> None:
            self._at_work -= 1

        def counted(*args: Any) -> asyncio.Future[Any]:
            future = submit(*args)
            self._at_work += 1
            future.add_done_callback(done)
            return future

        return counted

    def _ending_the_jumps(self, call: Callable[..., Any]) -> Callable[..., Any]:
        def ended(*args: Any, **kwargs: Any) -> Any:
            self.may_jump = False
            return call(*args, **kwargs)

        return ended
