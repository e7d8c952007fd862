"""The bot's admins, and what they are told without asking: each thing once."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from handlers.ui.catalogue import _, speaking
from handlers.ui.causes import why_it_failed
from handlers.ui.messenger import Address, Content, Messenger, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import dollars, lines
from providers.faults import Cause, Fault, Service, for_anyone
from storage.records import DEFAULT_MODEL, Seat
from storage.store import Store
from storage.usage import today
from studio.budget import WARNING_SHARE
from studio.concurrency import Tasks, Window
from studio.core import Owner
from studio.language import ENGLISH

_SETTING_AT_FAULT = {
    Cause.BAD_KEY: "{}_API_KEY",
    Cause.NO_BALANCE: "{}_API_KEY",
    Cause.NO_SUCH_MODEL: "{}_MODEL",
    Cause.DATA_POLICY: "{}_MODEL",
    Cause.NO_ROUTE: "{}_BASE_URL",
    Cause.NO_EDITS: "IMAGE_EDITS",
}


class Admins(Owner):
    def __init__(
        self,
        ids: Iterable[int],
        store: Store,
        messenger: Messenger,
        tasks: Tasks,
        as_set_for: Callable[[str, str], str],
    ) -> None:
        """`as_set_for` takes a model and a setting, and gives the name that the owner has set that by."""
        self.named = frozenset(ids)  # in ADMIN_IDS
        self.ids = set(self.named)
        self.changed = asyncio.Event()  # set when someone becomes an admin
        self.faults = Counter[str]()
        self._store, self._messenger, self._tasks, self._as_set_for = store, messenger, tasks, as_set_for
        self._sound_services = set[str]()
        self._mended = set[str]()  # troubles whose end is already recorded
        self._passed_on, self._repeats = Window(5, 3600), Window(1, 3600)

    def note_fault(self, fault: Fault, chat_id: int, model: str = DEFAULT_MODEL) -> None:
        """Tells of a fault that only an admin can mend, and not again until the service has worked.

        Of any other, it passes on the host's words that the chat was not shown, for five different faults an hour.
        """
        service, cause = fault.service, fault.cause
        self.faults[f"{service}_{cause}"] += 1
        if cause not in _SETTING_AT_FAULT:
            is_unheard = self.ids - {chat_id} and fault.detail != for_anyone(cause, fault.detail)
            if is_unheard and self._repeats.admits(fault.detail) and self._passed_on.admits(None):
                self._tasks.spawn(self._pass_on(fault, chat_id))
            return
        # The speech model is on the image host, which may simply not transcribe.
        setting = _SETTING_AT_FAULT[cause].format(service.upper())
        setting = {"SPEECH_API_KEY": "IMAGE_API_KEY", "SPEECH_BASE_URL": "SPEECH_MODEL"}.get(setting, setting)
        setting = self._as_set_for(model, setting)

        def words() -> str:
            advice = _("The setting is {setting}. To check it, run: inkbot doctor").format(setting=setting)
            return lines(why_it_failed(fault, is_for_an_admin=True), advice)

        self._sound_services.discard(which := _service_of(service, model))
        self._tasks.spawn(self._tell_once(f"fault:{which}:{cause}", words))

    def note_success(self, service: Service, model: str = DEFAULT_MODEL) -> None:
        if (which := _service_of(service, model)) not in self._sound_services:
            self._sound_services.add(which)
            self._tasks.spawn(self._store.facts.retract(*(f"fault:{which}:{cause}" for cause in _SETTING_AT_FAULT)))

    def note_disk(self, *, is_full: bool) -> None:
        def words() -> str:
            return _(
                "⚠️ The bot's disk is nearly full, so it takes no pictures. Free some space, or set KEEP_ORIGINALS_DAYS."
            )

        if is_full:
            self.note_trouble("disk", words)
        else:
            self.note_mended("disk")

    def note_low_budget(self, spent: float, budget: float) -> None:
        def words() -> str:
            text = _(
                "⚠️ {spent} of today's budget of {budget} is spent. "
                "What no longer fits is refused until 00:00 UTC. /usage shows who spent it, and DAILY_BUDGET sets it."
            )
            return text.format(spent=dollars(spent), budget=dollars(budget))

        self.note_trouble(f"budget:{today()}:{budget}", words)

    def note_unaffordable(self, spent: float, budget: float) -> None:
        def words() -> str:
            text = _(
                "⚠️ Something that was asked for did not fit today's budget of {budget}, of which {spent} is spent. "
                "/usage shows who spent it, and DAILY_BUDGET sets it."
            )
            return text.format(spent=dollars(spent), budget=dollars(budget))

        if spent >= round(budget * WARNING_SHARE, 9):
            self.note_low_budget(spent, budget)
        else:
            self.note_trouble(f"unaffordable:{today()}:{budget}", words)

    def note_trouble(self, trouble: str, words: Callable[[], str]) -> None:
        """Tells of it, and not again until `note_mended`."""
        self._mended.discard(trouble)
        self._tasks.spawn(self._tell_once(f"fault:{trouble}", words))

    def note_mended(self, trouble: str) -> None:
        if trouble not in self._mended:
            self._mended.add(trouble)
            self._tasks.spawn(self._store.facts.retract(f"fault:{trouble}"))

    async def tell(self, fact: str, content: Callable[[int], Content], rank: Rank) -> None:
        """Retracts the fact that they were told, if none could be."""
        if not await self._send(self.ids, content, rank):  # a bot cannot write to someone who has never opened its chat
            await self._store.facts.retract(fact)

    async def _pass_on(self, fault: Fault, chat_id: int) -> None:
        def content(_admin: int) -> Content:
            where = _("This happened to {who}.").format(who=called(self._store, chat_id))
            return Content(lines(why_it_failed(fault, is_for_an_admin=True), where))

        await self._send(self.ids - {chat_id}, content, Rank.SPARE)

    async def _send(self, admins: Iterable[int], content: Callable[[int], Content], rank: Rank) -> bool:
        was_heard = False
        for admin in sorted(admins):
            with speaking(await language_of(self._store, admin)), suppress(Undeliverable):
                await self._messenger.send(Address(admin), content(admin), rank=rank)
                was_heard = True
        return was_heard

    async def _tell_once(self, fact: str, words: Callable[[], str]) -> None:
        if self.ids and await self._store.facts.establish(fact):
            await self.tell(fact, lambda _admin: Content(words()), Rank.ANSWER)


def _service_of(service: Service, model: str) -> str:
    return service if model == DEFAULT_MODEL else f"{service}/{model}"


async def language_of(store: Store, chat_id: int) -> str:
    """For a message to a chat that is not the one speaking."""
    remembered = (await store.seats.get(Seat(chat_id, 0, chat_id))).language
    return store.chats.language_in(chat_id, remembered or ENGLISH)


async def note_language(store: Store, chat_id: int, spoken: str, *, is_there: bool = True) -> None:
    """For `language_of`. A request would leave its language behind anyway, but an admin or a stranger may make none."""
    seat = Seat(chat_id, 0, chat_id)
    known = (await store.seats.get(seat)).language
    if not known or (is_there and known != spoken):
        await store.seats.remember_language(seat, spoken)


def called(store: Store, person_or_group: int) -> str:
    """By name where it is known, and always with the id that /limit and /deny take."""
    known = (store.access.names.get(each) for each in store.chats.ids_of(person_or_group))
    if name := next(filter(None, known), None):
        return f"{name} ({person_or_group})"
    return (_("Group {id}") if person_or_group < 0 else _("Person {id}")).format(id=person_or_group)
