"""The messages that tell of a purchase: a picture, a sheet of sketches, an album, or the reason that there is none."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from markupsafe import escape
from telegram import Message

from handlers.context.app import App
from handlers.delivery import closings
from handlers.ui.catalogue import _, speak, speaking
from handlers.ui.causes import why_it_is_refused, why_some_failed
from handlers.ui.messenger import Address, Content, ShutOut, Unconfirmed, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.picture_buttons import failure_keyboard, picture_keyboard, sheet_keyboard
from handlers.ui.text import CAPTION_LENGTH, MESSAGE_LENGTH, SAY_LENGTH, lines, paragraphs
from storage.records import Draft, Json, Plan
from storage.renders import FRUITLESS, PAINTED, Delivery, Large, Lettered, Render, RenderState, Sketches
from studio import buying, checking, lettering, mending, originals, sets, versions
from studio.core import SKETCHES
from studio.refusals import Refused
from studio.words import clip

ALBUM = 10  # Telegram takes no more


async def tell_of(app: App, draft: Draft, together: Sequence[Render]) -> None:
    """Takes the renders of one purchase, and the draft on their card. It is called until they are settled."""
    untold, first = [render for render in together if not render.delivery.told], together[0]
    if isinstance(draft.subject, Plan):
        await _send_set(app, draft, together)
    elif first.state not in PAINTED or isinstance(first.kind, Sketches):
        if any(render.state == RenderState.STORED for render in untold):
            await _send_sheet(app, draft, untold)
        elif untold:
            await _send_failure(app, draft, untold)
    else:
        plan = await mending.put_on_its_page(app.studio, draft, first, change_id=first.id)
        if untold:
            await _send_picture(app, draft, first)
        await lettering.deliver_as_asked_since(app.studio, draft, first)
        if plan:
            await mending.go_on_from_the_set(app.studio, first, plan)
            await closings.send(app, _address_of(first), plan)


async def send_original(
    app: App, address: Address, render: Render, caption: Content, rank: Rank = Rank.ANSWER, *, is_clean: bool = False
) -> Message | None:
    """None if the original is no longer kept."""
    async with app.messenger.room_for_a_file(render.chat_id, rank):
        reading = (
            originals.copy_of(app.store, render.id)
            if is_clean
            else app.studio.letterer.file_of(render.id, render.chat_id)
        )
        if not (original := await reading):
            return None
        with original.file:
            name = f"inkbot-{render.id}.{original.format}"
            return await app.messenger.send_document(address, name, original.file, caption, rank=rank)


async def arrive_at(app: App, address: Address, draft: Draft, left: Draft | None, change_id: int) -> None:
    """Sends what was painted of the version that a person has gone to, and takes its set or its page there too."""
    if isinstance(draft.subject, Plan):
        is_bought_since = any(each.id > change_id for each in await app.store.renders.of_draft(draft.id))
        if not is_bought_since and await mending.apply_if_free(app.studio, draft, change_id):
            await closings.send(app, address, draft)
        return
    render = (await versions.bought_for(app.store, draft)).to_show
    if not render or render.id > change_id:  # one that was bought since has come by itself
        return
    if not (render := await lettering.deliver(app.studio, draft, render, change_id, Delivery(address.reply_to))):
        return
    plan = await mending.follow_back(app.studio, left, draft, render, change_id) if left else None
    with speaking(app.studio.language_of(draft)):
        buttons = picture_keyboard(render, draft, app.studio.rules_of(draft.request))
        caption = Content(_("This version is painted already, so here it is again, at no cost."), buttons)
    async with app.messenger.room_for_photos(render.chat_id):
        with suppress(Undeliverable):
            if photo := render.delivery.file_id or await app.studio.photo_of(render):
                await app.messenger.send_photo(address, photo, caption, rank=Rank.CARD)
    if plan:
        await closings.send(app, address, plan)


async def add_findings(app: App, render: Render, copy: bytes | None = None) -> None:
    """Has a delivered picture checked, and adds what it missed to its caption."""
    if render.delivery.missed is None:
        await checking.check(app.studio, render, copy)
    now = await app.store.renders.get(render.chat_id, render.id)  # the chat may have been erased, or moved, meanwhile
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
        photo = None if isinstance(render.kind, Large) else await app.studio.photo_of(render)
        as_a_photo = [partial(app.messenger.send_photo, address, photo, caption, rank=Rank.CARD)] if photo else []
        as_a_file = partial(_send_original_or_why_not, app, address, render, caption)
        sent = await _send_in_any_form(app, address, [*as_a_photo, as_a_file], barred)
    if not sent:
        await _mark_told(app, [render])
        return
    is_checked = app.studio.vision_model and not isinstance(render.kind, Lettered)
    to_check = sent.message_id if is_checked and sent.chat_id == render.chat_id else None
    render = render.shown_as(file_id=sent.photo[-1].file_id if sent.photo else None, to_check=to_check)
    await _mark_told(app, [render], was_shown=True)
    if to_check:  # a clean photo is far quicker to shrink than the original
        clean = None if draft.request.lettering else photo
        app.tasks.spawn(add_findings(app, render, await checking.copy_to_check(clean)))
    revised = _revised_prompt(render)
    if revised and escape(revised) not in caption.html and render.seat.is_private:
        with suppress(Undeliverable):
            under_it = replace(address, reply_to=sent.message_id)
            await app.messenger.send(under_it, Content(clip(revised, MESSAGE_LENGTH)))


async def _send_original_or_why_not(app: App, address: Address, render: Render, caption: Content) -> Message | None:
    """One that is paid for still comes if it cannot be lettered."""
    try:
        return await send_original(app, address, render, caption, Rank.CARD)
    except Refused as refused:
        why = why_it_is_refused(refused)
        has_room = len(why) + len(caption.text) < CAPTION_LENGTH
        caption = replace(caption, text=lines(why, caption.text if has_room else None))
        return await send_original(app, address, render, caption, Rank.CARD, is_clean=True)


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
    if not (renders := await app.store.renders.of_purchase(untold[0].purchase_id)):
        return
    first, sketch_ids = renders[0], buying.sketches_among(renders)
    if is_rough := isinstance(first.kind, Sketches) and bool(first.kind.quality):
        advice = _("Press a sketch's button to have it painted in full. That uses one picture.")
    else:
        advice = _("These are finished pictures. Take any of them at no further cost.")
    shortfall = _("Only {count} of {asked} came.").format(count=len(sketch_ids), asked=SKETCHES)
    missing = lines(shortfall if len(sketch_ids) < SKETCHES else None, why_some_failed(renders, app.admins.ids))
    buttons = sheet_keyboard(first, sketch_ids, app.studio.rules_of(draft.request).sketches_count_as, is_rough=is_rough)
    caption = Content(paragraphs(advice, missing, await app.count_left_after(first)), buttons)
    address = _address_of(first)
    barred = _("⚠️ The sketches are ready, but I may not send photos here. /export has them.")
    async with app.messenger.room_for_photos(first.chat_id):
        sheet = await app.studio.small_copies.sheet_of(sketch_ids, draft.request.ratio)
        as_a_photo = partial(app.messenger.send_photo, address, sheet, caption, rank=Rank.CARD)
        as_a_file = partial(app.messenger.send_document, address, "sketches.jpg", sheet, caption, rank=Rank.CARD)
        sent = await _send_in_any_form(app, address, [as_a_photo, as_a_file], barred)
    await _mark_told(app, untold, was_shown=bool(sent))


async def _send_set(app: App, draft: Draft, together: Sequence[Render]) -> None:
    """The closing message is owed until the renders are settled, so a kill after the album still brings it."""
    if all(render.state == RenderState.CANCELLED for render in together):
        await closings.redraw(app, draft)
        return
    is_applied = await send_pages(app, draft, together)
    failed = [render for render in together if render.state in FRUITLESS]
    if failed and all(render.delivery.told for render in failed):  # by the closing message, before a kill
        return
    if is_applied:
        await closings.send(app, _address_of(together[0]), draft, partial(_mark_told, app, failed))
        return
    with suppress(Undeliverable):
        notice = Content(lines(why_some_failed(failed, app.admins.ids), _("The set stays as it was.")))
        await app.messenger.send(_address_of(together[0]), notice, rank=Rank.CARD)
    await _mark_told(app, failed)


async def send_pages(app: App, draft: Draft, renders: Sequence[Render]) -> bool:
    """Puts their plan in force, or else gives False. They get the numbers and captions that they then have."""
    if not await mending.apply_bought(app.studio, draft, renders[0].purchase_id):
        return False
    plan, present, pages = sets.plan_of(draft), await sets.present(app.studio, draft), []
    for render in (each for each in renders if each.state == RenderState.STORED):
        page = plan.by_number[number := render.draft_id - draft.id]
        if now := present.page(page.id):
            number, page = now.number, now.page
        pages.append((number, render, Content(lines(f"{number}. {page.caption}", _if_unmatched(render)))))
    pages.sort(key=lambda each: each[0])
    for start in range(0, len(pages), ALBUM):
        await _send_album(app, [(render, caption) for _number, render, caption in pages[start : start + ALBUM]])
    return True


async def _send_album(app: App, pages: Sequence[tuple[Render, Content]]) -> None:
    """A page that cannot go as a photo follows as a file."""
    address, shown = _address_of(pages[0][0]), dict[int, Json]()
    async with app.messenger.room_for_photos(address.chat_id):
        photos = {page.id: (photo, caption) for page, caption in pages if (photo := await app.studio.photo_of(page))}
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
                file = await _send_original_or_why_not(app, address, page, caption)
            await _mark_told(app, [page.shown_as(message_id=file.message_id if file else None)], was_shown=bool(file))


async def _send_failure(app: App, draft: Draft, failed: Sequence[Render]) -> None:
    first, text = failed[0], why_some_failed(failed, app.admins.ids)
    if any(render.state == RenderState.UNKNOWN for render in failed):
        are_sketches = isinstance(first.kind, Sketches)
        text += " " + (_("Retry buys four more sketches.") if are_sketches else _("Retry buys another picture."))
    with suppress(Undeliverable):
        notice = Content(text, failure_keyboard(first, draft, app.studio.rules_of(draft.request).sketches_count_as))
        await app.messenger.send(_address_of(first), notice, rank=Rank.CARD)
    await _mark_told(app, failed)


async def _caption(app: App, draft: Draft, render: Render) -> Content:
    left = _("Lettering costs nothing.") if isinstance(render.kind, Lettered) else await app.count_left_after(render)
    revised, findings = _revised_prompt(render), render.delivery.missed
    missed = _("🔎 Not as you asked, it seems: {findings}").format(findings="; ".join(findings)) if findings else ""
    if (found := await sets.with_the_page(app.store, draft)) and found[1].picture and found[1].picture.id == render.id:
        left = lines(_("This is now page {number} in the set's PDF and Files.").format(number=found[1].number), left)
    is_its_first = isinstance(render.kind, Lettered) and render.id == draft.id
    left = lines(clip(draft.say or "", SAY_LENGTH) if is_its_first else None, _if_unmatched(render), left)
    text = paragraphs(revised and clip(revised, CAPTION_LENGTH - len(left) - len(missed) - 4), missed, left)
    return Content(text, picture_keyboard(render, draft, app.studio.rules_of(draft.request)))


def _if_unmatched(render: Render) -> str | None:
    return _("⚠️ It was painted from its words alone, so it may not match.") if render.outcome.lacks_its_anchor else None


def _revised_prompt(render: Render) -> str:
    revised = render.outcome.revised_prompt
    return _("The image model revised the prompt: {prompt}").format(prompt=revised) if revised else ""


def _address_of(render: Render) -> Address:
    return Address(render.chat_id, render.topic_id, render.delivery.reply_to)


async def _mark_told(app: App, together: Sequence[Render], *, was_shown: bool = False) -> None:
    """Records that a message has told of them, and whether their pictures reached the chat."""
    state = RenderState.DELIVERED if was_shown else RenderState.UNDELIVERABLE
    await app.store.ledger.mark_all_told(together, state, after=app.store.inbox.last_id)
