"""/forget."""

from handlers.context.job import running_jobs
from handlers.context.visit import MessageVisit, PressVisit
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _


async def forget(visit: MessageVisit) -> None:
    chat_id = visit.seat.chat_id
    warning = _(
        "Erase all of this chat's requests, drafts, pictures, templates and defaults, and any work under way? "
        "This cannot be undone; /export saves a copy first. Only access and usage counts are kept."
    )
    choices = [button(_("Yes, erase"), Action.FORGET, chat_id), button(_("Cancel"), Action.KEEP, chat_id)]
    await visit.say(warning, keyboard(choices))


async def erase(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.before_answering()
    _stop_jobs(visit)
    await visit.store.chats.erase(visit.seat.chat_id, visit.id)
    _stop_jobs(visit)  # any that began meanwhile
    await visit.rewrite(_("Erased. The messages in Telegram are yours to delete."))


async def keep(visit: PressVisit) -> None:
    visit.require_own_chat()
    await visit.rewrite(_("Nothing was erased."))


def _stop_jobs(visit: PressVisit) -> None:
    for job in running_jobs(visit.app):
        if job.seat.chat_id == visit.seat.chat_id and job.turn.id < visit.id:
            job.stop()
