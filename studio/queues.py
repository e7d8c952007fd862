"""Keeps painters at work on their queues, and takes up what was cut off: links to fetch, and jobs to ask about."""

import asyncio
import time
from collections.abc import Callable, Mapping

from providers.faults import Cause
from storage.records import DEFAULT_MODEL, Json
from storage.renders import Delay, Render, RenderState
from storage.store import Store
from studio.concurrency import Tasks, rung, until_one_ends
from studio.painting import Painter

Painters = Mapping[str, Painter]  # by queue

LINKS_AT_ONCE = 4
IDLE_SECONDS = 10
FIRST_TRY_SECONDS, LINK_WAIT_SECONDS = 10, 3


class LocalPainting:
    """Has a painter work through each queue, in a process that has the store to itself."""

    def __init__(
        self, store: Store, painters: Painters, budget: float | None, bell: asyncio.Event, on_change: Callable[[], None]
    ) -> None:
        self.renders = Tasks()
        self._store, self._painters = store, painters
        self._budget, self._bell, self._on_change = budget, bell, on_change

    async def run(self) -> None:
        await until_one_ends(self._serve(), keep_trying_links(self._store, self._painter_for))

    async def _serve(self) -> None:
        await self._take_up_the_abandoned()  # first, since their jobs fill slots
        while True:
            pauses = [await self._store.render_queue.pause(queue) for queue in self._painters]
            filling = self.renders.spawn(self._fill_slots())
            try:
                await asyncio.shield(filling)  # so that a stop cannot fall between a claim and its request
            finally:
                if not self._store.database.gate.is_open:  # the claim would wait for a lease that is lost
                    filling.cancel()
            await self._take_up_the_abandoned()
            self._on_change()
            await rung(self._bell, or_after=min(filter(None, pauses), default=IDLE_SECONDS))

    async def _fill_slots(self) -> None:
        for painter in self._painters.values():
            while len(painter.under_way) < painter.queue.concurrency and (
                render := await painter.claim(None, self._budget)
            ):
                self.renders.spawn(painter.paint(render)).add_done_callback(self._note_an_end)

    def _note_an_end(self, _task: asyncio.Task[None]) -> None:
        self._on_change()
        self._bell.set()

    def _painter_for(self, render: Render) -> Painter | None:
        """A link needs no key, so one that is paid for is still fetched after its model is removed."""
        is_paid_for = render.progress.link and not render.progress.job_id
        return self._painters.get(render.order.queue) or (self._painters[DEFAULT_MODEL] if is_paid_for else None)

    async def _take_up_the_abandoned(self) -> None:
        """A render that was sent, and that nobody here is waiting on, was cut off by a crash or a stop."""
        # Taken first, since the read may be stale by the time it is here.
        awaited = {key for painter in self._painters.values() for key in painter.under_way}
        for render in await self._store.renders.unsettled():
            painter, is_a_job = self._painter_for(render), bool(render.progress.job_id)
            is_tended = render.id in awaited or (painter and render.progress.link)
            if render.state != RenderState.SENT or is_tended or not self._store.database.gate.is_open:
                continue
            if painter and is_a_job:
                painter.under_way.add(render.id)
                self.renders.spawn(painter.take_up(render)).add_done_callback(self._note_an_end)
            else:
                await self._store.ledger.fail(
                    render.id, Cause.INTERRUPTED, is_free=is_a_job or bool(painter and painter.is_free)
                )


async def keep_trying_links(
    store: Store, painter_for: Callable[[Render], Painter | None], *, among_others: bool = False
) -> None:
    """Runs until cancelled. It takes no painter's slot, since a link is tried for an hour.

    Among other painters, a job's link may lead to a server of this one's that has another picture by that name.
    """
    tries, slots, under_way = Tasks(), asyncio.Semaphore(LINKS_AT_ONCE), set[int]()

    async def try_again(painter: Painter, render: Render, link: Json) -> None:
        try:
            if among_others and render.progress.job_id and not await painter.can_take_up(render):
                return
            if render.progress.delay != Delay.LINK:  # the first try is hanging, or was cut short
                await store.ledger.note_delay(render, Delay.LINK)
            async with slots:
                await painter.try_link(render, link)
        finally:
            under_way.discard(render.id)

    try:
        while True:
            for render in await store.renders.unsettled():
                link, painter = render.progress.link, painter_for(render)
                if link and painter and render.id not in under_way and _is_overdue(render, link):
                    under_way.add(render.id)
                    tries.spawn(try_again(painter, render, link))
            await asyncio.sleep(LINK_WAIT_SECONDS)
    finally:
        await tries.stop()


async def keep_taking_up_jobs(store: Store, painters: Painters) -> None:
    """For painters that share a store, where any of them may have died. Two that ask about one job do no harm."""
    asking = Tasks()
    try:
        while True:
            awaited = {key for painter in painters.values() for key in painter.under_way}
            for render in await store.renders.unsettled():
                painter, sent_at = painters.get(render.order.queue), render.progress.sent_at
                is_open = render.state == RenderState.SENT and not render.progress.link and render.id not in awaited
                is_submitted = sent_at and abs(time.time() - sent_at) > FIRST_TRY_SECONDS
                if painter and is_open and is_submitted and await painter.can_take_up(render):
                    painter.under_way.add(render.id)
                    asking.spawn(painter.take_up(render))
            await asyncio.sleep(LINK_WAIT_SECONDS)
    finally:
        await asking.stop()


def _is_overdue(render: Render, link: Json) -> bool:
    """Until then it is left to the painter that was given it, which may be the only one that can reach it."""
    return render.progress.delay == Delay.LINK or abs(time.time() - link["given_at"]) > FIRST_TRY_SECONDS
