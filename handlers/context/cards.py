"""Finds, holds and draws cards. Each is drawn from the store as it is then, so no late edit undoes a newer one."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from handlers.context.app import App
from handlers.context.notice import CardHasChanged, Notice
from handlers.context.visit import PressVisit, Responder, Visit
from handlers.ui import card_layout, set_layout
from handlers.ui.card_layout import SoFar
from handlers.ui.catalogue import _, speaking
from handlers.ui.causes import pictures_left, whose_count
from handlers.ui.live import LiveMessage
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import lines
from prompts import tags
from storage.records import Card, Draft, Face, Opening, Plan, Prompt, TurnState
from storage.renders import FRUITLESS, PAINTED, UNDER_WAY, Render, RenderState, Sketches, paintings_among
from studio import buying, looks, sets, versions
from studio.conversation import as_shown_now
from studio.refusals import Reason, Refused
from studio.sets import SetNow

CARD_WAIT_SECONDS = 1  # for one on its way. Any longer, and a /cancel would be stuck behind the approval


async def content_of(app: App, draft: Draft, card: Card | None = None) -> Content:
    if isinstance(draft.subject, Plan):
        return await _content_of_a_plan(app, draft, card)
    bought = await versions.bought_for(app.store, draft)
    # Progress shows only on the card that was pressed, since no other is drawn again.
    renders = [each for each in bought.of_the_version if each.card_draft_id == draft.id or each.state in PAINTED]
    paintings = paintings_among(renders)
    sketching = [each for each in renders if isinstance(each.kind, Sketches) and each.state in UNDER_WAY]
    if draft.translation is None and (job := app.jobs.get(draft.turn_id)):
        so_far = tags.without_control_tags_so_far(job.translation_so_far)
        draft = replace(draft, translation=tags.without_tags(so_far) or None)
    with speaking(app.studio.language_of(draft)):
        status = await _status(app, draft, sketching[:1] or paintings, is_recorded=bool(card))
        if bought.to_crop and not status:
            status = _("Crop cuts the picture that you have, at no cost. Approve paints a new one.")
        return await _drawn(app, draft, card, status, SoFar(buying.stands_approved(paintings), bool(bought.to_crop)))


async def send(responder: Responder, draft: Draft) -> None:
    """Shows the draft on a new card."""
    responder.before_answering()
    async with _while_its_card_is_sent(responder.app, draft):
        await send_what_does_not_fit(responder, draft)
        message = responder.app.screen.message(responder.address, None)
        await message.show(partial(content_of, responder.app, draft), rank=Rank.CARD)
        assert message.message_id
        await responder.store.cards.put(Card(message.address.chat_id, message.message_id, draft.id))


async def send_what_does_not_fit(responder: Responder, draft: Draft) -> None:
    if card_layout.needs_a_file(draft):
        await responder.say_in_a_file(draft.prompt, "prompt.txt", Rank.CARD)


async def redraw(app: App, card: Card, rank: Rank = Rank.CARD) -> None:
    with suppress(Undeliverable):
        await _message(app, card).show(partial(_as_it_stands, app, card), even_if_deleted=False, rank=rank)


async def redraw_those_of(app: App, *draft_ids: int) -> None:
    for draft_id in dict.fromkeys(draft_ids):
        for card in await app.store.cards.showing(draft_id):
            await redraw(app, card)


def redraw_when_there_is_room(app: App, card: Card) -> None:
    _message(app, card).preview(partial(_as_it_stands, app, card))


@asynccontextmanager
async def holding(app: App, draft: Draft, message_id: int | None) -> AsyncIterator[Card | None]:
    """Holds a card still while it is acted on, and refuses if it no longer shows this draft."""
    async with app.card_locks.of(draft.chat_id, message_id):
        card = await app.store.cards.get(draft.chat_id, message_id) if message_id else None
        is_just_rewritten = card and card.face == Face.WRITING and draft.parent_id == card.draft_id
        if card and not is_just_rewritten:
            if card.face == Face.WRITING:
                raise Notice(_("That card is already being rewritten. Try again when it is ready."))
            if card.draft_id != draft.id:
                redraw_when_there_is_room(app, card)
                raise CardHasChanged
        try:
            yield card
        except Refused as refused:
            if card and refused.reason is Reason.MODEL_REMOVED:
                app.tasks.spawn(redraw(app, card))
            raise


@asynccontextmanager
async def pressed(visit: PressVisit) -> AsyncIterator[Draft]:
    draft = await visit.draft()
    async with holding(visit.app, draft, visit.pressed_id):
        yield draft


async def close_more(visit: PressVisit) -> None:
    """After a button under More that leaves its card as it is, so that Approve is there again."""
    card = await visit.store.cards.get(visit.seat.chat_id, visit.pressed_id) if visit.pressed_id else None
    if card and card.face == Face.MORE:
        async with visit.app.card_locks.of(card.chat_id, card.message_id):
            if card == await visit.store.cards.get(card.chat_id, card.message_id):
                await visit.store.cards.put(card := replace(card, face=Face.DRAFT))
        visit.app.tasks.spawn(redraw(visit.app, card, Rank.ANSWER))


async def behind(visit: PressVisit) -> Opening:
    """What Refine or Ideas goes on from. Away from its card, such a button names that card as its choice."""
    draft, named = await visit.draft(), None if visit.is_from_former_chat else visit.press.number
    card_id = named or await visit.store.cards.message_of(draft.id, visit.pressed_id)
    return await as_shown_now(visit.store, draft.chat_id, Opening(parent_id=draft.id, card_id=card_id))


async def card_to_buy_from(visit: Visit, draft: Draft, preferred: int | None = None) -> int | None:
    """For an approval that is not a press on the card. A draft that no card shows is shown instead of bought."""
    try:
        async with asyncio.timeout(CARD_WAIT_SECONDS), _while_its_card_is_sent(visit.app, draft):
            pass
    except TimeoutError:
        raise Notice(_("The prompt is still being written. Approve it when its card is ready.")) from None
    card_id = await visit.store.cards.message_of(draft.id, preferred)
    if not card_id and not await _is_on_an_unrecorded_card(visit, draft):
        await send(visit, draft)
        raise Notice(_("No card showed this draft any more, so here it is. Press Approve to have it painted."))
    return card_id


def _while_its_card_is_sent(app: App, draft: Draft) -> asyncio.Lock:
    return app.card_locks.of("unsent", draft.id)


async def _is_on_an_unrecorded_card(visit: Visit, draft: Draft) -> bool:
    """One that went out a moment ago, or that stayed behind when its group became a supergroup."""
    job = visit.app.jobs.get(draft.id)
    if job and job.turn.state == TurnState.CLOSED and job.message.message_id:
        return True
    turn = await visit.store.turns.get(draft.chat_id, draft.turn_id)
    return bool(visit.chat.former_id and turn and not turn.message_id)


async def _lacks_its_look(app: App, draft: Draft) -> bool:
    request, can = draft.request, app.studio.rules_of(draft.request).can
    if not request.look_id or request.anchor_id or not isinstance(draft.subject, Prompt | Plan):
        return False
    if look_id := looks.to_send(draft, can):
        return not await app.store.pictures.are_kept([look_id])
    return not can.edits or bool(looks.wanted_by(request))


async def _content_of_a_plan(app: App, draft: Draft, card: Card | None) -> Content:
    now = await sets.version(app.store, draft)
    is_approved, own = buying.plan_stands_approved(now), [each for each in now.tries if each.card_draft_id == draft.id]
    with speaking(app.studio.language_of(draft)):
        if own:
            status = await _status(app, draft, own, now, is_recorded=bool(card))
        else:
            status = set_layout.count_painted(now) if is_approved else set_layout.what_approve_buys(now)
        return await _drawn(app, draft, card, status, SoFar(is_approved, False, now))


async def _drawn(app: App, draft: Draft, card: Card | None, status: str | None, so_far: SoFar) -> Content:
    studio, chats_model = app.studio, app.store.chats[draft.chat_id].model
    if is_removed := not studio.has_its_model(draft.request):
        status = lines(status, _("⚠️ This image model has been removed. Press Model to choose another."))
    if draft.request.photos and not draft.seat.is_private and await _lacks_most_of_its_album(app, draft):
        status = lines(
            _("Only one photo of the album reached me. To add the rest, reply to this card with them."), status
        )
    if not so_far.is_approved and not await app.has_pictures_left(draft):
        status = lines(status, _none_left(app, draft))
    in_a_set = await sets.with_the_page(app.store, draft)
    text = card_layout.text(
        draft,
        studio.styles,
        status,
        can_match=await sets.can_match(studio, draft),
        now=so_far.now,
        page_number=in_a_set[1].number if in_a_set else None,
        lacks_its_look=await _lacks_its_look(app, draft),
        names_its_model=len(studio.image_models) > 1 or is_removed or bool(chats_model),
    )
    return Content(text, card_layout.buttons(draft, card, studio, so_far))


async def _lacks_most_of_its_album(app: App, draft: Draft) -> bool:
    """In privacy mode, Telegram gives a bot only the photo whose caption names it."""
    turn = await app.store.turns.get(draft.chat_id, draft.turn_id)
    has_room = app.studio.rules_of(draft.request).can.references > len(draft.request.photos)
    return bool(has_room and turn and sum(bool(part.album) for part in turn.parts) == 1)


def _none_left(app: App, draft: Draft) -> str:
    comes_back = all(app.permissions.quota_of(draft.seat).values())
    text = _("No pictures are left today. The count starts again at 00:00 UTC.") if comes_back else pictures_left(0)
    name = None if draft.seat.is_private else app.store.access.names.get(draft.person_id)
    return "⚠️ " + whose_count(name, text)


async def _status(
    app: App, draft: Draft, renders: Sequence[Render], now: SetNow | None = None, *, is_recorded: bool
) -> str | None:
    """A group has no edit to spare for progress, and a card that a kill leaves unrecorded is never drawn again."""
    if not renders:
        return None
    if is_recorded and (delay := next(filter(None, map(card_layout.delay, renders)), None)):
        return delay
    shows_progress = draft.seat.is_private and (is_recorded or all(each.state not in UNDER_WAY for each in renders))
    if not shows_progress and isinstance(renders[-1].kind, Sketches):
        return None
    is_of_this_card = any(render.card_draft_id == draft.id for render in renders)
    if not shows_progress and is_of_this_card and not all(render.state in FRUITLESS for render in renders):
        return _("✓ Approved. The pictures come as a reply.") if now else _("✓ Approved. The picture comes as a reply.")
    waiting = next((render for render in renders if render.state == RenderState.APPROVED), None)
    return card_layout.progress(renders, await app.store.render_queue.place_of(waiting) if waiting else 0, now)


def _message(app: App, card: Card) -> LiveMessage:
    return app.screen.message(Address(card.chat_id), card.message_id)


async def _as_it_stands(app: App, earlier: Card) -> Content | None:
    card = await app.store.cards.get(earlier.chat_id, earlier.message_id)
    if not card or card.face in (Face.WRITING, Face.CLOSING, Face.CLOSED):
        return None
    draft = await app.store.drafts.get(card.chat_id, card.draft_id)
    return await content_of(app, draft, card) if draft else None
