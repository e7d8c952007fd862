"""Painting on other machines: the bot's side of the queue, and the `inkbot painter` worker."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, aclosing

from bot import clients
from bot.image_settings import ImageSettings
from bot.settings import StoreSettings
from providers.faults import Cause
from storage import schema
from storage.advisory_lock import join_the_painters
from storage.database import Database, StoreError
from storage.facts import BUDGET
from storage.remote_queue import QueueError, RemoteQueue
from storage.renders import Render, RenderState
from storage.store import Store
from studio.concurrency import Tasks, Window, rung, until_one_ends, wind_down
from studio.painting import LINK_SECONDS, Painter
from studio.queues import keep_taking_up_jobs, keep_trying_links

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
OFFER_AGAIN_SECONDS = 15  # a painter may die between taking a job and claiming its render


class RemotePainters:
    def __init__(
        self, store: Store, timeouts: Mapping[str, float], bell: asyncio.Event, on_change: Callable[[], None]
    ) -> None:
        self.renders = Tasks()  # none run here, so a stop has none to wait for
        self._store, self._timeouts, self._bell, self._on_change = store, timeouts, bell, on_change
        self._offered = Window(1, OFFER_AGAIN_SECONDS)

    async def run(self) -> None:
        jobs = RemoteQueue(self._store.database)
        await jobs.install()
        this_task = asyncio.current_task()
        async with jobs:
            while this_task and not this_task.cancelling():  # the queue's pool may swallow a cancel while it opens
                try:
                    is_busy = await self._tend(jobs)
                except QueueError as error:
                    log.warning("The painters' queue is unavailable: %s", error.__cause__)
                    is_busy = False
                self._on_change()
                await rung(self._bell, or_after=WATCH_SECONDS if is_busy else 1)

    async def _tend(self, jobs: RemoteQueue) -> bool:
        unsettled = await self._store.renders.unsettled()
        for render in unsettled:
            if render.state == RenderState.APPROVED and self._offered.admits(render.id):
                await jobs.offer(render)
            elif render.state == RenderState.SENT and time.time() > self._deadline_of(render):
                cause = Cause.DOWNLOAD_FAILED if render.progress.link else Cause.TIMEOUT
                await self._store.ledger.fail(render.id, cause, is_free=bool(render.progress.job_id))
                await jobs.clear_stalled()
        return bool(unsettled)

    def _deadline_of(self, render: Render) -> float:
        timeout = self._timeouts.get(render.order.queue) or max(self._timeouts.values())
        can_be_asked_for = render.progress.link or render.progress.job_id  # by a painter that comes back
        return (render.progress.sent_at or 0) + timeout + (LINK_SECONDS if can_be_asked_for else 0)


async def work(settings: StoreSettings, models: Mapping[str, ImageSettings]) -> None:
    """Takes only the renders of those models."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(aclosing(Database(settings.database_url)))
        join_the_painters(database)
        store, renders = Store(database), Tasks()
        painters = await stack.enter_async_context(clients.painters(models, store))
        await _is_prepared(database)  # names a wrong address at once
        queues = [await stack.enter_async_context(RemoteQueue(database)) for _each in painters]
        while not (await _is_prepared(database) and await queues[0].is_installed()):
            log.info("Waiting for a bot with PAINTERS=remote to prepare the database")
            await asyncio.sleep(1)
        database.committer.signs_commits = True
        loops = [_serve(store, *each, renders) for each in zip(painters.values(), queues, strict=True)]
        loops += [keep_trying_links(store, lambda render: painters.get(render.order.queue), among_others=True)]
        loops += [keep_taking_up_jobs(store, painters)] if any(each.api.has_jobs for each in models.values()) else []
        working = renders.spawn(until_one_ends(*loops))  # in an outage it is slow to stop, which the grace covers
        try:
            await asyncio.shield(working)
        finally:
            working.cancel()
            await wind_down(renders.finished(), settings.shutdown_grace, renders)


async def _serve(store: Store, painter: Painter, jobs: RemoteQueue, renders: Tasks) -> None:
    queue, slots = painter.queue, asyncio.Semaphore(painter.queue.concurrency)

    async def paint_if_unclaimed(render_id: int) -> None:
        await painter.take(render_id, json.loads(await store.facts.get(BUDGET) or "null"))

    async def take(render_id: int) -> None:
        """The render is a task of its own, which keeps its slot, so that it outlives a queue that stops."""
        await slots.acquire()
        painting = renders.spawn(paint_if_unclaimed(render_id))
        painting.add_done_callback(lambda _task: slots.release())
        await asyncio.wait([painting])

    log.info("Painting, %d at a time, for the model named %s", queue.concurrency, queue.name)
    await jobs.work(queue.name, take, queue.concurrency)


async def _is_prepared(database: Database) -> bool:
    """False while the database is empty. Raises StoreError if it belongs to a bot of another release."""
    revision = await schema.revision_of(database)
    if revision not in (None, schema.REVISIONS[-1]):
        raise StoreError(
            f"the database is from an older Inkbot (schema {revision}), and a painter must be of the same release as "
            "its bot: upgrade and start the bot first"
        )
    return revision is not None
