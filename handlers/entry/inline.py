"""Inline mode: `@thebot words` in any chat offers the person their own pictures from their private chat.

A query comes with every key, so none is stored, meets a cap or alerts an admin.
"""

import logging
import re
from contextlib import suppress

from telegram import InlineQuery, InlineQueryResultCachedPhoto
from telegram.error import TelegramError

from handlers.context.app import App
from handlers.ui.picture_buttons import SHARED_ID
from storage.gallery import NO_BOUND
from storage.records import Json, Seat
from storage.renders import Render

log = logging.getLogger(__name__)

RESULTS = 50  # Telegram's limit for one answer
STRANGERS_AT_ONCE = 4


class InlineQueries:
    def __init__(self, app: App) -> None:
        self._app, self._strangers = app, 0
        self._latest: dict[int, InlineQuery] = {}  # by person, while theirs are being answered

    def take(self, raw: Json) -> None:
        try:
            query = InlineQuery.de_json(raw, self._app.messenger.bot)
            person_id = query.from_user.id
        except (TypeError, KeyError, AttributeError, ValueError):
            log.warning("An inline query is of an unknown shape and is skipped")
            return
        if self._app.permissions.admits(Seat(person_id, 0, person_id)):
            if person_id not in self._latest:
                self._app.tasks.spawn(self._answer_the_latest(person_id))
            self._latest[person_id] = query
        elif self._strangers < STRANGERS_AT_ONCE:
            self._strangers += 1
            self._app.tasks.spawn(self._offer_nothing(query))

    async def _answer_the_latest(self, person_id: int) -> None:
        answered = None
        try:
            while (query := self._latest[person_id]) is not answered:
                found = await self._pictures_for(query)
                photos = {str(each.id): each.delivery.file_id for each in found}
                results = [InlineQueryResultCachedPhoto(key, file_id) for key, file_id in photos.items() if file_id]
                offset = str(found[-1].id) if len(found) == RESULTS else ""
                with suppress(TelegramError):
                    await query.answer(results, cache_time=0, is_personal=True, next_offset=offset)
                answered = query
        finally:
            del self._latest[person_id]

    async def _pictures_for(self, query: InlineQuery) -> list[Render]:
        store, own_chat = self._app.store, query.from_user.id
        if shared := SHARED_ID.fullmatch(query.query.strip()):
            return [picture] if (picture := await store.renders.get(own_chat, int(shared[1]))) else []
        before = int(query.offset) if re.fullmatch("[0-9]{1,18}", query.offset) else NO_BOUND
        return await store.gallery.to_share(own_chat, query.query, before, RESULTS)

    async def _offer_nothing(self, query: InlineQuery) -> None:
        try:
            with suppress(TelegramError):
                await query.answer([], cache_time=10, is_personal=True)
        finally:
            self._strangers -= 1
