"""The messages that tell of a purchase: a picture, a sheet of sketches, an album, or the reason that there is none."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from markupsafe import escape
from telegram import Message

from handlers.context.app import App
from handlers.ui.catalogue import _, ngettext, speak, speaking
from handlers.ui.causes import when_the_day_ends, why_it_failed
from handlers.ui.messenger import Address, Content, ShutOut, Unconfirmed, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.picture_buttons import failure_keyboard, picture_keyboard, set_keyboard, sheet_keyboard
from handlers.ui.text import CAPTION_LENGTH, MESSAGE_LENGTH, bold, lines, paragraphs
from providers.faults import Cause
from storage.ledger import EXCUSED_REFUSALS
from storage.records import Draft, Json, Plan
from storage.renders import FRUITLESS, Billed, Large, Render, RenderState, Sketches
from studio import buying, checking, originals, sets, versions
from studio.core import SKETCHES
from studio.painting import fault_of
from studio.words import clip


async def tell_of(app: App, draft: Draft, together: Sequence[Render]) -> None:
    """Takes the renders of one purchase, and the draft on their card."""
    untold = [render for render in together if not render.delivery.told]
    if isinstance(draft.subject, Plan) and any(render.state != RenderState.CANCELLED for render in together):
        await _send_set(app, draft.id, draft.subject, together)
    elif not untold:
        return
    elif not any(render.state == RenderState.STORED for render in untold):
        await _send_failure(app, untold)
    elif isinstance(untold[0].kind, Sketches):
        await _send_sheet(app, draft, untold)
    else:
        await _send_picture(app, draft, untold[0])


async def send_original(
    app: App, address: Address, render: Render, caption: Content, rank: Rank = Rank.ANSWER
) -> Message | None:
    """None if the original is no longer kept."""
    async with app.messenger.room_for_a_file(render.chat_id, rank):
        if not (original := await originals.copy_of(app.store, render.id)):
            return None
        with original.file:
            name = f"inkbot-{render.id}.{original.format}"
            return await app.messenger.send_document(address, name, original.file, caption, rank=rank)


async def send_again(app: App, address: Address, draft: Draft) -> None:
    """The picture of a version that a person has gone back to, if it has one."""
    bought = await versions.bought_for(app.store, draft)
    if isinstance(draft.subject, Plan) and bought.of_the_version:
        await _offer_the_set_again(app, address, draft, bought.of_the_version[-1].card_draft_id)
    if not (render := bought.to_show):
        return
    with speaking(app.studio.language_of(draft)):
        buttons = picture_keyboard(render, draft, can_edit=app.rules.can.edits)
        caption = Content(_("This version is painted already, so here it is again, at no cost."), buttons)
    async with app.messenger.room_for_photos(render.chat_id):
        with suppress(Undeliverable):
            if photo := render.delivery.file_id or await app.studio.small_copies.of(render.id):
                await app.messenger.send_photo(address, photo, caption, rank=Rank.CARD)


async def _offer_the_set_again(app: App, address: Address, draft: Draft, plan_id: int) -> None:
    if painted := await app.store.ledger.painted_pages(plan_id):
        with speaking(app.studio.language_of(draft)), suppress(Undeliverable):
            buttons = set_keyboard(plan_id, len(painted), len(sets.plan_of(draft).pages) - len(painted))
            await app.messenger.send(address, Content(_("This version is painted already."), buttons), rank=Rank.CARD)


async def add_findings(app: App, render: Render, copy: bytes | None = None) -> None:
    """Has a delivered picture checked, and adds what it missed to its caption."""
    if render.delivery.missed is None:
        await checking.check(app.studio, render, copy)
    now = await app.store.ledger.get(render.chat_id, render.id)  # the chat may have been erased, or moved, meanwhile
    if now and now.delivery.missed and now.delivery.to_check:
        speak(app.studio.language_of(draft := await app.studio.draft(now.chat_id, now.draft_id)))
        await app.messenger.replace_caption(
            now.chat_id, now.delivery.to_check, await _caption(app, draft, now), Rank.SPARE
        )
    await app.store.ledger.end_check(render.id)


async def _send_picture(app: App, draft: Draft, render: Render) -> None:
    address, caption = _address_of(render), await _caption(app, draft, render)
    barred = _("⚠️ The picture is ready, but I may not send photos here. Once I may, /gallery will show it.")
    async with app.messenger.room_for_photos(render.chat_id):
        photo = None if isinstance(render.kind, Large) else await app.studio.small_copies.of(render.id)
        as_a_photo = [partial(app.messenger.send_photo, address, photo, caption, rank=Rank.CARD)] if photo else []
        as_a_file = partial(send_original, app, address, render, caption, Rank.CARD)
        sent = await _send_in_any_form(app, address, [*as_a_photo, as_a_file], barred)
    if not sent:
        await _mark_told(app, [render])
        return
    to_check = sent.message_id if app.studio.vision_model and sent.chat_id == render.chat_id else None
    render = render.shown_as(file_id=sent.photo[-1].file_id if sent.photo else None, to_check=to_check)
    await _mark_told(app, [render], was_shown=True)
    if to_check:  # the photo is far quicker to shrink than the original
        app.tasks.spawn(add_findings(app, render, await checking.copy_to_check(photo)))
    revised = _revised_prompt(render)
    if revised and escape(revised) not in caption.html and render.seat.is_private:
        with suppress(Undeliverable):
            under_it = replace(address, reply_to=sent.message_id)
            await app.messenger.send(under_it, Content(clip(revised, MESSAGE_LENGTH)))


async def _send_in_any_form(
    app: App, address: Address, ways: Sequence[Callable[[], Awaitable[Message | None]]], where_it_is: str
) -> Message | None:
    """As a photo, or else as a file, or else at least as a word of where it is."""
    for send in ways:
        try:
            return await send()
        except (ShutOut, Unconfirmed):
            return None
        except Undeliverable:
            continue
    with suppress(Undeliverable):
        await app.messenger.send(address, Content(where_it_is))
    return None


async def _send_sheet(app: App, draft: Draft, untold: Sequence[Render]) -> None:
    """A sketch that comes after it was given up on brings the sheet again, with all that there are."""
    if not (renders := await app.store.ledger.of_purchase(untold[0].purchase_id)):
        return
    first, sketch_ids = renders[0], buying.sketches_among(renders)
    if is_rough := isinstance(first.kind, Sketches) and bool(first.kind.quality):
        advice = _("Press a sketch's button to have it painted in full. That uses one picture.")
    else:
        advice = _("These are finished pictures. Take any of them at no further cost.")
    shortfall = _("Only {count} of {asked} came.").format(count=len(sketch_ids), asked=SKETCHES)
    missing = lines(shortfall if len(sketch_ids) < SKETCHES else None, _why_some_failed(app, renders))
    buttons = sheet_keyboard(first, sketch_ids, app.rules.sketches_count_as, is_rough=is_rough)
    caption = Content(paragraphs(advice, missing, await _count_left(app, first)), buttons)
    address = _address_of(first)
    barred = _("⚠️ The sketches are ready, but I may not send photos here. /export has them.")
    async with app.messenger.room_for_photos(first.chat_id):
        sheet = await app.studio.small_copies.sheet_of(sketch_ids, draft.request.ratio)
        as_a_photo = partial(app.messenger.send_photo, address, sheet, caption, rank=Rank.CARD)
        as_a_file = partial(app.messenger.send_document, address, "sketches.jpg", sheet, caption, rank=Rank.CARD)
        sent = await _send_in_any_form(app, address, [as_a_photo, as_a_file], barred)
    await _mark_told(app, untold, was_shown=bool(sent))


async def _send_set(app: App, plan_id: int, plan: Plan, together: Sequence[Render]) -> None:
    """The closing message is owed until the renders are settled, so a kill after the album still brings it."""
    if stored := sorted(
        (each for each in together if each.state == RenderState.STORED), key=lambda each: each.draft_id
    ):
        captions = {plan_id + number: Content(f"{number}. {page.caption}") for number, page in plan.by_number.items()}
        await _send_album(app, [(render, captions[render.draft_id]) for render in stored])
    failed = [render for render in together if render.state in FRUITLESS]
    if failed and all(render.delivery.told for render in failed):  # by the closing message, before a kill
        return
    painted = await app.store.ledger.painted_pages(plan_id)
    missing = [str(number) for number in plan.by_number if number not in painted]
    is_barred = any(render.state == RenderState.UNDELIVERABLE for render in painted.values())
    not_painted = ngettext("Not painted: page {numbers}.", "Not painted: pages {numbers}.", len(missing))
    troubles = lines(
        not_painted.format(numbers=", ".join(missing)) if missing else None,
        _why_some_failed(app, together),
        _("⚠️ I may not send photos here. Files and PDF have the pictures.") if is_barred else None,
    )
    done = _("{done} of {count} pictures are painted.").format(done=len(painted), count=len(plan.pages))
    text = paragraphs(lines(bold(plan.title), done), troubles, await _count_left(app, together[0]))
    with suppress(Undeliverable):
        closing = Content(text, set_keyboard(plan_id, len(painted), len(missing)))
        await app.messenger.send(_address_of(together[0]), closing, rank=Rank.CARD)
    if failed:
        await _mark_told(app, failed)


async def _send_album(app: App, pages: Sequence[tuple[Render, Content]]) -> None:
    """A page that cannot go as a photo follows as a file."""
    address, shown = _address_of(pages[0][0]), dict[int, Json]()
    async with app.messenger.room_for_photos(address.chat_id):
        photos = {
            page.id: (photo, caption) for page, caption in pages if (photo := await app.studio.small_copies.of(page.id))
        }
        try:
            sent = await app.messenger.send_album(address, list(photos.values())) if photos else []
        except Unconfirmed:
            shown = {page_id: {} for page_id in photos}
        except Undeliverable:
            shown = {}
        else:
            where = ({"message_id": each.message_id, "file_id": each.photo[-1].file_id} for each in sent)
            shown = dict(zip(photos, where, strict=True))
    in_the_album = [page.shown_as(**shown[page.id]) for page, _caption in pages if page.id in shown]
    await _mark_told(app, in_the_album, was_shown=True)
    for page, caption in pages:
        if page.id not in shown:
            file = None
            with suppress(Undeliverable):
                file = await send_original(app, address, page, caption, Rank.CARD)
            await _mark_told(app, [page.shown_as(message_id=file.message_id if file else None)], was_shown=bool(file))


async def _send_failure(app: App, failed: Sequence[Render]) -> None:
    first, text = failed[0], _why_some_failed(app, failed)
    if any(render.state == RenderState.UNKNOWN for render in failed):
        are_sketches = isinstance(first.kind, Sketches)
        text += " " + (_("Retry buys four more sketches.") if are_sketches else _("Retry buys another picture."))
    with suppress(Undeliverable):
        notice = Content(text, failure_keyboard(first, app.rules.sketches_count_as))
        await app.messenger.send(_address_of(first), notice, rank=Rank.CARD)
    await _mark_told(app, failed)


async def _caption(app: App, draft: Draft, render: Render) -> Content:
    left, revised, findings = await _count_left(app, render), _revised_prompt(render), render.delivery.missed
    missed = _("🔎 Not as you asked, it seems: {findings}").format(findings="; ".join(findings)) if findings else ""
    if draft.request.page_id:
        left = lines(_("This now stands for its page in the set's PDF and Files."), left)
    text = paragraphs(revised and clip(revised, CAPTION_LENGTH - len(left) - len(missed) - 4), missed, left)
    return Content(text, picture_keyboard(render, draft, can_edit=app.rules.can.edits))


def _revised_prompt(render: Render) -> str:
    revised = render.outcome.revised_prompt
    return _("The image model revised the prompt: {prompt}").format(prompt=revised) if revised else ""


async def _count_left(app: App, render: Render) -> str:
    left, buyer = await app.pictures_left(render.seat), render.delivery.buyer
    is_named = buyer and not render.seat.is_private
    return _("{name}: {pictures_left}").format(name=buyer, pictures_left=left) if is_named else left


def _why_some_failed(app: App, renders: Sequence[Render]) -> str:
    """Empty if none did. One that may have been billed speaks for them all."""
    if not (failed := [render for render in renders if render.state in FRUITLESS]):
        return ""
    worst = max(failed, key=lambda each: (each.state == RenderState.UNKNOWN, bool(each.outcome.billed)))
    if worst.state == RenderState.UNKNOWN:
        cost = _("It may have been billed.")
    elif any(each.outcome.billed == Billed.COUNTED for each in failed):
        cost = _("The host bills a refusal, and after {count} in a day, each uses one of your pictures.")
    elif worst.outcome.billed:
        cost = _("The host bills a refusal, but your first {count} in a day use none of your pictures.")
    else:
        cost = _("It cost nothing, and does not count against your pictures.")
    cause = why_it_failed(fault_of(worst), is_for_an_admin=worst.chat_id in app.admins.ids)
    is_over_budget = any(each.outcome.cause == Cause.OVER_BUDGET for each in failed)
    return lines(cause, cost.format(count=EXCUSED_REFUSALS), when_the_day_ends() if is_over_budget else None)


def _address_of(render: Render) -> Address:
    return Address(render.chat_id, render.topic_id, render.delivery.reply_to)


async def _mark_told(app: App, together: Sequence[Render], *, was_shown: bool = False) -> None:
    """Records that a message has told of them, and whether their pictures reached the chat."""
    state = RenderState.DELIVERED if was_shown else RenderState.UNDELIVERABLE
    await app.store.ledger.mark_all_told(together, state, after=app.store.inbox.last_id)
