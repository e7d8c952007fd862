"""Waits for something to happen, and says what it was if it never does."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import TypeVar

Found = TypeVar("Found")

PATIENCE = 20.0
_POLL_INTERVAL = 0.01


def moment() -> float:
    """For a record's default, where `time.monotonic` itself would be bound before a test's clock is."""
    return time.monotonic()


class Signal:
    """Wakes everyone who is waiting at that moment."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        self._event.set()
        self._event.clear()

    async def wait(self) -> None:
        await self._event.wait()


async def until(
    probe: Callable[[], Found | None], what: str = "", *, timeout: float = PATIENCE, signal: Signal | None = None
) -> Found:
    """Returns the probe's first true value. With a signal the probe runs only when woken, which is far cheaper."""
    try:
        async with asyncio.timeout(timeout):
            while not (found := probe()):
                await (signal.wait() if signal else asyncio.sleep(_POLL_INTERVAL))
    except TimeoutError:
        raise TimeoutError(f"Waited {timeout:g} s for {what or _source_of(probe)}") from None
    return found


def _source_of(probe: Callable[[], object]) -> str:
    try:
        return inspect.getsource(probe).strip()
    except (OSError, TypeError):
        return repr(probe)
