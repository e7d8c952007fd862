"""What work that runs side by side needs: tasks, locks, limits on how often, and ways to wait."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Coroutine, Hashable
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

log = logging.getLogger(__name__)
Result = TypeVar("Result")


class Tasks:
    """Background tasks: kept alive, logged when they fail, and stopped together."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    async def finished(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    async def stop(self) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)


class Locks:
    """A lock for each key, kept only while somebody holds or awaits it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def of(self, *key: Hashable) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())


class Window:
    """A limit on how often something may happen."""

    def __init__(self, limit: int, seconds: float) -> None:
        self.limit, self._seconds = limit, seconds
        # When each key was last counted, the longest idle first, and when its events happened.
        self._keys: OrderedDict[Hashable, tuple[float, list[float]]] = OrderedDict()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._keys and self._keys[key][0] > time.monotonic() - self._seconds

    def admits(self, key: Hashable, age: float = 0) -> bool:
        """Counts one more for this key, unless it had had its share of the `seconds` before this one happened."""
        while self._keys and next(iter(self._keys)) not in self:
            self._keys.popitem(last=False)
        now, (_counted_at, times) = time.monotonic(), self._keys.get(key, (0, []))
        happened = now - age
        if sum(abs(happened - at) < self._seconds for at in times) >= self.limit:
            return False
        self._keys[key] = now, [*times, happened][-2 * self.limit :]
        self._keys.move_to_end(key)
        return True


async def rung(bell: asyncio.Event, or_after: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(or_after):
            await bell.wait()
    bell.clear()


async def until_one_ends(*loops: Awaitable[Result]) -> Result:
    """Gives its result, and cancels the others."""
    running = [asyncio.ensure_future(loop) for loop in loops]
    try:
        ended, _rest = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        return ended.pop().result()
    finally:
        for loop in running:
            loop.cancel()
        await asyncio.gather(*running, return_exceptions=True)


async def wind_down(last_work: Awaitable[None], grace: float, *tasks: Tasks) -> None:
    """Gives the last work its grace, and then stops the tasks in order. A second signal ends the grace."""
    log.info("Stopping")
    try:
        await asyncio.wait_for(last_work, grace)
    except TimeoutError:
        log.warning("SHUTDOWN_GRACE ran out. A picture that was not yet stored will be reported as interrupted")
    finally:
        for each in tasks:
            await each.stop()
