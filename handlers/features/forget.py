"""/forget."""

import asyncio
from contextlib import suppress

from telegram import InlineKeyboardMarkup

from handlers.context.job import running_jobs
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _
from handlers.ui.live import LiveMessage
from handlers.ui.messenger import Content, Undeliverable
from storage.records import IDS_PER_SECOND, Card, TurnState

CONFIRM_SECONDS = 600
PATIENCE_SECONDS = 0.5


async def forget(visit: MessageVisit) -> None:
    await visit.say(*_question(visit))


async def erase(visit: PressVisit) -> None:
    visit.require_own_chat()
    if not await _settles_the_question(visit):
        visit.acknowledge(_("That question has run out, so I ask it again."))
        await visit.rewrite(*_question(visit))
        return
    visit.before_answering()
    stopped, painting = _stop_jobs(visit), await _cards_being_painted(visit)
    await visit.store.chats.erase(visit.seat.chat_id, visit.id)
    stopped += _stop_jobs(visit)  # any that began meanwhile
    # Most chats are gone from the disk too by the time this says so. A large one is already empty.
    await asyncio.wait([visit.app.tasks.spawn(visit.store.erasures.finish())], timeout=PATIENCE_SECONDS)
    await visit.rewrite(_("Erased. The messages in Telegram are yours to delete."))
    for message in (*stopped, *(visit.app.screen.message(visit.address, card.message_id) for card in painting)):
        with suppress(Undeliverable):
            await message.show(
                Content(_("This was stopped, because the chat's data was erased.")), even_if_deleted=False
            )


async def keep(visit: PressVisit) -> None:
    visit.require_own_chat()
    await _settles_the_question(visit)
    await visit.rewrite(_("Nothing was erased."))


def _question(visit: Visit) -> tuple[str, InlineKeyboardMarkup]:
    warning = _(
        "Erase all of this chat's requests, drafts, pictures, templates, characters and defaults, "
        "and any work under way? "
        "This cannot be undone; /export saves a copy first. "
        "Only access is kept, and the counts and costs under each name."
    )
    answers = {_("Yes, erase"): Action.FORGET, _("Cancel"): Action.KEEP}
    return warning, keyboard([button(label, action, visit.seat.chat_id, visit.id) for label, action in answers.items()])


async def _settles_the_question(visit: PressVisit) -> bool:
    """True for the first press in time, also when a restart repeats it. The button holds the question's id."""
    sent = visit.pressed_date
    asked = visit.press.number or (int(sent.timestamp()) * IDS_PER_SECOND if sent else 0)  # release 1's holds none
    if visit.id - asked > CONFIRM_SECONDS * IDS_PER_SECOND:
        return False
    return await visit.store.facts.claim(f"forget:{asked}", visit.id)


async def _cards_being_painted(visit: PressVisit) -> list[Card]:
    unsettled = await visit.store.ledger.unsettled()
    draft_ids = {render.card_draft_id for render in unsettled if render.chat_id == visit.seat.chat_id}
    return [card for draft_id in draft_ids for card in await visit.store.cards.showing(draft_id)]


def _stop_jobs(visit: PressVisit) -> list[LiveMessage]:
    """Returns the messages that they leave half written."""
    jobs = [job for job in running_jobs(visit.app) if job.seat.chat_id == visit.seat.chat_id and job.turn.id < visit.id]
    for job in jobs:
        job.stop()
    return [job.message for job in jobs if job.message.message_id and job.turn.state == TurnState.OPEN]
