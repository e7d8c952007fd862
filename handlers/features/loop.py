"""The loop: describe a picture, refine it, approve it.

The prompt is written in `conversation.writing`. What follows an approval is in `bot.painting` and `renders.delivery`.
"""

from handlers.context.job import running_jobs
from handlers.context.notice import Notice
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import turns
from handlers.conversation.hearing import understand
from handlers.conversation.meaning import Begins, Commands, Joins, SoundsLikeApproval, StrayFile, Unusable
from handlers.conversation.parts import part_of
from handlers.renders import spending
from handlers.ui.catalogue import _
from storage.records import FIRST_RENDER, Card, Opening
from storage.turns import TooLate


async def draw(visit: MessageVisit) -> None:
    """/draw and /new start a new idea. As a reply to someone's message, that message is the request."""
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, Opening(), part)
    else:
        await visit.store.seats.clear(visit.seat)
        await visit.ask(_("What shall I draw?"), Opening(), _("A fisherman on a winter river"))


async def describe(visit: MessageVisit) -> None:
    """Any message that is no command. It answers a question, refines a card, or goes on from the current draft."""
    match await understand(visit):
        case Begins(opening):
            await turns.begin(visit, opening, part_of(visit))
        case Joins(turn_id):
            try:
                await turns.join(visit, turn_id, part_of(visit))
            except TooLate:
                await describe(visit)
        case Commands("draw"):
            await draw(visit)
        case SoundsLikeApproval():
            raise Notice(_("Typed words never buy a picture. Press the Approve button on the card, or send /approve."))
        case StrayFile():
            raise Notice(_("For a cover from this file, reply to it with /cover."))
        case Unusable():
            raise Notice(_("I can work from words, a photo or a voice note, and from a .txt or .md file with /cover."))


async def ask_for_change(visit: PressVisit) -> None:
    draft = await visit.draft()
    await visit.ask(_("What should change?"), Opening(parent_id=draft.id), _("Add a full moon"))


async def approve(visit: PressVisit) -> None:
    """Buys a picture of exactly the prompt on that card."""
    draft = await visit.draft()
    if visit.pressed_id and not await visit.store.cards.get(draft.chat_id, visit.pressed_id):  # sent just before a kill
        await visit.store.cards.put(Card(draft.chat_id, visit.pressed_id, draft.id))
    await spending.buy(visit, draft, follows=FIRST_RENDER, reply_to=visit.pressed_id)


async def approve_command(visit: MessageVisit) -> None:
    if not visit.answered_draft_id and any(job.is_awaited_by(visit.seat) for job in running_jobs(visit.app)):
        raise Notice(_("The prompt is still being written. Approve it when its card is ready."))
    draft = await visit.draft_in_view()
    shown = await visit.store.cards.showing(draft.id)
    await spending.buy(visit, draft, follows=FIRST_RENDER, reply_to=shown[0].message_id if shown else visit.reply_to)
