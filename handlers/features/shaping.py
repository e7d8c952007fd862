"""Shaping a draft without typing: Style, the ratio, Undo and New picture."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.notice import AlreadyDone, Gone
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.ui.buttons import Action
from handlers.ui.catalogue import _
from handlers.ui.ratios import RATIOS
from storage.records import Card, Draft, Face, Opening, Part

_FACES = {Action.STYLES: Face.STYLES, Action.RATIOS: Face.RATIOS, Action.BACK: Face.DRAFT}


async def flip_card(visit: PressVisit) -> None:
    """Opens or closes a list of choices, on the card itself."""
    await _show(visit, await _draft_at_rest(visit), _FACES[visit.press.action], visit.press.number)


async def pick_style(visit: PressVisit) -> None:
    draft, style = await _draft_at_rest(visit), visit.press.choice
    if style not in visit.app.styles:
        raise Gone
    if style == draft.style:
        await _show(visit, draft)
        return
    await turns.begin(visit, Opening(parent_id=draft.id, style=style), on_card=visit.message_id)
    visit.acknowledge(_("Rewriting in that style…"))


async def pick_ratio(visit: PressVisit) -> None:
    draft, ratio = await _draft_at_rest(visit), visit.press.choice
    if ratio not in RATIOS:
        raise Gone
    if ratio != draft.ratio:
        draft = replace(draft, id=visit.id, parent_id=draft.id, request="", intent=None, ratio=ratio)
        await visit.store.drafts.add_variant(draft)
    await _select(visit, draft)


async def undo(visit: PressVisit) -> None:
    parent = await visit.draft((await _draft_at_rest(visit)).parent_id)
    visit.acknowledge(_("Undone."))
    await _select(visit, parent)


async def new_picture(visit: PressVisit) -> None:
    draft = await visit.draft()
    last_request = (await visit.store.drafts.history(draft.id))[-1]
    await turns.begin(visit, Opening(), Part(visit.id, last_request), once=f"new:{draft.id}")


async def _draft_at_rest(visit: PressVisit) -> Draft:
    """While a card is being rewritten, nothing else may redraw it."""
    draft, card = await visit.draft(), await visit.store.cards.get(visit.seat.chat_id, visit.message_id)
    if card and card.face == Face.WRITING:
        raise AlreadyDone
    return draft


async def _select(visit: PressVisit, draft: Draft) -> None:
    await visit.store.seats.select(visit.seat, draft.id)
    await _show(visit, draft)


async def _show(visit: PressVisit, draft: Draft, face: Face = Face.DRAFT, page: int = 0) -> None:
    card = Card(visit.seat.chat_id, visit.message_id, draft.id, face, page % 1000)
    visit.before_answering()
    await cards.put(visit.app, card)
