"""How the long-running loops of the bot and of a painter wait, and how they stop."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from handlers.ui.tasks import Tasks

log = logging.getLogger(__name__)
Result = TypeVar("Result")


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
