"""Paints approved renders. The ledger says `sent` before each request, so that none is ever sent twice."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from handlers.ui.tasks import Tasks
from providers.faults import Cause, Fault
from providers.images import ImageModel
from storage.records import Original, Render, RenderState
from storage.store import Store

log = logging.getLogger(__name__)


async def paint(store: Store, model: ImageModel, render: Render) -> None:
    """Takes a render that the caller has claimed, and records its outcome."""
    if not (draft := await store.drafts.get(render.chat_id, render.draft_id)):
        await store.ledger.fail(render.id, Cause.INTERRUPTED, is_free=True)
        return
    references = [picture for each in draft.picture_ids if (picture := await store.pictures.get(each))]
    edit_state = references[0].edit_state if references else None
    try:
        painting = await model.paint(draft.prompt, draft.ratio, [each.data for each in references], edit_state)
    except Fault as fault:
        log.warning("Render %s failed: %s", render.id, fault)
        await store.ledger.fail(render.id, fault.cause, fault.detail, is_free=fault.cause.is_free)
    except Exception:
        log.exception("Render %s raised", render.id)
        await store.ledger.fail(render.id, Cause.OWN_MISTAKE, is_free=False)
    else:
        originals = [Original(painting.data, painting.edit_state)]
        await store.ledger.keep(render.id, originals, painting.revised_prompt, painting.tokens)


async def rung(bell: asyncio.Event, or_after: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(or_after):
            await bell.wait()
    bell.clear()


class LocalPainter:
    def __init__(
        self, store: Store, model: ImageModel, concurrency: int, bell: asyncio.Event, on_change: Callable[[], None]
    ) -> None:
        self.renders = Tasks()
        self._store, self._model, self._concurrency = store, model, concurrency
        self._bell, self._on_change = bell, on_change
        self._under_way: set[int] = set()

    async def run(self) -> None:
        while True:
            # Shielded, so that a stop cannot fall between a claim and its request.
            await asyncio.shield(self.renders.spawn(self._fill_slots()))
            await self._report_the_abandoned()
            self._on_change()
            await rung(self._bell, or_after=10)

    async def _fill_slots(self) -> None:
        while len(self._under_way) < self._concurrency and (render := await self._store.ledger.claim()):
            self._under_way.add(render.id)
            self.renders.spawn(self._paint(render))

    async def _paint(self, render: Render) -> None:
        try:
            await paint(self._store, self._model, render)
        finally:
            self._under_way.discard(render.id)
            self._on_change()
            self._bell.set()

    async def _report_the_abandoned(self) -> None:
        """A render that was sent, and that nobody here is waiting on, was cut off by a crash."""
        for render in await self._store.ledger.unsettled():
            if render.state == RenderState.SENT and render.id not in self._under_way:
                await self._store.ledger.fail(render.id, Cause.INTERRUPTED, is_free=False)
