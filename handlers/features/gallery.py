"""/gallery: one message that pages through the pictures of a chat and topic, or those with some words."""

from collections.abc import Sequence

from telegram import MessageEntity

from handlers.context.notice import Gone, Notice
from handlers.context.reading import picture_shown_by
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.ui.buttons import Action, button
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content, Photo, Unconfirmed, Undeliverable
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
    if not (shown := await _first_to_show(visit, ids[::-1])):
        raise Gone if ids else Notice(_("There are no pictures here yet. Start one with /draw."))
    render, photo = shown
    caption = await _caption(visit, render, ids, words)
    try:
        await visit.app.messenger.send_photo(visit.address, photo, caption)
    except Unconfirmed:
        pass
    except Undeliverable:
        raise Notice(_("Telegram did not let me send a photo here.")) from None


async def show_page(visit: PressVisit) -> None:
    # A button's data has no room for a search, so the caption holds it.
    words = "".join(visit.pressed.parse_caption_entities([MessageEntity.CODE]).values()) if visit.pressed else ""
    render = await visit.render()
    ids = await visit.store.gallery.ids(render.seat, words)
    is_newer = render.id > (picture_shown_by(visit.pressed) or render.id)
    onward = (
        [each for each in ids if each >= render.id] if is_newer else [each for each in ids[::-1] if each <= render.id]
    )
    if render.id not in ids or not (shown := await _first_to_show(visit, onward)):
        raise Gone
    render, photo = shown
    visit.speak_as_pressed()
    caption = await _caption(visit, render, ids, words)
    visit.before_answering()
    await visit.app.messenger.replace_photo(render.chat_id, visit.message_id, photo, caption)


async def _first_to_show(visit: Visit, ids: Sequence[int]) -> tuple[Render, Photo] | None:
    """One that cannot be made into a photo is passed over, or all behind it would be out of reach."""
    for render_id in ids:
        render = await visit.store.renders.get(visit.seat.chat_id, render_id)
        if render and (photo := render.delivery.file_id or await visit.studio.photo_of(render)):
            return render, photo
    return None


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
