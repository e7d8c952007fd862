"""Takes one update through the guard to its handler. The one place where a handler's errors become words."""

import logging
from contextlib import nullcontext, suppress

from telegram import Update

from handlers import routes
from handlers.context.app import App
from handlers.context.notice import Notice, TooFast, refusals_as_notices
from handlers.context.reading import is_now_a_member
from handlers.context.roles import require
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.entry import greetings
from handlers.entry.guard import Guard
from handlers.entry.taps import Taps
from handlers.ui.buttons import Press
from handlers.ui.catalogue import _, speak
from handlers.ui.causes import why_it_is_spent
from handlers.ui.messenger import Content, Undeliverable
from storage.records import Seat
from storage.usage import Spent
from studio import language
from studio.concurrency import Window

log = logging.getLogger(__name__)


def waits_in_its_lane(update: Update) -> bool:
    """A press waits for nothing, unless it takes up what its person has just said."""
    if not update.callback_query:
        return True
    press = Press.parse(update.callback_query.data or "")
    return bool(press and routes.BUTTONS[press.action].takes_up_wishes)


class Dispatcher:
    def __init__(self, app: App, guard: Guard) -> None:
        self._app, self._guard, self._taps = app, guard, Taps(app)
        self._warnings = Window(1, 20)  # they are rationed, or anyone could use up a group's messages with them

    async def handle(self, entry_id: int, seat: Seat, update: Update, *, is_past_the_cap: bool = False) -> bool:
        """False if the handler raised, and the update should be set aside."""
        visit = self._visit(entry_id, seat, update)
        visit.is_past_the_cap = is_past_the_cap
        try:
            with suppress(Undeliverable):
                async with self._guard.line_for(visit.seat):
                    if (is_added := is_now_a_member(update, self._app.messenger.bot.id)) is None:
                        await self._answer(visit)
                    else:
                        await greetings.come_or_go(visit, self._guard, is_added=is_added)
        except Exception:
            log.exception("The handler of update %s raised", update.update_id)
            with suppress(Undeliverable):
                await visit.refuse(_("⚠️ Something went wrong on my side. Your drafts are safe; please try that again."))
            return False
        finally:
            visit.before_answering()  # no press is left spinning
        return True

    async def tell_of_delay(self, seat: Seat, update: Update) -> None:
        """For when the store cannot take an update, so this must not use it."""
        visit = self._visit(0, seat, update)
        if self._app.permissions.admits(visit.seat) and self._warnings.admits((seat.chat_id, "delay")):
            words = visit.text if isinstance(visit, MessageVisit) else ""
            speak(visit.chat.language or language.of_person(words, None, visit.language))
            with suppress(Undeliverable):
                await visit.refuse(
                    _("⚠️ I cannot save anything just now. Nothing is lost: I will go on as soon as I can.")
                )

    async def tell_of_cap(self, seat: Seat, update: Update, cap: int) -> None:
        visit = self._visit(0, seat, update)
        if isinstance(visit, PressVisit) or self._app.permissions.admits(visit.seat):
            await visit.choose_language()
            text = _(
                "That is over the limit of {limit} messages and presses a minute. Wait a minute, then send it again."
            )
            with suppress(Undeliverable):
                if isinstance(visit, PressVisit):
                    await visit.refuse(text.format(limit=cap))
                else:  # ahead of the answers that the flood has earned
                    await self._app.messenger.send(visit.address, Content(text.format(limit=cap)))

    def _visit(self, entry_id: int, seat: Seat, update: Update) -> Visit:
        if update.callback_query:
            return PressVisit(self._app, entry_id, seat, update, update.callback_query)
        message = update.message or update.edited_message
        if message and not message.new_chat_members:
            return MessageVisit(self._app, entry_id, seat, update, message)
        return Visit(self._app, entry_id, seat, update, None)

    async def _answer(self, visit: Visit) -> None:
        try:
            with refusals_as_notices():
                if isinstance(visit, MessageVisit):
                    await self._take_message(visit)
                elif isinstance(visit, PressVisit):
                    await self._take_press(visit)
        except TooFast as notice:
            await self._refuse_sparingly(visit, notice.text, "minute")
        except Spent as spent:
            text = why_it_is_spent(spent)
            if spent.scope == "budget":
                self._app.admins.note_unaffordable(spent.used, spent.limit)
                text += f"\n{await self._app.pictures_left(visit.seat)}"  # fewer may still fit
            await self._refuse_sparingly(visit, text, spent.scope)
        except Notice as notice:
            await visit.refuse(notice.text)

    async def _take_message(self, visit: MessageVisit) -> None:
        name = visit.words.command
        command = routes.COMMANDS.get(name, routes.UNKNOWN_COMMAND) if name else routes.PLAIN_MESSAGE
        command = routes.EDITED_MESSAGE if visit.is_an_edit else command
        await visit.choose_language(visit.text if command.takes_a_request else "", is_spoken=bool(visit.message.voice))
        if await self._guard.lets_in(visit, outlasts_access=command.outlasts_access):
            await require(visit, command.who)
            await command.handler(visit)

    async def _take_press(self, visit: PressVisit) -> None:
        await visit.choose_language()
        outlasts_access = bool(visit.action and routes.BUTTONS[visit.action].outlasts_access)
        if await self._guard.lets_in(visit, outlasts_access=outlasts_access):
            button = routes.BUTTONS[visit.press.action]
            await require(visit, button.who)
            with self._taps.as_one(visit, sends=button.sends) if button.waits_out_a_double_tap else nullcontext():
                await button.handler(visit)

    async def _refuse_sparingly(self, visit: Visit, text: str, limit: str) -> None:
        """A flood of messages past a limit gets one refusal, not a flood of them."""
        if isinstance(visit, PressVisit) or self._warnings.admits((visit.seat, limit)):
            await visit.refuse(text)
