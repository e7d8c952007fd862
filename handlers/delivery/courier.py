"""Watches the ledger: shows each render's progress, and reports each purchase once all its renders have an outcome."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from handlers.context import cards
from handlers.context.app import App
from handlers.delivery import sending
from handlers.ui.catalogue import _, speak
from providers.faults import Cause, Service
from storage.records import DEFAULT_MODEL
from storage.renders import PAINTED, UNDER_WAY, Delay, Render, RenderState, SetPage
from studio.concurrency import Tasks, rung
from studio.painting import fault_of

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 5
RETRY_SECONDS = 30
STALL_SECONDS = 60


class Courier:
    def __init__(self, app: App) -> None:
        self.bell, self.reports, self.outcomes = asyncio.Event(), Tasks(), Counter[str]()
        self._app, self._store = app, app.store
        self._reporting: set[int] = set()
        # By render.
        self._progress: dict[int, object] = {}  # what its card was last asked to show
        self._delays: dict[int, str | None] = {}
        self._unattended_since: dict[int, float] = {}

    async def resume_checks(self) -> None:
        for render in await self._store.renders.unchecked():
            self._app.tasks.spawn(sending.add_findings(self._app, render))

    async def run(self) -> None:
        while True:
            await rung(self.bell, or_after=1)
            await self.make_round()

    async def make_round(self) -> None:
        # Taken first: a report that ends during the read must not be started again from that stale read.
        being_reported = set(self._reporting)
        unsettled = await self._store.renders.unsettled()
        if not self._store.database.gate.is_open:  # another process may be about to deliver the same
            return
        purchases = defaultdict[int, list[Render]](list)
        for render in unsettled:
            purchases[render.purchase_id].append(render)
        for key, together in purchases.items():
            is_ready = not any(each.state in UNDER_WAY for each in together) or _first_album(together)
            if is_ready and key not in being_reported | self._reporting:
                self._reporting.add(key)
                self.reports.spawn(self._try_to_report(key, together))
                first = together[0]
                if first.progress.sent_at and not first.seat.is_private and first.id not in self._progress:
                    await self._redraw_when_there_is_room(first)  # it was painted between two rounds
        await self._show_progress([render for render in unsettled if render.state in UNDER_WAY])
        since, self._unattended_since = self._unattended_since, {}
        for queue in {render.order.queue for render in unsettled}:
            await self._notice_stalls(queue, [render for render in unsettled if render.order.queue == queue], since)

    async def _try_to_report(self, purchase_id: int, together: list[Render]) -> None:
        try:
            await self._report(together)
        except Exception:
            log.exception("Purchase %s could not be reported; trying again soon", purchase_id)
            await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._reporting.discard(purchase_id)

    async def _report(self, together: Sequence[Render]) -> None:
        """A step is marked once it is done, so a kill repeats at most one."""
        app, first = self._app, together[0]
        if not (draft := await app.store.drafts.get(first.chat_id, first.card_draft_id)):
            return
        speak(app.studio.language_of(draft))
        if any(each.state in UNDER_WAY for each in together):
            await sending.send_pages(app, draft, _first_album(together))
            self.bell.set()
            return
        app.studio.budget.note_change()
        for render in (each for each in together if not each.delivery.told):
            if render.outcome.cause == Cause.OVER_BUDGET:
                app.admins.note_unaffordable(await app.store.charges.spent_today(), app.studio.daily_budget or 0)
            elif render.state != RenderState.STORED:
                app.admins.note_fault(fault_of(render), render.chat_id, render.order.queue)
            elif render.progress.sent_at:
                app.admins.note_success(Service.IMAGE, render.order.queue)
        await sending.tell_of(app, draft, together)
        if first.seat.is_private or any(each.state not in PAINTED or each.progress.delay for each in together):
            await cards.redraw_those_of(app, first.card_draft_id)
        await self._store.ledger.settle(*(render.id for render in together))
        self.outcomes.update("painted" if render.state in PAINTED else render.state for render in together)

    async def _show_progress(self, renders: list[Render]) -> None:
        earlier, self._progress, places = self._progress, {}, Counter[str]()
        delays, self._delays = self._delays, {render.id: render.progress.delay for render in renders}
        for render in renders:
            places[render.order.queue] += render.state == RenderState.APPROVED
            place = places[render.order.queue]
            stage = (time.time() - sent_at) // PROGRESS_SECONDS if (sent_at := render.progress.sent_at) else -place
            # Not each time that a page is done: those edits would use up the room that its album is about to need.
            self._progress[render.id] = stage if render.seat.is_private else "approved"
            if delays.get(render.id) != render.progress.delay:  # this is owed, where progress only goes into spare room
                self._app.tasks.spawn(cards.redraw_those_of(self._app, render.card_draft_id))
            elif earlier.get(render.id) != self._progress[render.id]:
                await self._redraw_when_there_is_room(render)

    async def _redraw_when_there_is_room(self, render: Render) -> None:
        for card in await self._store.cards.showing(render.card_draft_id):
            cards.redraw_when_there_is_room(self._app, card)

    async def _notice_stalls(self, queue: str, unsettled: Sequence[Render], earlier: Mapping[int, float]) -> None:
        """Renders that wait while nothing of their queue is being painted, as when no painter serves it."""
        waiting, now = [render for render in unsettled if render.state == RenderState.APPROVED], time.monotonic()
        is_painting = any(map(_shows_a_painter, unsettled)) or bool(
            waiting and await self._store.render_queue.pause(queue)
        )
        since = {} if is_painting else {render.id: earlier.get(render.id, now) for render in waiting}
        self._unattended_since |= since
        trouble = "painters" if queue == DEFAULT_MODEL else f"painters:{queue}"
        if is_painting:
            self._app.admins.note_mended(trouble)
        for render in waiting:
            is_marked = render.progress.delay == Delay.NO_PAINTER
            if not is_marked and now - since.get(render.id, now) >= STALL_SECONDS:
                self._app.admins.note_trouble(trouble, partial(_advice_on_painters, queue))
                await self._store.ledger.note_delay(render, Delay.NO_PAINTER)
            elif is_marked and is_painting:
                await self._store.ledger.note_delay(render, Delay.OVER)


def _first_album(together: Sequence[Render]) -> list[Render]:
    """A long set's, once it is full. Telegram takes the next only after a wait, which the painting then fills."""
    coming = [each for each in together if each.state in (*UNDER_WAY, RenderState.STORED)][: sending.ALBUM]
    return coming if [each.state for each in coming] == [RenderState.STORED] * sending.ALBUM else []


def _shows_a_painter(render: Render) -> bool:
    """A page that is painted stays untold for as long as the rest of its set waits."""
    is_latest_news = render.state == RenderState.SENT or not isinstance(render.kind, SetPage)
    return bool(render.progress.sent_at and not render.progress.link and not render.delivery.told and is_latest_news)


def _advice_on_painters(queue: str) -> str:
    advice = _("⚠️ A picture has waited a minute, and no painter has taken it. To start one, run: inkbot painter")
    return advice if queue == DEFAULT_MODEL else f"{advice} --model {queue}"
