"""One person's messages in one chat and topic are handled in order. Everything else runs side by side."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from telegram import Update

from handlers.context.app import App
from handlers.entry import dispatch, guard
from storage.records import Seat

BUSY_PEOPLE, BREATH_SECONDS = 50, 1.5


@dataclass(frozen=True)
class Arrival:
    entry_id: int
    seat: Seat
    update: Update
    is_past_the_cap: bool = False


class Lanes:
    def __init__(self, app: App) -> None:
        self._app = app
        self._waiting: dict[Seat, list[Arrival]] = {}

    def add(self, arrival: Arrival) -> None:
        if arrival.update.callback_query:  # a press waits for nothing
            self._app.tasks.spawn(self._handle(arrival))
        elif arrival.seat in self._waiting:
            self._waiting[arrival.seat].append(arrival)
        else:
            self._waiting[arrival.seat] = [arrival]
            self._app.tasks.spawn(self._drain(arrival.seat))

    async def breathe(self) -> None:
        """In a crowd, lets those who came first get to the model before more are taken in. Strangers do not count."""
        with suppress(TimeoutError):
            async with asyncio.timeout(BREATH_SECONDS):
                while len({seat.person_id for seat in self._waiting if guard.admits(self._app, seat)}) > BUSY_PEOPLE:
                    await asyncio.sleep(0.05)

    async def _drain(self, seat: Seat) -> None:
        lane = self._waiting[seat]
        try:
            while lane:
                await self._handle(lane.pop(0))
        finally:
            del self._waiting[seat]

    async def _handle(self, arrival: Arrival) -> None:
        store = self._app.store
        if store.chats.was_erased(arrival.seat.chat_id, arrival.entry_id):
            return
        is_handled = await dispatch.handle(
            self._app, arrival.entry_id, arrival.seat, arrival.update, is_past_the_cap=arrival.is_past_the_cap
        )
        await (store.inbox.finish if is_handled else store.inbox.set_aside)(arrival.entry_id)
