"""Holds back what only the process with the lease may do, while that lease is in doubt."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

Result = TypeVar("Result")


class Gate:
    def __init__(self) -> None:
        self._opened = asyncio.Event()
        self._passing: set[asyncio.Timeout] = set()
        self.open()

    @property
    def is_open(self) -> bool:
        return self._opened.is_set()

    def open(self) -> None:
        self._opened.set()

    def close(self) -> None:
        self._opened.clear()
        while self._passing:
            self._passing.pop().reschedule(0)

    async def wait(self) -> None:
        await self._opened.wait()

    async def unless_closed(self, call: Callable[[], Awaitable[Result]]) -> Result | None:
        """Waits for the gate and makes the call. If the gate closes meanwhile, the call is cancelled."""
        await self.wait()
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._passing.add(deadline)
                return await call()
        except TimeoutError:
            if not deadline.expired():
                raise
            return None
        finally:
            self._passing.discard(deadline)
