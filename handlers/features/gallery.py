"""/gallery: one message that pages through the pictures of a chat and topic, or those with some words."""

from collections.abc import Sequence

from telegram import MessageEntity

from handlers.context.notice import Gone, Notice
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.ui.buttons import Action, button
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content, Photo, Undeliverable
from handlers.ui.picture_buttons import picture_keyboard
from handlers.ui.text import command, italic, lines
from storage.records import time_of
from storage.renders import Render
from studio.attachments import check_length
from studio.words import clip

SEARCH_LENGTH = 100


async def gallery(visit: MessageVisit) -> None:
    check_length(words := " ".join(visit.text.split()), SEARCH_LENGTH)
    ids = await visit.store.gallery.ids(visit.seat, words)
    if words and not ids:
        raise Notice(_("No picture here has those words in its requests or its prompt."))
    if not ids or not (render := await visit.store.ledger.get(visit.seat.chat_id, ids[-1])):
        raise Notice(_("There are no pictures here yet. Start one with /draw."))
    caption = await _caption(visit, render, ids, words)
    try:
        await visit.app.messenger.send_photo(visit.address, await _as_photo(visit, render), caption)
    except Undeliverable:
        raise Notice(_("Telegram did not let me send a photo here.")) from None


async def show_page(visit: PressVisit) -> None:
    # A button's data has no room for a search, so the caption holds it.
    words = "".join(visit.pressed.parse_caption_entities([MessageEntity.CODE]).values()) if visit.pressed else ""
    render = await visit.render()
    ids = await visit.store.gallery.ids(render.seat, words)
    if render.id not in ids:
        raise Gone
    visit.speak_as_pressed()
    caption = await _caption(visit, render, ids, words)
    visit.before_answering()
    await visit.app.messenger.replace_photo(render.chat_id, visit.message_id, await _as_photo(visit, render), caption)


async def _as_photo(visit: Visit, render: Render) -> Photo:
    if photo := render.delivery.file_id or await visit.studio.photo_of(render):
        return photo
    raise Undeliverable("the picture is erased, or cannot be made into a photo")


async def _caption(visit: Visit, render: Render, ids: Sequence[int], words: str) -> Content:
    requests, index = await visit.store.drafts.history(render.draft_id), ids.index(render.id)
    paging = [
        *(button(_("‹ Older"), Action.GALLERY, older) for older in ids[:index][-1:]),
        *(button(_("Newer ›"), Action.GALLERY, newer) for newer in ids[index + 1 :][:1]),
    ]
    where = italic(f"{index + 1} / {len(ids)} · {time_of(render.id):%Y-%m-%d}")
    draft = await visit.studio.draft(render.chat_id, render.draft_id)
    buttons = picture_keyboard(render, draft, visit.studio.rules_of(draft.request), paging=paging)
    return Content(lines(clip(" → ".join(requests), 300), words and "🔎 " + command(words), where), buttons)
