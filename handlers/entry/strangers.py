"""People and groups that are not let in. However many there are, they take nothing that others need."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from handlers.context import admins, people
from handlers.context.app import App
from handlers.context.visit import Visit
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, ngettext, speaking
from handlers.ui.live import LiveMessage
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import lines

NAMED_AN_HOUR = 5
HOUR = 3600
COUNT_SECONDS = 5  # before the count is sent, and between its edits
WAITING_REFUSALS = 2000


@dataclass
class _Count:
    """Of those who were not named. Each admin gets one message for the hour, which is edited as the count grows."""

    messages: dict[int, LiveMessage]
    strangers: set[int] = field(default_factory=set)
    began: float = field(default_factory=lambda: time.monotonic())
    is_due: bool = False


@dataclass
class Door:
    line: asyncio.Lock = field(default_factory=asyncio.Lock)  # so that one at a time uses the database
    waiting_refusals: int = 0
    count: _Count | None = None


def refuse(visit: Visit, text: str) -> None:
    door, messenger, address = visit.app.state(Door), visit.app.messenger, visit.address

    async def when_there_is_room() -> None:
        try:
            with suppress(Undeliverable):
                await messenger.send(address, Content(text), rank=Rank.SPARE)
        finally:
            door.waiting_refusals -= 1

    if door.waiting_refusals < WAITING_REFUSALS:
        door.waiting_refusals += 1
        visit.app.tasks.spawn(when_there_is_room())


async def knock(app: App, stranger: int, name: str, language: str | None = None) -> None:
    """Tells the admins of each stranger once: of the first few in an hour by name, and of the rest as a count."""

    def content(admin: int) -> Content:
        text = _("{name} (id {id}) would like to use the bot.")
        if stranger < 0:
            text = _("The group “{name}” (id {id}) would like to use the bot.")
        choices = [button(_("Allow"), Action.ALLOW, admin, stranger), button(_("Deny"), Action.DENY, admin, stranger)]
        return Content(text.format(name=name, id=stranger), keyboard(choices))

    facts, fact, now = app.store.facts, f"knock:{stranger}", int(time.time())
    if not app.admins or await facts.get(fact) is not None:
        return
    if await facts.count_from("knock:", str(now - HOUR)) >= NAMED_AN_HOUR:
        _count(app, stranger)
    elif await facts.establish(fact, str(now)):
        if language:
            await people.note_language(app, stranger, language)
        app.tasks.spawn(admins.tell(app, fact, content, Rank.SPARE))


def _count(app: App, stranger: int) -> None:
    door = app.state(Door)
    if not door.count or time.monotonic() > door.count.began + HOUR:
        door.count = _Count({admin: app.screen.message(Address(admin), None) for admin in sorted(app.admins)})
    door.count.strangers.add(stranger)
    if not door.count.is_due:
        door.count.is_due = True
        app.tasks.spawn(_show(app, door.count))


async def _show(app: App, count: _Count) -> None:
    await asyncio.sleep(COUNT_SECONDS)
    count.is_due, number = False, len(count.strangers)
    for admin, message in count.messages.items():
        with speaking(await people.language_of(app, admin)), suppress(Undeliverable):
            asking = ngettext("{count} more stranger has written.", "{count} more strangers have written.", number)
            advice = _("Each is told their id. To let one in, send /allow with that id.")
            content = Content(lines(asking.format(count=number), advice))
            await message.show(content, even_if_deleted=not message.message_id, rank=Rank.SPARE)
