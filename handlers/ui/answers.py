"""Short answers to commands and presses. One that has to wait for room is stored, and holds up nothing."""

import asyncio
from contextlib import suppress

from markupsafe import Markup
from telegram import InlineKeyboardMarkup

from handlers.ui.messenger import Address, Content, Messenger, Undeliverable
from storage.inbox import OwedAnswer
from storage.records import Seat
from storage.store import Store
from studio.concurrency import Locks, Tasks, Window

WAITING_ANSWERS = 200  # for one person
SHARE_OF_A_GROUP = 8  # of its messages in a minute, for one member's answers
A_FEW = 3


class Answers:
    def __init__(self, messenger: Messenger, store: Store, tasks: Tasks) -> None:
        self._messenger, self._pacer, self._store, self._tasks = messenger, messenger.pacer, store, tasks
        self._lines = Locks()  # each person has one answer at a time before the pacer, so a group's members take turns
        self._waiting: dict[Seat, dict[asyncio.Task[None], OwedAnswer]] = {}
        self._shares = Window(SHARE_OF_A_GROUP, self._pacer.rates.group_window)

    async def resume(self) -> None:
        for owed in await self._store.answers.all():
            self._queue(owed)

    async def give(self, seat: Seat, address: Address, answer: Content) -> None:
        """A group has so few messages that an answer is left out while the same one is still waiting."""
        waiting = self._waiting.get(seat, {})
        is_free = not waiting and not self._lines.of(seat).locked() and not self._pacer.would_wait(seat.chat_id)
        if is_free and self._has_a_share(seat):
            async with self._lines.of(seat):
                await self._messenger.send(address, answer)
            return
        html, buttons = answer.html, answer.keyboard.to_dict() if answer.keyboard else None
        is_repeated = any((each.html, each.keyboard) == (html, buttons) for each in waiting.values())
        if len(waiting) < WAITING_ANSWERS and (seat.is_private or not is_repeated):
            owed = OwedAnswer(
                id=self._store.inbox.next_id(), **vars(seat), reply_to=address.reply_to, html=html, keyboard=buttons
            )
            await self._store.answers.add(owed)
            self._queue(owed)

    async def drop_backlog(self, seat: Seat) -> bool:
        """True if more than a few were waiting."""
        backlog = dict(list(self._waiting.get(seat, {}).items())[A_FEW:])
        for sending in backlog:
            sending.cancel()
        if backlog:
            await self._store.answers.drop(*(owed.id for owed in backlog.values()))
        return bool(backlog)

    def drop_chat(self, chat_id: int) -> None:
        """For one that is being erased, which deletes their rows."""
        for sending in [each for seat, waiting in self._waiting.items() if seat.chat_id == chat_id for each in waiting]:
            sending.cancel()

    def _queue(self, owed: OwedAnswer) -> None:
        sending = self._tasks.spawn(self._send_later(owed))
        sending.add_done_callback(lambda _task: self._forget(owed.seat, sending))
        self._waiting.setdefault(owed.seat, {})[sending] = owed

    async def _send_later(self, owed: OwedAnswer) -> None:
        seat, buttons = owed.seat, InlineKeyboardMarkup.de_json(owed.keyboard) if owed.keyboard else None
        async with self._lines.of(seat):
            while not self._has_a_share(seat):
                await asyncio.sleep(self._pacer.rates.chat_gap)
            with suppress(Undeliverable):
                address = Address(seat.chat_id, seat.topic_id, owed.reply_to)
                await self._messenger.send(address, Content(Markup(owed.html), buttons))
        await self._store.answers.drop(owed.id)

    def _has_a_share(self, seat: Seat) -> bool:
        return seat.is_private or self._shares.admits((seat.chat_id, seat.person_id))

    def _forget(self, seat: Seat, sending: asyncio.Task[None]) -> None:
        del self._waiting[seat][sending]
        if not self._waiting[seat]:
            del self._waiting[seat]
