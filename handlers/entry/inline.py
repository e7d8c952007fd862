"""Takes inline queries past the guard. They come with every key, so they meet no cap and alert no admin."""

import asyncio
import logging
from contextlib import suppress

from telegram import InlineQuery
from telegram.error import TelegramError

from handlers import routes
from handlers.context.app import App
from handlers.entry import guard
from storage.records import Json, Seat

log = logging.getLogger(__name__)

STRANGERS_AT_ONCE = 4


class Typing:
    def __init__(self) -> None:
        self.latest: dict[int, InlineQuery] = {}  # by person, while theirs are being answered
        self.strangers = 0
        self.line = asyncio.Lock()  # so that searches leave the database's other readers free


def take(app: App, raw: Json) -> None:
    try:
        query, typing = InlineQuery.de_json(raw, app.messenger.bot), app.state(Typing)
        person_id = query.from_user.id
    except (TypeError, KeyError, AttributeError, ValueError):
        log.warning("An inline query is of an unknown shape and is skipped")
        return
    if guard.admits(app, Seat(person_id, 0, person_id)):
        if person_id not in typing.latest:
            app.tasks.spawn(_answer_the_latest(app, person_id))
        typing.latest[person_id] = query
    elif typing.strangers < STRANGERS_AT_ONCE:
        typing.strangers += 1
        app.tasks.spawn(_offer_nothing(app, query))


async def _answer_the_latest(app: App, person_id: int) -> None:
    typing, answered = app.state(Typing), None
    try:
        while (query := typing.latest[person_id]) is not answered:
            async with typing.line:
                results, offset = await routes.INLINE(app, query)
            with suppress(TelegramError):
                await query.answer(results, cache_time=0, is_personal=True, next_offset=offset)
            answered = query
    finally:
        del typing.latest[person_id]


async def _offer_nothing(app: App, query: InlineQuery) -> None:
    try:
        with suppress(TelegramError):
            await query.answer([], cache_time=10, is_personal=True)
    finally:
        app.state(Typing).strangers -= 1
