"""Brings people the pages of a set as an album, and then the message with its buttons."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from handlers.context.app import App
from handlers.renders import captions, delivery
from handlers.renders.originals import Photos
from handlers.renders.sets import pages_of
from handlers.ui.catalogue import _
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.picture_faces import set_keyboard
from handlers.ui.text import bold, lines, paragraphs
from storage.records import Draft, Render, RenderState


async def deliver(app: App, draft: Draft, together: Sequence[Render]) -> None:
    """The closing message is owed until the renders are settled, so a kill after the album still brings it."""
    first, ledger = together[0], app.store.ledger
    address = Address(first.chat_id, first.topic_id, first.reply_to)
    if stored := [render for render in together if render.state == RenderState.STORED]:
        await _send_pages(app, address, draft, stored)
    failed = [render for render in together if render.state in (RenderState.FAILED, RenderState.UNKNOWN)]
    if failed and all(render.told for render in failed):  # by the closing message, before a kill
        return
    pages = pages_of(draft)
    painted = await app.store.pictures.of_pages(list(pages))
    missing = [str(page_id - draft.id) for page_id in pages if page_id not in painted]
    told_of = [_("Not painted: page {numbers}.").format(numbers=", ".join(missing)) if missing else None]
    if failed:
        told_of += [captions.why_none_came(failed)]
    if any(render.state == RenderState.UNDELIVERABLE for render in painted.values()):
        told_of += [_("⚠️ I may not send photos here. Files and PDF have the pictures.")]
    done = _("{done} of {count} pictures are painted.").format(done=len(painted), count=len(pages))
    title = (draft.plan or {})["title"]
    text = paragraphs(lines(bold(title), done), lines(*told_of), await captions.count_left(app, first))
    with suppress(Undeliverable):
        await app.messenger.send(
            address, Content(text, set_keyboard(draft.id, len(painted), len(missing))), rank=Rank.CARD
        )
    if failed:
        await ledger.mark_all_told(failed, RenderState.UNKNOWN, after=app.store.inbox.last_id)


async def _send_pages(app: App, address: Address, draft: Draft, stored: Sequence[Render]) -> None:
    pages = pages_of(draft)
    words = {render.id: Content(f"{render.draft_id - draft.id}. {pages[render.draft_id].caption}") for render in stored}
    stored, shown = sorted(stored, key=lambda render: render.draft_id), []
    async with app.state(delivery.Uploads).place_for(address.chat_id):
        photos = [(render, photo) for render in stored if (photo := await app.state(Photos).of(app.store, render.id))]
        with suppress(Undeliverable):
            sent = (
                await app.messenger.send_album(address, [(photo, words[render.id]) for render, photo in photos])
                if photos
                else []
            )
            shown = [
                replace(render, message_id=message.message_id, file_id=message.photo[-1].file_id)
                for (render, _photo), message in zip(photos, sent, strict=True)
            ]
    await app.store.ledger.mark_all_told(shown, RenderState.DELIVERED, after=app.store.inbox.last_id)
    for render in stored:
        if render.id not in (each.id for each in shown):
            await _send_as_a_file(app, address, render, words[render.id])


async def _send_as_a_file(app: App, address: Address, render: Render, caption: Content) -> None:
    sent = None
    with suppress(Undeliverable):
        sent = await delivery.send_original(app, address, render, caption, Rank.CARD)
    state, shown = (
        RenderState.DELIVERED if sent else RenderState.UNDELIVERABLE,
        replace(render, message_id=sent.message_id if sent else None),
    )
    await app.store.ledger.mark_all_told([shown], state, after=app.store.inbox.last_id)
