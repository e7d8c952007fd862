"""The loop: describe a picture, refine it, approve it.

The prompt is written in `conversation.writing`. What follows an approval is in `bot.painting` and `renders.delivery`.
"""

from dataclasses import replace

from handlers.context import cards
from handlers.context.job import running_jobs
from handlers.context.notice import Notice
from handlers.context.reading import button_on
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.conversation import turns
from handlers.conversation.hearing import understand
from handlers.conversation.limits import unusable
from handlers.conversation.meaning import (
    Begins,
    Commands,
    Joins,
    NamesASketch,
    NeedsRetry,
    OnlyAgrees,
    UnfinishedShare,
    Unusable,
)
from handlers.conversation.parts import part_of, parts_with_quoted
from handlers.conversation.purposes import ForPrompt
from handlers.renders import sets, spending
from handlers.renders.abilities import require_kept
from handlers.ui.buttons import Action
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from storage.records import FIRST_RENDER, Card, Draft, Opening
from storage.turns import TooLate


async def draw(visit: MessageVisit) -> None:
    """/draw and /new start a new idea. As a reply to someone's message, that message is the request."""
    photos = await _picture_replied_to(visit)
    parts, opening = [part_of(visit)] if photos else parts_with_quoted(visit), ForPrompt(photos=photos).opening()
    if parts[0].text or parts[0].attachment:
        await turns.begin(visit, opening, parts)
    else:
        await visit.store.seats.clear(visit.seat)
        await visit.ask(_("What shall I draw?"), opening, _("A fisherman on a winter river"))


async def describe(visit: MessageVisit) -> None:
    """Any message that is no command. It answers a question, refines a card, or goes on from the current draft."""
    match await understand(visit):
        case Begins(opening, with_material):
            parts = parts_with_quoted(visit) if with_material else part_of(visit)
            await turns.begin(visit, opening, parts, may_talk=True)
        case Joins(turn_id):
            try:
                await turns.join(visit, turn_id, part_of(visit))
            except TooLate:
                await describe(visit)
        case Commands("draw"):
            await draw(visit)
        case OnlyAgrees():
            await _point_to_approve(visit)
        case NamesASketch(number):
            raise Notice(_("To have sketch {number}, press its button under the sheet.").format(number=number))
        case UnfinishedShare():
            raise Notice(_("To share it, press Share again, and tap the picture that appears above the box."))
        case NeedsRetry():
            raise Notice(_("To try that again, press Retry on that message."))
        case Unusable():
            raise unusable()


async def ask_for_change(visit: PressVisit) -> None:
    source = await cards.behind(visit)
    opening = replace(ForPrompt(refines=True).opening(source.parent_id), card_id=source.card_id)
    await visit.ask(_("What should change?"), opening, _("Add a full moon"))


async def approve(visit: PressVisit) -> None:
    """Buys a picture of exactly the prompt on that card."""
    draft = await visit.draft()
    async with cards.holding(visit.app, draft, visit.pressed_id) as card:
        if visit.pressed_id and not card:  # it was sent just before a kill
            await visit.store.cards.put(Card(draft.chat_id, visit.pressed_id, draft.id))
        await _buy(visit, draft, visit.pressed_id)


async def approve_command(visit: MessageVisit) -> None:
    if not visit.answered_draft_id and any(job.is_awaited_by(visit.seat) for job in running_jobs(visit.app)):
        raise Notice(_("The prompt is still being written. Approve it when its card is ready."))
    draft = await visit.draft_in_view()
    if visit.answered and button_on(visit.answered, Action.APPROVE):
        card_id: int | None = visit.answered.message_id
    else:
        card_id = await cards.card_to_buy_from(visit, draft)
    async with cards.holding(visit.app, draft, card_id):
        await _buy(visit, draft, card_id or visit.reply_to)


async def _buy(visit: Visit, draft: Draft, reply_to: int | None) -> None:
    if draft.plan:
        await sets.approve(visit, draft, reply_to)
    else:
        await spending.buy(visit, draft, follows=FIRST_RENDER, reply_to=reply_to)


async def _picture_replied_to(visit: MessageVisit) -> list[int]:
    if visit.words.command != "draw" or not (picture := await visit.picture_replied_to()):
        return []
    await require_kept(visit.app, picture.id)
    return [picture.id]


async def _point_to_approve(visit: MessageVisit) -> None:
    draft = await visit.draft_in_view()
    if cards.stands_approved(await visit.store.ledger.of_draft(draft.id)):
        text = _("Good. Tell me if anything should change, or describe another picture.")
    else:
        text = _("Good. Press Approve on this card when you want it painted, or tell me what to change.")
    card_id = await cards.id_of_card(visit.app, draft.id, visit.answered.message_id if visit.answered else None)
    sent = await visit.app.messenger.send(replace(visit.address, reply_to=card_id or visit.reply_to), Content(text))
    await visit.store.seats.add_question(visit.seat, sent.message_id, Opening(parent_id=draft.id, card_id=card_id))
