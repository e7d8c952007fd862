"""Inline mode: `@thebot words` in any chat offers the person their own pictures from their private chat."""

import re

from telegram import InlineQuery, InlineQueryResultCachedPhoto

from handlers.context.app import App
from handlers.ui.picture_faces import SHARED_ID
from storage.records import Render

RESULTS = 50  # Telegram's limit for one answer
NO_BOUND = 2**62


async def results_for(app: App, query: InlineQuery) -> tuple[list[InlineQueryResultCachedPhoto], str]:
    """And the offset from which more can be had."""
    found = await _pictures_for(app, query)
    results = [InlineQueryResultCachedPhoto(str(each.id), each.file_id) for each in found if each.file_id]
    return results, str(found[-1].id) if len(found) == RESULTS else ""


async def _pictures_for(app: App, query: InlineQuery) -> list[Render]:
    own_chat = query.from_user.id
    if shared := SHARED_ID.fullmatch(query.query.strip()):
        return [picture] if (picture := await app.store.ledger.get(own_chat, int(shared[1]))) else []
    before = int(query.offset) if re.fullmatch("[0-9]{1,18}", query.offset) else NO_BOUND
    return await app.store.gallery.to_share(own_chat, query.query, before, RESULTS)
