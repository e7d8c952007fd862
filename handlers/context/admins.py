"""What the bot's admins are told without asking: each thing once."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from handlers.context.app import App
from handlers.context.people import language_of
from handlers.ui.catalogue import _, speaking
from handlers.ui.causes import why_it_failed
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import lines
from providers.faults import Cause, Service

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
