"""Takes one update through the guard to its handler. The one place where errors become words."""

import logging
from contextlib import nullcontext, suppress

from telegram import Update

from handlers import routes
from handlers.context.app import App
from handlers.context.charging import warn_of_budget
from handlers.context.notice import Notice, TooFast
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.entry import guard, links
from handlers.entry.strangers import Door
from handlers.ui import language
from handlers.ui.catalogue import _, speak
from handlers.ui.causes import why_it_is_refused
from handlers.ui.messenger import Content, Undeliverable
from storage.records import Seat
from storage.usage import Spent

log = logging.getLogger(__name__)


async def handle(app: App, entry_id: int, seat: Seat, update: Update, *, is_past_the_cap: bool = False) -> bool:
    """False if the handler raised, and the update should be set aside."""
    visit = _visit(app, entry_id, seat, update)
    visit.is_past_the_cap = is_past_the_cap
    try:
        with suppress(Undeliverable):
            async with nullcontext() if guard.admits(app, visit.seat) else app.state(Door).line:
                await _answer(visit)
    except Exception:
        log.exception("The handler of update %s raised", update.update_id)
        with suppress(Undeliverable):
            await visit.refuse(_("⚠️ Something went wrong on my side. Your drafts are safe; please try that again."))
        return False
    finally:
        visit.before_answering()  # no press is left spinning
    return True


async def tell_of_delay(app: App, seat: Seat, update: Update) -> None:
    """For when the store cannot take an update, so this must not use it."""
    visit = _visit(app, 0, seat, update)
    if guard.admits(app, visit.seat) and app.state(guard.Refusals).warnings.admits((seat.chat_id, "delay")):
        words = visit.text if isinstance(visit, MessageVisit) else ""
        speak(language.of_chat(visit.chat, language.of_person(words, None, visit.language)))
        with suppress(Undeliverable):
            await visit.refuse(_("⚠️ I cannot save anything just now. Nothing is lost: I will go on as soon as I can."))


async def tell_of_cap(app: App, seat: Seat, update: Update, cap: int) -> None:
    visit = _visit(app, 0, seat, update)
    if isinstance(visit, PressVisit) or guard.admits(app, visit.seat):
        await visit.choose_language()
        text = _("That is over the limit of {limit} messages and presses a minute. Wait a minute, then send it again.")
        with suppress(Undeliverable):
            if isinstance(visit, PressVisit):
                await visit.refuse(text.format(limit=cap))
            else:  # ahead of the answers that the flood has earned
                await app.messenger.send(visit.address, Content(text.format(limit=cap)))


def _visit(app: App, entry_id: int, seat: Seat, update: Update) -> MessageVisit | PressVisit:
    if update.callback_query:
        return PressVisit(app, entry_id, seat, update, update.callback_query)
    assert update.message
    return MessageVisit(app, entry_id, seat, update, update.message)


async def _answer(visit: MessageVisit | PressVisit) -> None:
    try:
        await (_take_message(visit) if isinstance(visit, MessageVisit) else _take_press(visit))
    except TooFast as notice:
        await _refuse_sparingly(visit, notice.text, "minute")
    except Spent as spent:
        if spent.scope == "budget":
            warn_of_budget(visit.app, spent.used, spent.limit)
        await _refuse_sparingly(visit, why_it_is_refused(spent), spent.scope)
    except Notice as notice:
        await visit.refuse(notice.text)


async def _take_message(visit: MessageVisit) -> None:
    name = visit.words.command
    command = routes.COMMANDS.get(name, routes.UNKNOWN_COMMAND) if name else routes.PLAIN_MESSAGE
    await visit.choose_language(visit.text if command.takes_a_request else "", is_spoken=bool(visit.message.voice))
    await links.claim(visit)
    remark = "" if guard.admits(visit.app, visit.seat) else await links.accept(visit)
    if await guard.lets_in(visit, remark):
        await guard.require(visit, command.who)
        await command.handler(visit)


async def _take_press(visit: PressVisit) -> None:
    await visit.choose_language()
    if await guard.lets_in(visit):
        button = routes.BUTTONS[visit.press.action]
        await guard.require(visit, button.who)
        await button.handler(visit)


async def _refuse_sparingly(visit: Visit, text: str, limit: str) -> None:
    """A flood of messages past a limit gets one refusal, not a flood of them."""
    if isinstance(visit, PressVisit) or visit.app.state(guard.Refusals).warnings.admits((visit.seat, limit)):
        await visit.refuse(text)
