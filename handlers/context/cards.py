"""Draws a card from what the store says at that moment, so that no late edit can undo a newer one."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

from handlers.context.app import App
from handlers.context.exchange import Exchange
from handlers.context.job import Jobs
from handlers.context.notice import Notice
from handlers.context.visit import PressVisit
from handlers.ui import faces, language
from handlers.ui.catalogue import _, speaking
from handlers.ui.live import LiveMessage
from handlers.ui.locks import Locks
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from prompts import replies, tags
from storage.records import UNDER_WAY, Card, Draft, Face, Kind, Opening, Render, RenderState


class Holds(Locks):
    """One press at a time acts on a card."""


def stands_approved(renders: Sequence[Render]) -> bool:
    """An approval lapses when the person has been told of a failure that cost nothing."""
    return any(render.state != RenderState.FAILED or not render.told for render in renders)


async def content_of(app: App, draft: Draft, card: Card | None = None) -> Content:
    everything = await app.store.ledger.of_draft(draft.id, with_sketches=True)
    renders = [render for render in everything if render.kind != Kind.SKETCH]
    sketching = [render for render in everything if render.kind == Kind.SKETCH and render.state in UNDER_WAY]
    if draft.translation is None and (job := app.state(Jobs).running.get(draft.turn_id)):
        so_far = replies.without_control_tags_so_far(job.translation_so_far)
        draft = replace(draft, translation=tags.without_tags(so_far) or None)
    with speaking(language.of_chat(app.store.chats[draft.chat_id], draft.language)):
        status = await _status(app, draft, sketching[:1] or renders, is_recorded=bool(card))
        text = faces.card_text(draft, app.styles[draft.style], status, can_match=await _can_match(app, draft))
        is_approved, count = stands_approved(renders), app.rules.sketches_count_as
        return Content(
            text, faces.card_keyboard(draft, card, app.styles, is_approved=is_approved, sketches_count_as=count)
        )


async def send(exchange: Exchange, draft: Draft) -> None:
    """Shows the draft on a new card."""
    exchange.before_answering()
    if faces.needs_a_file(draft):
        await exchange.say_in_a_file(draft.prompt, "prompt.txt", Rank.CARD)
    message = exchange.app.screen.message(exchange.address, None)
    await message.show(partial(content_of, exchange.app, draft), rank=Rank.CARD)
    assert message.message_id
    await exchange.store.cards.put(Card(message.address.chat_id, message.message_id, draft.id))


async def put(app: App, card: Card) -> None:
    """Makes a message show this draft and face."""
    await app.store.cards.put(card)
    await redraw(app, card)


async def redraw(app: App, card: Card, rank: Rank = Rank.CARD) -> None:
    with suppress(Undeliverable):
        await _message(app, card).show(partial(_as_it_stands, app, card), even_if_deleted=False, rank=rank)


def redraw_when_there_is_room(app: App, card: Card) -> None:
    _message(app, card).preview(partial(_as_it_stands, app, card))


@asynccontextmanager
async def holding(app: App, draft: Draft, message_id: int | None) -> AsyncIterator[Card | None]:
    """Holds a card still while it is acted on, and refuses if it no longer shows this draft."""
    async with app.state(Holds).of(draft.chat_id, message_id):
        card = await app.store.cards.get(draft.chat_id, message_id) if message_id else None
        is_just_rewritten = card and card.face == Face.WRITING and draft.parent_id == card.draft_id
        if card and not is_just_rewritten:
            if card.face == Face.WRITING:
                raise Notice(_("That card is already being rewritten. Try again when it is ready."))
            if card.draft_id != draft.id:
                redraw_when_there_is_room(app, card)
                raise Notice(_("That card has just changed. Look at it, and try again."))
        yield card


@asynccontextmanager
async def pressed(visit: PressVisit) -> AsyncIterator[Draft]:
    draft = await visit.draft()
    async with holding(visit.app, draft, visit.pressed_id):
        yield draft


async def id_of_card(app: App, draft_id: int, preferred: int | None = None) -> int | None:
    """The message that shows the draft: this one if it does, or else the newest."""
    showing = [card.message_id for card in await app.store.cards.showing(draft_id)]
    return preferred if preferred in showing else next(iter(showing), None)


async def behind(visit: PressVisit) -> Opening:
    """What Refine or Ideas goes on from. Away from its card, such a button names that card as its choice."""
    draft, named = await visit.draft(), None if visit.is_from_former_chat else visit.press.number
    card_id = named or await id_of_card(visit.app, draft.id, visit.pressed_id)
    return await as_shown_now(visit.app, draft.chat_id, Opening(parent_id=draft.id, card_id=card_id))


async def as_shown_now(app: App, chat_id: int, opening: Opening) -> Opening:
    card = await app.store.cards.get(chat_id, opening.card_id) if opening.card_id else None
    return replace(opening, parent_id=card.draft_id) if card else opening


async def anchor_of(app: App, draft: Draft) -> int | None:
    """The picture that the draft is to match, if the image model can be shown it."""
    if not draft.anchor_id or draft.retouches or not has_room_for_an_anchor(app, draft):
        return None
    anchor_id = await app.store.pictures.in_place_of(draft.anchor_id) if draft.page_id else draft.anchor_id
    return anchor_id if await app.store.pictures.are_kept([anchor_id]) else None


def has_room_for_an_anchor(app: App, draft: Draft) -> bool:
    return app.rules.can.edits and len(draft.picture_ids) < app.rules.can.references


async def _can_match(app: App, draft: Draft) -> bool:
    if draft.anchor_id and not draft.retouches and not draft.enlarges:
        return bool(await anchor_of(app, draft))
    return not draft.plan or has_room_for_an_anchor(app, draft)


async def _status(app: App, draft: Draft, renders: Sequence[Render], *, is_recorded: bool) -> str | None:
    """A group has no edit to spare for progress, and a card that a kill leaves unrecorded is never drawn again."""
    if not renders:
        return None
    if is_recorded and (delay := next(filter(None, map(faces.delay, renders)), None)):
        return delay
    shows_progress = draft.seat.is_private and (is_recorded or all(each.state not in UNDER_WAY for each in renders))
    if not shows_progress and renders[-1].kind == Kind.SKETCH:
        return None
    has_failed = all(render.state in (RenderState.FAILED, RenderState.UNKNOWN) for render in renders)
    if not shows_progress and not has_failed:
        if draft.plan:
            return _("✓ Approved. The pictures come as a reply.")
        return _("✓ Approved. The picture comes as a reply.")
    waiting = next((render for render in renders if render.state == RenderState.APPROVED), None)
    place = await app.store.ledger.place_in_queue(waiting) if waiting else 0
    return faces.status(renders, place, len(draft.plan["pages"]) if draft.plan else 0)


def _message(app: App, card: Card) -> LiveMessage:
    return app.screen.message(Address(card.chat_id), card.message_id)


async def _as_it_stands(app: App, earlier: Card) -> Content | None:
    card = await app.store.cards.get(earlier.chat_id, earlier.message_id)
    if not card or card.face == Face.WRITING:
        return None
    draft = await app.store.drafts.get(card.chat_id, card.draft_id)
    return await content_of(app, draft, card) if draft else None
