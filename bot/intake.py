"""Takes updates in: commit first, and only then let Telegram forget them.

One seat's messages are then handled in order, in its lane. Everything else runs side by side.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from telegram import Update

from handlers.context.app import App
from handlers.context.reading import seat_of, words_of
from handlers.entry.dispatch import Dispatcher, waits_in_its_lane
from handlers.entry.inline import InlineQueries
from handlers.entry.screening import FloodCap, Screening
from storage.inbox import Entry
from storage.records import Json, Seat

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 8  # with a store that is down, before people are told
UNCLAIMED_PHOTOS = 200
BUSY_PEOPLE, BREATH_SECONDS = 50, 1.5


@dataclass(frozen=True)
class Arrival:
    entry_id: int
    seat: Seat
    update: Update
    raw: Json
    is_past_the_cap: bool = False

    @property
    def album(self) -> str | None:
        return self.update.message.media_group_id if self.update.message else None


def has_id(raw: object) -> bool:
    return isinstance(raw, dict) and isinstance(raw.get("update_id"), int)


class Intake:
    def __init__(
        self, app: App, screening: Screening, cap: FloodCap, dispatcher: Dispatcher, inline: InlineQueries
    ) -> None:
        self.taken, self.gate = 0, app.store.database.gate
        self._app, self._screening, self._cap, self._dispatcher, self._inline = app, screening, cap, dispatcher, inline
        self._lanes: dict[Seat, list[Arrival]] = {}
        # An album's command may be on its last photo. Until it comes, the others are a group's own, and not stored.
        self._unclaimed = deque[Arrival](maxlen=UNCLAIMED_PHOTOS)

    async def replay(self) -> None:
        """Runs what the inbox still holds from before a restart."""
        for entry in await self._app.store.inbox.waiting():
            if arrival := self._parse(entry.update, entry.id):
                self._run(arrival)
            else:
                await self._app.store.inbox.set_aside(entry.id)

    async def take(self, updates: Sequence[Json]) -> None:
        """When this returns, the updates are committed and may be acknowledged."""
        store, wanted = self._app.store, list[Arrival]()
        for raw in filter(has_id, updates):
            if "inline_query" in raw:
                self._inline.take(raw["inline_query"])
                continue
            arrival = self._parse(raw, store.inbox.next_id())
            if arrival and await self._is_wanted(arrival):
                if counted := self._count(arrival):
                    wanted += [counted, *self._rest_of_album(arrival)]
            elif arrival and arrival.album:
                self._unclaimed.append(arrival)
        if not wanted:
            return
        apology = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._tell_of_delay, wanted)
        try:
            fresh = await store.inbox.add([Entry(each.entry_id, each.seat.chat_id, each.raw) for each in wanted])
        finally:
            apology.cancel()
        for arrival in wanted:
            if arrival.entry_id in fresh:
                self.taken += 1
                self._run(arrival)

    async def breathe(self) -> None:
        """In a crowd, lets those who came first get to the model before more are taken in. Strangers do not count."""
        with suppress(TimeoutError):
            async with asyncio.timeout(BREATH_SECONDS):
                while len({seat.person_id for seat in self._lanes if self._app.permissions.admits(seat)}) > BUSY_PEOPLE:
                    await asyncio.sleep(0.05)

    def _run(self, arrival: Arrival) -> None:
        if not waits_in_its_lane(arrival.update):
            self._app.tasks.spawn(self._handle(arrival))
        elif arrival.seat in self._lanes:
            self._lanes[arrival.seat].append(arrival)
        else:
            self._lanes[arrival.seat] = [arrival]
            self._app.tasks.spawn(self._drain(arrival.seat))

    async def _drain(self, seat: Seat) -> None:
        lane = self._lanes[seat]
        try:
            while lane:
                await self._handle(lane.pop(0))
        finally:
            del self._lanes[seat]

    async def _handle(self, arrival: Arrival) -> None:
        store, entry_id, seat = self._app.store, arrival.entry_id, arrival.seat
        if not store.chats.was_erased(seat.chat_id, entry_id):
            is_done = await self._dispatcher.handle(
                entry_id, seat, arrival.update, is_past_the_cap=arrival.is_past_the_cap
            )
            await (store.inbox.finish if is_done else store.inbox.set_aside)(entry_id)

    def _count(self, arrival: Arrival) -> Arrival | None:
        """Past the cap there is one notice and then silence. A press still gets its toast, and /cancel still works."""
        app, seat, update = self._app, arrival.seat, arrival.update
        if self._cap.admits(seat, update):
            return arrival
        if update.message and words_of(update.message, app.usernames).command == "cancel":
            return replace(arrival, is_past_the_cap=not self._cap.is_first_past_the_cap(seat, "cancel"))
        if update.callback_query or self._cap.is_first_past_the_cap(seat):
            app.tasks.spawn(self._dispatcher.tell_of_cap(seat, update, self._cap.cap))
        return None

    def _rest_of_album(self, arrival: Arrival) -> list[Arrival]:
        held = [each for each in self._unclaimed if (each.seat, each.album) == (arrival.seat, arrival.album)]
        for photo in held:
            self._unclaimed.remove(photo)
        return [replace(photo, entry_id=self._app.store.inbox.next_id()) for photo in held]

    def _parse(self, raw: Json, entry_id: int) -> Arrival | None:
        try:
            update = Update.de_json(raw, self._app.messenger.bot)
            seat = seat_of(update)
        except Exception as error:
            log.warning(
                "Update %s is of an unknown shape and is skipped: %s", raw.get("update_id"), type(error).__name__
            )
            return None
        return Arrival(entry_id, seat, update, raw) if seat else None

    async def _is_wanted(self, arrival: Arrival) -> bool:
        try:
            return await self._screening.is_for_the_bot(arrival.seat, arrival.update)
        except Exception:
            log.exception("Update %s could not be read and is skipped", arrival.update.update_id)
            return False

    def _tell_of_delay(self, wanted: list[Arrival]) -> None:
        for arrival in wanted:
            self._app.tasks.spawn(self._dispatcher.tell_of_delay(arrival.seat, arrival.update))
