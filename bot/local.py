"""Painting in the bot's own process, with PAINTERS=local."""

import asyncio
from collections.abc import Callable

from bot.painting import Links, OnPainted, paint
from bot.stopping import rung, until_one_ends
from handlers.ui.tasks import Tasks
from providers.faults import Cause
from providers.images import ImageModel
from storage.records import Render, RenderState
from storage.store import Store


class LocalPainter:
    def __init__(
        self, store: Store, model: ImageModel, concurrency: int, bell: asyncio.Event, on_change: Callable[[], None]
    ) -> None:
        self.renders = Tasks()
        self.on_painted: OnPainted | None = None  # hears of a picture before it is stored
        self._store, self._model, self._concurrency = store, model, concurrency
        self._bell, self._on_change = bell, on_change
        self._under_way: set[int] = set()

    async def run(self) -> None:
        await until_one_ends(self._serve(), Links(self._store, self._model).run())

    async def _serve(self) -> None:
        while True:
            filling = self.renders.spawn(self._fill_slots())
            try:
                await asyncio.shield(filling)  # so that a stop cannot fall between a claim and its request
            finally:
                if not self._store.database.gate.is_open:  # the claim would wait for a lease that is lost
                    filling.cancel()
            await self._report_the_abandoned()
            self._on_change()
            await rung(self._bell, or_after=10)

    async def _fill_slots(self) -> None:
        while len(self._under_way) < self._concurrency and (render := await self._store.ledger.claim()):
            self._under_way.add(render.id)
            self.renders.spawn(self._paint(render))

    async def _paint(self, render: Render) -> None:
        try:
            await paint(self._store, self._model, render, self.on_painted)
        finally:
            self._under_way.discard(render.id)
            self._on_change()
            self._bell.set()

    async def _report_the_abandoned(self) -> None:
        """A render that was sent, and that nobody here is waiting on, was cut off by a crash."""
        awaited = set(self._under_way)  # taken first, since the read may be stale by the time it is here
        for render in await self._store.ledger.unsettled():
            is_abandoned = render.state == RenderState.SENT and not render.link and render.id not in awaited
            if is_abandoned and self._store.database.gate.is_open:
                await self._store.ledger.fail(render.id, Cause.INTERRUPTED, is_free=False)
