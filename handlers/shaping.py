"""Shaping a draft without typing: Style, the ratio, Undo and New picture. And /exact."""

from dataclasses import replace

from handlers import cards, turns
from handlers.drafting import EXACT
from handlers.notice import Gone
from handlers.parts import part_of
from handlers.ratios import RATIOS
from handlers.ui.buttons import Action
from handlers.ui.catalogue import _
from handlers.visit import MessageVisit, PressVisit
from storage.records import Card, Draft, Face, Opening, Part

_FACES = {Action.STYLES: Face.STYLES, Action.RATIOS: Face.RATIOS, Action.BACK: Face.DRAFT}


async def turn_card(visit: PressVisit) -> None:
    """Opens or closes a list of choices, on the card itself."""
    await _show(visit, await visit.draft(), _FACES[visit.press.action], visit.press.number)


async def pick_style(visit: PressVisit) -> None:
    draft, style = await visit.draft(), visit.press.choice
    if style not in visit.app.styles:
        raise Gone
    if style == draft.style:
        await _show(visit, draft)
        return
    await turns.begin(visit, Opening(parent_id=draft.id, style=style), on_card=visit.message_id)
    visit.acknowledge(_("Rewriting in that style…"))


async def pick_ratio(visit: PressVisit) -> None:
    draft, ratio = await visit.draft(), visit.press.choice
    if ratio not in RATIOS:
        raise Gone
    if ratio != draft.ratio:
        draft = replace(draft, id=visit.id, parent_id=draft.id, request="", intent=None, ratio=ratio)
        await visit.store.drafts.add(draft)
    await _select(visit, draft)


async def undo(visit: PressVisit) -> None:
    await _select(visit, await visit.draft((await visit.draft()).parent_id))


async def new_picture(visit: PressVisit) -> None:
    draft = await visit.draft()
    last_request = (await visit.store.drafts.history(draft.id))[-1]
    await turns.begin(visit, Opening(), Part(visit.id, last_request), once=f"new:{draft.id}")


async def exact(visit: MessageVisit) -> None:
    opening, part = Opening(subject={EXACT: True}), part_of(visit, with_quoted=not visit.text)
    if part.text or part.attachment:
        await turns.begin(visit, opening, part)
    else:
        await visit.ask(_("Send the prompt, and I will use it word for word."), opening)


async def _select(visit: PressVisit, draft: Draft) -> None:
    await visit.store.seats.select(visit.seat, draft.id)
    await _show(visit, draft)


async def _show(visit: PressVisit, draft: Draft, face: Face = Face.DRAFT, page: int = 0) -> None:
    card = Card(visit.seat.chat_id, visit.message_id, draft.id, face, page % 1000)
    visit.before_answering()
    await cards.put(visit.app, card)
