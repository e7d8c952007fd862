"""Takes updates in: commit first, and only then let Telegram forget them."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from telegram import Update

from bot.lanes import Arrival, Lanes
from handlers.context.app import App
from handlers.context.reading import seat_of, words_of
from handlers.entry import dispatch, inline, screening
from handlers.entry.flood import Sendings
from storage.inbox import Entry
from storage.records import Json, Seat

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 8  # with a store that is down, before people are told
UNCLAIMED_PHOTOS = 200


def has_id(raw: object) -> bool:
    return isinstance(raw, dict) and isinstance(raw.get("update_id"), int)


class Intake:
    def __init__(self, app: App) -> None:
        self.taken = 0
        self._app, self.lanes = app, Lanes(app)
        self.gate, self._sendings = app.store.database.gate, Sendings(app)
        self._unclaimed = deque[tuple[tuple[Seat, str], Json]](maxlen=UNCLAIMED_PHOTOS)

    async def replay(self) -> None:
        """Runs what the inbox still holds from before a restart."""
        for entry in await self._app.store.inbox.waiting():
            if arrival := self._parse(entry.update, entry.id):
                self.lanes.add(arrival)
            else:
                await self._app.store.inbox.set_aside(entry.id)

    async def take(self, updates: Sequence[Json]) -> None:
        """When this returns, the updates are committed and may be acknowledged."""
        store, wanted = self._app.store, list[tuple[Entry, Arrival]]()
        for raw in filter(has_id, updates):
            if "inline_query" in raw:  # one comes with every key, and is worthless seconds later, so none is stored
                inline.take(self._app, raw["inline_query"])
                continue
            arrival = self._parse(raw, store.inbox.next_id())
            if arrival and await self._is_wanted(arrival):
                if counted := self._count(arrival):
                    wanted += [_entered(counted, raw), *self._rest_of_album(arrival)]
            elif arrival:
                self._hold(arrival, raw)
        if not wanted:
            return
        apology = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._tell_of_delay, wanted)
        try:
            fresh = await store.inbox.add([entry for entry, _arrival in wanted])
        finally:
            apology.cancel()
        for entry, arrival in wanted:
            if entry.id in fresh:
                self.taken += 1
                self.lanes.add(arrival)

    def _count(self, arrival: Arrival) -> Arrival | None:
        """Past the cap there is one notice and then silence. A press still gets its toast, and /cancel still works."""
        app, seat, update = self._app, arrival.seat, arrival.update
        if self._sendings.admits(seat, update):
            return arrival
        if update.message and words_of(update.message, app.username).command == "cancel":
            return replace(arrival, is_past_the_cap=not self._sendings.is_first_past_the_cap(seat, "cancel"))
        if update.callback_query or self._sendings.is_first_past_the_cap(seat):
            app.tasks.spawn(dispatch.tell_of_cap(app, seat, update, self._sendings.cap))
        return None

    def _hold(self, arrival: Arrival, raw: Json) -> None:
        """An album's command may be on its last photo. Until it comes, the others are a group's own, and not stored."""
        if album := _album_of(arrival):
            self._unclaimed.append((album, raw))

    def _rest_of_album(self, arrival: Arrival) -> list[tuple[Entry, Arrival]]:
        album = _album_of(arrival)
        held = [each for each in self._unclaimed if each[0] == album] if album else []
        for photo in held:
            self._unclaimed.remove(photo)
        return [
            _entered(each, raw) for _album, raw in held if (each := self._parse(raw, self._app.store.inbox.next_id()))
        ]

    def _parse(self, raw: Json, entry_id: int) -> Arrival | None:
        try:
            update = Update.de_json(raw, self._app.messenger.bot)
            seat = seat_of(update)
        except Exception as error:
            log.warning(
                "Update %s is of an unknown shape and is skipped: %s", raw.get("update_id"), type(error).__name__
            )
            return None
        return Arrival(entry_id, seat, update) if seat else None

    async def _is_wanted(self, arrival: Arrival) -> bool:
        try:
            return await screening.is_for_the_bot(self._app, arrival.seat, arrival.update)
        except Exception:
            log.exception("Update %s could not be read and is skipped", arrival.update.update_id)
            return False

    def _tell_of_delay(self, wanted: list[tuple[Entry, Arrival]]) -> None:
        for _entry, arrival in wanted:
            self._app.tasks.spawn(dispatch.tell_of_delay(self._app, arrival.seat, arrival.update))


def _entered(arrival: Arrival, raw: Json) -> tuple[Entry, Arrival]:
    return Entry(arrival.entry_id, arrival.seat.chat_id, raw), arrival


def _album_of(arrival: Arrival) -> tuple[Seat, str] | None:
    message = arrival.update.message
    return (arrival.seat, message.media_group_id) if message and message.media_group_id else None
