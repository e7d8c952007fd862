"""A chat's data as a whole: /export and /forget."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path

from telegram import InlineKeyboardMarkup

from handlers.context.job import Job
from handlers.context.notice import AlreadyDone, Notice
from handlers.context.purpose import Purpose
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.conversation import turns
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _
from handlers.ui.live import LiveMessage
from handlers.ui.messenger import Address, Content, Unconfirmed, Undeliverable
from storage.records import IDS_PER_SECOND, Card, TurnState
from studio import exports

CONFIRM_SECONDS = 600
PATIENCE_SECONDS = 0.5


class ForExport(Purpose):
    kind = "export"
    is_aside = True


async def export(visit: MessageVisit) -> None:
    if visit.seat.person_id < 0:  # a press comes under the admin's real id
        ask = keyboard([button(_("Send it to me"), Action.EXPORT, visit.seat.chat_id)])
        await visit.say(_("The export goes to an admin in private. Press the button so that I know who you are."), ask)
    else:
        await _begin_export(visit)


async def export_pressed(visit: PressVisit) -> None:
    visit.require_own_chat()
    await _begin_export(visit)


async def _begin_export(visit: Visit) -> None:
    if any(job.opening.kind == ForExport.kind and job.seat == visit.seat for job in visit.app.jobs.values()):
        raise AlreadyDone
    await turns.begin(visit, ForExport().opening())


async def send_archives(job: Job) -> None:
    await exports.pack_chat(job.studio, job.seat.chat_id, partial(_send_archive, job))
    if job.seat.is_private:
        await job.message.remove()
    else:
        await job.show(Content(_("I have sent you the export in private.")))


async def _send_archive(job: Job, path: Path, number: int) -> None:
    address = job.address if job.seat.is_private else Address(job.seat.person_id)
    try:
        await job.app.messenger.send_document(address, f"inkbot-export-{number}.zip", path, Content())
    except Unconfirmed:
        pass
    except Undeliverable:
        text = _("I could not send you the export in private. Open @{bot}, press Start, and then ask again here.")
        raise Notice(text.format(bot=job.app.username)) from None


async def forget(visit: MessageVisit) -> None:
    await visit.say(*_question(visit))


async def erase(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    if not await _settles_the_question(visit):
        visit.acknowledge(_("That question has run out, so I ask it again."))
        await visit.rewrite(*_question(visit))
        return
    visit.before_answering()
    stopped, painting = _stop_jobs(visit), await _cards_being_painted(visit)
    visit.app.answers.drop_chat(visit.seat.chat_id)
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
    visit.speak_as_pressed()
    await visit.rewrite(_("Nothing was erased."))


def _question(visit: Visit) -> tuple[str, InlineKeyboardMarkup]:
    warning = _(
        "Erase all of this chat's requests, drafts, pictures, templates, characters and defaults, "
        "and any work under way? "
        "This cannot be undone. Only access is kept, and the counts and costs under each name."
    )
    if visit.app.permissions.admits(visit.seat):
        warning += " " + _("/export saves a copy first.")
    answers = {_("Yes, erase"): Action.FORGET, _("Cancel"): Action.KEEP}
    return warning, keyboard([button(label, action, visit.seat.chat_id, visit.id) for label, action in answers.items()])


async def _settles_the_question(visit: PressVisit) -> bool:
    """True for the first press in time, also when a restart repeats it. The button holds the question's id.

    Raises Notice if an earlier press has erased the chat.
    """
    sent = visit.pressed and visit.pressed.date
    asked = visit.press.number or (int(sent.timestamp()) * IDS_PER_SECOND if sent else 0)  # release 1's holds none
    facts, fact = visit.store.facts, f"forget:{asked}"
    if visit.id - asked <= CONFIRM_SECONDS * IDS_PER_SECOND:
        await facts.establish(fact, f"{visit.id} {visit.press.action}")
    first_id, _space, answer = (await facts.get(fact) or "").partition(" ")
    if first_id != str(visit.id) and answer == Action.FORGET:
        raise Notice(_("That is already done: the chat was erased."))
    return first_id == str(visit.id)


async def _cards_being_painted(visit: PressVisit) -> list[Card]:
    unsettled = await visit.store.renders.unsettled()
    draft_ids = {render.card_draft_id for render in unsettled if render.chat_id == visit.seat.chat_id}
    return [card for draft_id in draft_ids for card in await visit.store.cards.showing(draft_id)]


def _stop_jobs(visit: PressVisit) -> list[LiveMessage]:
    """Returns the messages that they leave half written."""
    jobs = [job for job in visit.app.jobs.values() if job.seat.chat_id == visit.seat.chat_id and job.turn.id < visit.id]
    for job in jobs:
        job.stop()
    return [job.message for job in jobs if job.message.message_id and job.turn.state == TurnState.OPEN]
