"""Every message and every press passes here before its handler. Strangers take nothing that others need."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field

from handlers.context.admins import language_of, note_language
from handlers.context.app import App
from handlers.context.rights import Barrier
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.features.access import links
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, ngettext, speaking
from handlers.ui.live import LiveMessage
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import lines
from storage.records import Seat
from studio.concurrency import Window

NAMED_AN_HOUR = 5
HOUR = 3600
COUNT_SECONDS = 5  # before the count is sent, and between its edits
WAITING_REFUSALS = 2000


@dataclass
class _Count:
    """Of strangers who were not named. Each admin gets one message for the hour, which is edited as it grows."""

    messages: dict[int, LiveMessage]
    strangers: set[int] = field(default_factory=set)
    began: float = field(default_factory=lambda: time.monotonic())
    is_due: bool = False


class Guard:
    def __init__(self, app: App) -> None:
        self._app, self._admits = app, app.permissions.admits
        self._strangers_line = asyncio.Lock()
        self._refusals, self._waiting_refusals = Window(1, HOUR), 0
        self._count: _Count | None = None

    def line_for(self, seat: Seat) -> AbstractAsyncContextManager[None]:
        """One stranger at a time uses the database."""
        return nullcontext() if self._admits(seat) else self._strangers_line

    async def lets_in(self, visit: Visit, *, outlasts_access: bool = False) -> bool:
        """The first admin's link and an invitation come first, since they let someone in."""
        remark = await links.open_link(visit) if isinstance(visit, MessageVisit) else ""
        if visit.seat.person_id in self._app.admins.ids:
            await note_language(visit.store, visit.seat.person_id, visit.habit, is_there=visit.seat.is_private)
        if not (barrier := self._app.permissions.rights_of(seat := visit.seat).barrier):
            self._note_names(visit)
            return True
        has_data = barrier is Barrier.NO_ACCESS and await visit.store.chats.has_data(seat.chat_id)
        if outlasts_access and (has_data or (seat.is_private and seat.person_id in visit.store.access.decisions)):
            return True
        advice = _("/forget still erases what I hold of this chat.") if has_data else ""
        await self.turn_away(visit, barrier, remark, advice)
        return False

    def _note_names(self, visit: Visit) -> None:
        """For /usage."""
        for whose, name in {visit.seat.chat_id: visit.chat_title, visit.seat.person_id: visit.name}.items():
            if name and visit.store.access.names.get(whose) != name:
                self._app.tasks.spawn(visit.store.access.note_name(whose, name))

    async def turn_away(self, visit: Visit, barrier: Barrier, remark: str, advice: str = "") -> None:
        """Tells a stranger why, after the remark, and tells the admins of the stranger."""
        seat, decisions = visit.seat, visit.store.access.decisions
        is_personal = seat.is_private or barrier is not Barrier.NO_ACCESS
        stranger = seat.person_id if is_personal else seat.chat_id
        if barrier is Barrier.SHUT_OUT:
            refusal = _("This group's admins have shut you out of the bot here.")
        elif is_personal:
            refusal = _("This bot is private, and you do not have access. Your id is {id}; the admin can let you in.")
        else:
            refusal = _(
                "This bot is private, and this group does not have access. Its id is {id}; the admin can let it in."
            )
        if stranger not in decisions and barrier is Barrier.NO_ACCESS:
            await self._tell_the_admins(stranger, visit.name if is_personal else visit.chat_title or "", visit.habit)
        if isinstance(visit, PressVisit):
            await visit.refuse(refusal.format(id=stranger))
        elif self._refusals.admits((seat.chat_id, stranger, remark)) and self._waiting_refusals < WAITING_REFUSALS:
            self._waiting_refusals += 1
            self._app.tasks.spawn(
                self._refuse_when_there_is_room(visit.address, lines(remark, refusal.format(id=stranger), advice))
            )

    async def _refuse_when_there_is_room(self, address: Address, text: str) -> None:
        try:
            with suppress(Undeliverable):
                await self._app.messenger.send(address, Content(text), rank=Rank.SPARE)
        finally:
            self._waiting_refusals -= 1

    async def _tell_the_admins(self, stranger: int, name: str, language: str) -> None:
        """Of each stranger once: of the first few in an hour by name, and of the rest as a count."""

        def content(admin: int) -> Content:
            text = _("{name} (id {id}) would like to use the bot.")
            if stranger < 0:
                text = _("The group “{name}” (id {id}) would like to use the bot.")
            answers = {_("Allow"): Action.ALLOW, _("Deny"): Action.DENY}
            choices = [button(label, action, admin, stranger) for label, action in answers.items()]
            return Content(text.format(name=name, id=stranger), keyboard(choices))

        app, facts, fact, now = self._app, self._app.store.facts, f"knock:{stranger}", int(time.time())
        if not app.admins.ids or await facts.get(fact) is not None:
            return
        if await facts.count_from("knock:", str(now - HOUR)) >= NAMED_AN_HOUR:
            self._add_to_the_count(stranger)
        elif await facts.establish(fact, str(now)):
            await note_language(app.store, stranger, language)
            app.tasks.spawn(app.admins.tell(fact, content, Rank.SPARE))

    def _add_to_the_count(self, stranger: int) -> None:
        app = self._app
        if not self._count or time.monotonic() > self._count.began + HOUR:
            self._count = _Count({admin: app.screen.message(Address(admin), None) for admin in sorted(app.admins.ids)})
        self._count.strangers.add(stranger)
        if not self._count.is_due:
            self._count.is_due = True
            app.tasks.spawn(self._show(self._count))

    async def _show(self, count: _Count) -> None:
        await asyncio.sleep(COUNT_SECONDS)
        count.is_due, number = False, len(count.strangers)
        for admin, message in count.messages.items():
            with speaking(await language_of(self._app.store, admin)), suppress(Undeliverable):
                asking = ngettext("{count} more stranger has written.", "{count} more strangers have written.", number)
                advice = _("Each is told their id. To let one in, send /allow with that id.")
                content = Content(lines(asking.format(count=number), advice))
                await message.show(content, even_if_deleted=not message.message_id, rank=Rank.SPARE)
