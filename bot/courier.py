"""Watches the ledger: shows each render's progress, and has each outcome reported."""

import asyncio
import logging
import time
from collections import defaultdict

from bot.stopping import rung
from handlers.context.app import App
from handlers.renders import delivery, reports
from handlers.renders.stalls import Stalls
from handlers.ui.tasks import Tasks
from storage.records import UNDER_WAY, Render, RenderState

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 5
RETRY_SECONDS = 30


class Courier:
    def __init__(self, app: App) -> None:
        self.bell = asyncio.Event()
        self.reports = Tasks()
        self._app = app
        self._reporting: set[int] = set()
        self._progress: dict[int, object] = {}  # what each render's card was last asked to show
        self._delays: dict[int, str | None] = {}
        self._stalls = Stalls(app)

    async def run(self) -> None:
        while True:
            await rung(self.bell, or_after=1)
            await self.make_round()

    async def make_round(self) -> None:
        # Taken first: a report that ends during the read must not be started again from that stale read.
        being_reported = set(self._reporting)
        unsettled = await self._app.store.ledger.unsettled()
        if not self._app.store.database.gate.is_open:  # another process may be about to deliver the same
            return
        purchases = defaultdict[int, list[Render]](list)
        for render in unsettled:
            purchases[render.purchase_id or render.id].append(render)
        for key, together in purchases.items():  # a purchase is told of as a whole
            if not any(each.state in UNDER_WAY for each in together) and key not in being_reported | self._reporting:
                self._reporting.add(key)
                self.reports.spawn(self._report(key, together))
        await self._show_progress([render for render in unsettled if render.state in UNDER_WAY])
        await self._stalls.watch(unsettled)

    async def _report(self, purchase_id: int, together: list[Render]) -> None:
        try:
            await reports.report(self._app, together)
        except Exception:
            log.exception("Purchase %s could not be reported; trying again soon", purchase_id)
            await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._reporting.discard(purchase_id)

    async def _show_progress(self, renders: list[Render]) -> None:
        earlier, self._progress, place = self._progress, {}, 0
        delays, self._delays = self._delays, {render.id: render.delay for render in renders}
        for render in renders:
            place += render.state == RenderState.APPROVED
            stage = (time.time() - render.sent_at) // PROGRESS_SECONDS if render.sent_at else -place
            # Not each time that a page is done: those edits would use up the room that its album is about to need.
            self._progress[render.id] = stage if render.seat.is_private else "approved"
            if delays.get(render.id) != render.delay:  # this is owed, where progress is shown only if there is room
                self._app.tasks.spawn(delivery.redraw_cards(self._app, render))
            elif earlier.get(render.id) != self._progress[render.id]:
                await delivery.show_progress(self._app, render)
