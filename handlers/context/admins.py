"""What the bot's admins are told without asking: each thing once."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from handlers.context.app import App
from handlers.ui import language
from handlers.ui.catalogue import _, speaking
from handlers.ui.causes import why_it_failed
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import lines
from providers.faults import Cause, Service
from storage.records import Seat

_SETTING_AT_FAULT = {
    Cause.BAD_KEY: "{}_API_KEY",
    Cause.NO_BALANCE: "{}_API_KEY",
    Cause.NO_SUCH_MODEL: "{}_MODEL",
    Cause.NO_ROUTE: "{}_BASE_URL",
    Cause.NO_EDITS: "IMAGE_EDITS",
}


class Roster:
    def __init__(self) -> None:
        self.changed = asyncio.Event()  # set when someone becomes an admin


class Health:
    def __init__(self) -> None:
        self.sound_services = set[Service]()
        self.faults = Counter[str]()
        self.mended = set[str]()  # troubles whose end is already recorded


def note_fault(app: App, service: Service, cause: Cause) -> None:
    """Tells of a fault that only an admin can mend, and not again until the service has worked."""
    app.state(Health).faults[f"{service}_{cause}"] += 1
    if cause not in _SETTING_AT_FAULT:
        return
    # The speech model is on the image host, which may simply not transcribe.
    setting = _SETTING_AT_FAULT[cause].format(service.upper())
    setting = {"SPEECH_API_KEY": "IMAGE_API_KEY", "SPEECH_BASE_URL": "SPEECH_MODEL"}.get(setting, setting)
    setting = app.rules.settings_instead.get(setting, setting)

    def content(_admin: int) -> Content:
        advice = _("The setting is {setting}. To check it, run: inkbot doctor").format(setting=setting)
        return Content(lines(why_it_failed(service, cause), advice))

    app.state(Health).sound_services.discard(service)
    app.tasks.spawn(_tell_once(app, f"fault:{service}:{cause}", content))


def note_success(app: App, service: Service) -> None:
    if service not in app.state(Health).sound_services:
        app.state(Health).sound_services.add(service)
        app.tasks.spawn(app.store.facts.retract(*(f"fault:{service}:{cause}" for cause in _SETTING_AT_FAULT)))


def note_trouble(app: App, trouble: str, words: Callable[[], str]) -> None:
    """Tells of it, and not again until `note_mended`."""
    app.state(Health).mended.discard(trouble)
    app.tasks.spawn(_tell_once(app, f"fault:{trouble}", lambda _admin: Content(words())))


def note_mended(app: App, trouble: str) -> None:
    if trouble not in app.state(Health).mended:
        app.state(Health).mended.add(trouble)
        app.tasks.spawn(app.store.facts.retract(f"fault:{trouble}"))


def called(app: App, person_or_group: int) -> str:
    """By name where it is known, and always with the id that /limit and /deny take."""
    known = (app.store.access.names.get(each) for each in app.store.chats.ids_of(person_or_group))
    if name := next(filter(None, known), None):
        return f"{name} ({person_or_group})"
    return (_("Group {id}") if person_or_group < 0 else _("Person {id}")).format(id=person_or_group)


async def language_of(app: App, chat_id: int) -> str:
    """For a message to a chat that is not the one speaking."""
    remembered = (await app.store.seats.standing(Seat(chat_id, 0, chat_id))).language
    return language.of_chat(app.store.chats[chat_id], remembered)


async def note_language(app: App, chat_id: int, spoken: str, *, is_there: bool = True) -> None:
    """For `language_of`. A request would leave its language behind anyway, but an admin or a stranger may make none."""
    seat = Seat(chat_id, 0, chat_id)
    known = (await app.store.seats.standing(seat)).language
    if not known or (is_there and known != spoken):
        await app.store.seats.remember_language(seat, spoken)


async def _tell_once(app: App, fact: str, content: Callable[[int], Content]) -> None:
    if app.admins and await app.store.facts.establish(fact):
        await tell(app, fact, content, Rank.ANSWER)


async def tell(app: App, fact: str, content: Callable[[int], Content], rank: Rank) -> None:
    """Retracts the fact that they were told, if none could be."""
    was_heard = False
    for admin in sorted(app.admins):
        with speaking(await language_of(app, admin)), suppress(Undeliverable):
            await app.messenger.send(Address(admin), content(admin), rank=rank)
            was_heard = True
    if not was_heard:  # a bot cannot write to someone who has never opened its chat
        await app.store.facts.retract(fact)
