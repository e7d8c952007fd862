"""Shaping a draft without typing: Style, the ratio, Model, Undo, Repaint and New picture.

A card changes in place until it is approved. From then on it keeps its draft, and each change gives a new card.
"""

from collections.abc import Awaitable, Callable

from handlers.context import cards
from handlers.context.notice import AlreadyDone, CardHasChanged, Gone
from handlers.context.roles import Who, require
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.delivery import sending
from handlers.ui.buttons import Action
from handlers.ui.catalogue import _
from handlers.ui.pacer import Rank
from storage.records import Card, Draft, Face, Opening, Part
from studio import buying, drafting, looks, mending
from studio.ratios import RATIOS

_FACES = {
    Action.OTHERS: Face.MORE,
    Action.STYLES: Face.STYLES,
    Action.RATIOS: Face.RATIOS,
    Action.MODELS: Face.MODELS,
    Action.BACK: Face.DRAFT,
}


def _moves_the_card(press: Callable[[PressVisit], Awaitable[None]]) -> Callable[[PressVisit], Awaitable[None]]:
    """A press that a restart replays may be refused for its own change, and still owes what follows from that."""

    async def press_or_finish(visit: PressVisit) -> None:
        try:
            await press(visit)
        except (CardHasChanged, AlreadyDone):
            if not visit.is_replayed or not (draft := await _moved_to_by(visit)):
                raise
            visit.before_answering()
            await cards.redraw_those_of(visit.app, (left := await visit.draft()).id, draft.id)
            await sending.arrive_at(visit.app, visit.address, draft, left, visit.id)

    return press_or_finish


async def flip_card(visit: PressVisit) -> None:
    """Opens or closes a list of choices, on the card itself."""
    async with cards.pressed(visit) as draft:
        await _show(visit, draft, _FACES[visit.press.action], visit.press.number)


async def pick_style(visit: PressVisit) -> None:
    async with cards.pressed(visit) as draft:
        if (style := visit.press.choice) not in visit.studio.styles:
            raise Gone
        if style == draft.request.style and not looks.wanted_by(draft.request):
            await _show(visit, draft)
        else:
            await _rewrite(visit, draft, style, _("Rewriting in that style…"))


async def repaint(visit: PressVisit) -> None:
    """Turns a retouch into a whole prompt."""
    async with cards.pressed(visit) as draft:
        await _rewrite(visit, draft, draft.request.style, _("Writing the whole prompt…"))


@_moves_the_card
async def pick_ratio(visit: PressVisit) -> None:
    async with cards.pressed(visit) as draft:
        if (ratio := visit.press.choice) not in RATIOS:
            raise Gone
        if ratio == draft.request.ratio:
            await _show(visit, draft)
            return
        await _move_on(visit, draft, await drafting.reshape(visit.studio, draft, visit.id, draft.seat, ratio))


async def list_models(visit: PressVisit) -> None:
    await _require_the_right_to_choose(visit, await visit.draft())
    await flip_card(visit)


@_moves_the_card
async def pick_model(visit: PressVisit) -> None:
    await _require_the_right_to_choose(visit, await visit.draft(), visit.press.choice)
    async with cards.pressed(visit) as draft:
        if not (rules := visit.studio.image_models.get(visit.press.choice)):
            await _show(visit, draft, Face.MODELS)
        elif rules.name == draft.request.model:
            await _show(visit, draft)
        else:
            await _move_on(visit, draft, await drafting.with_model(visit.studio, draft, visit.id, draft.seat, rules))


@_moves_the_card
async def undo(visit: PressVisit) -> None:
    async with cards.pressed(visit) as draft:
        before = await visit.store.drafts.get(draft.chat_id, draft.undo_id or 0)
        if before and before.request.model not in (draft.request.model, visit.studio.rules_in(draft.chat_id).name):
            await _require_the_right_to_choose(visit, draft, before.request.model)
        earlier = await mending.undone_to(visit.studio, draft)
        visit.acknowledge(_("Undone."))
        await _move_on(visit, draft, earlier)


async def new_picture(visit: PressVisit) -> None:
    last = await drafting.last_request(visit.studio, draft := await visit.draft())
    opening = Opening(request=last.without_words, author_id=visit.other_author_of(draft))
    await cards.close_more(visit)
    await turns.begin(visit, opening, Part(visit.id, last.text), once=f"new:{draft.id}", language=draft.language)


async def _require_the_right_to_choose(visit: PressVisit, draft: Draft, choice: str = "") -> None:
    """A group's admins have it. Anyone may move a card whose model is removed to the chat's own."""
    is_the_chats = choice in ("", visit.studio.rules_in(draft.chat_id).name)
    if visit.studio.has_its_model(draft.request) or not is_the_chats:
        await require(visit, Who.CHAT_ADMINS)


async def _rewrite(visit: PressVisit, draft: Draft, style: str, toast: str) -> None:
    is_kept = await _keeps_its_draft(visit, draft)
    opening = Opening(parent_id=draft.id, style=style, author_id=visit.other_author_of(draft))
    await turns.begin(visit, opening, on_card=None if is_kept else visit.message_id, language=draft.language)
    visit.acknowledge(toast)
    if is_kept:
        await _show(visit, draft)


async def _move_on(visit: PressVisit, shown: Draft, draft: Draft) -> None:
    is_kept = await _keeps_its_draft(visit, shown)
    await visit.go_on_from(draft, pressed=shown)
    if is_kept and not await _sent_its_card_before_a_restart(visit, draft):
        await cards.send(visit, draft)
    await _show(visit, shown if is_kept else draft)
    await sending.arrive_at(visit.app, visit.address, draft, shown, visit.id)


async def _sent_its_card_before_a_restart(visit: PressVisit, draft: Draft) -> bool:
    return visit.is_replayed and (await visit.store.cards.message_of(draft.id) or 0) > visit.message_id


async def _moved_to_by(visit: PressVisit) -> Draft | None:
    """The draft that this press leads to, if its change is stored and still stands."""
    store, chat_id = visit.store, visit.seat.chat_id
    if visit.press.action != Action.UNDO:
        return await store.drafts.get(chat_id, visit.id) if await store.cards.showing(visit.id) else None
    earlier = await mending.undone_to(visit.studio, await visit.draft())
    card = await store.cards.get(chat_id, visit.message_id)
    return earlier if card and card.draft_id == earlier.id else None


async def _keeps_its_draft(visit: PressVisit, draft: Draft) -> bool:
    """Such a card closes its list after a pick, which is how a second tap on the same choice is known."""
    if not await buying.is_approved(visit.studio, draft):
        return False
    card = await visit.store.cards.get(draft.chat_id, visit.message_id)
    if card and card.face == Face.DRAFT and visit.press.choice:
        raise AlreadyDone
    return True


async def _show(visit: PressVisit, draft: Draft, face: Face = Face.DRAFT, page: int = 0) -> None:
    card = Card(visit.seat.chat_id, visit.message_id, draft.id, face, page % 1000)
    visit.before_answering()
    await visit.store.cards.put(card)
    if visit.press.action in _FACES and visit.app.messenger.pacer.would_wait(card.chat_id):
        # Opening a list yields to a group's cards, and must not hold this one's Approve meanwhile.
        visit.app.tasks.spawn(cards.redraw(visit.app, card, Rank.ANSWER))
    else:
        await cards.redraw(visit.app, card)
