"""How the bot and a painter stop."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress

from handlers.ui.tasks import Tasks

log = logging.getLogger(__name__)


async def wind_down(last_work: Awaitable[None], grace: float, *tasks: Tasks) -> None:
    """Gives the last work its grace, and then stops the tasks in order. A second signal ends the grace."""
    log.info("Stopping")
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(last_work, grace)
    finally:
        for each in tasks:
            await each.stop()
