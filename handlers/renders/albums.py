"""Brings people the pages of a set as an album, and then the message with its buttons."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from handlers.context.app import App
from handlers.renders import captions, delivery
from handlers.renders.originals import Photos
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.picture_faces import set_keyboard
from handlers.ui.plans import StoredPlan, plan_of
from handlers.ui.text import bold, lines, paragraphs
from storage.records import FRUITLESS, Draft, Render, RenderState


async def deliver(app: App, draft: Draft, together: Sequence[Render]) -> None:
    """The closing message is owed until the renders are settled, so a kill after the album still brings it."""
    if stored := [render for render in together if render.state == RenderState.STORED]:
        await _send_pages(app, plan_of(draft), sorted(stored, key=lambda render: render.page))
    failed = [render for render in together if render.state in FRUITLESS]
    if failed and all(render.told for render in failed):  # by the closing message, before a kill
        return
    closing = await _closing_message(app, draft, together[0], failed)
    with suppress(Undeliverable):
        await app.messenger.send(delivery.address_of(together[0]), closing, rank=Rank.CARD)
    if failed:
        await delivery.mark_told(app, failed)


async def _closing_message(app: App, draft: Draft, first: Render, failed: Sequence[Render]) -> Content:
    plan, painted = plan_of(draft), await app.store.pages.painted(draft.id)
    missing = [str(number) for number in plan.by_number if number not in painted]
    is_barred = any(render.state == RenderState.UNDELIVERABLE for render in painted.values())
    troubles = lines(
        _("Not painted: page {numbers}.").format(numbers=", ".join(missing)) if missing else None,
        captions.why_none_came(failed) if failed else None,
        _("⚠️ I may not send photos here. Files and PDF have the pictures.") if is_barred else None,
    )
    done = _("{done} of {count} pictures are painted.").format(done=len(painted), count=len(plan.pages))
    text = paragraphs(lines(bold(plan.title), done), troubles, await captions.count_left(app, first))
    return Content(text, set_keyboard(draft.id, len(painted), len(missing)))


async def _send_pages(app: App, plan: StoredPlan, stored: Sequence[Render]) -> None:
    address, shown = delivery.address_of(stored[0]), []
    words = {number: Content(f"{number}. {page.caption}") for number, page in plan.by_number.items()}
    async with app.state(delivery.Uploads).place_for(address.chat_id):
        photos = [(render, photo) for render in stored if (photo := await app.state(Photos).of(app.store, render.id))]
        if photos:
            with suppress(Undeliverable):
                sent = await app.messenger.send_album(address, [(photo, words[each.page]) for each, photo in photos])
                shown = [
                    replace(render, message_id=message.message_id, file_id=message.photo[-1].file_id)
                    for (render, _photo), message in zip(photos, sent, strict=True)
                ]
    await delivery.mark_told(app, shown, was_shown=True)
    for render in stored:
        if render.id not in (each.id for each in shown):
            await _send_as_a_file(app, render, words[render.page])


async def _send_as_a_file(app: App, render: Render, caption: Content) -> None:
    sent = None
    with suppress(Undeliverable):
        sent = await delivery.send_original(app, delivery.address_of(render), render, caption, Rank.CARD)
    shown = replace(render, message_id=sent.message_id if sent else None)
    await delivery.mark_told(app, [shown], was_shown=bool(sent))
