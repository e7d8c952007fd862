"""Short answers to commands and presses. One that has to wait for room holds up none of the person's messages."""

import asyncio
from contextlib import suppress

from handlers.ui.messenger import Address, Content, Messenger, Undeliverable
from storage.records import Seat
from studio.concurrency import Locks, Tasks, Window

WAITING_ANSWERS = 200  # for one person
SHARE_OF_A_GROUP = 8  # of its messages in a minute, for one member's answers
A_FEW = 3


class Answers:
    def __init__(self, messenger: Messenger, tasks: Tasks) -> None:
        self._messenger, self._pacer, self._tasks = messenger, messenger.pacer, tasks
        self._lines = Locks()  # each person has one answer at a time before the pacer, so a group's members take turns
        self._waiting: dict[Seat, dict[asyncio.Task[None], Content]] = {}
        self._shares = Window(SHARE_OF_A_GROUP, self._pacer.rates.group_window)

    async def give(self, seat: Seat, address: Address, answer: Content) -> None:
        """A group has so few messages that an answer is left out while the same one is still waiting."""
        waiting = self._waiting.get(seat, {})
        is_free = not waiting and not self._lines.of(seat).locked() and not self._pacer.would_wait(seat.chat_id)
        if is_free and self._has_a_share(seat):
            async with self._lines.of(seat):
                await self._messenger.send(address, answer)
        elif len(waiting) < WAITING_ANSWERS and (seat.is_private or answer not in waiting.values()):
            sending = self._tasks.spawn(self._send_later(seat, address, answer))
            sending.add_done_callback(lambda _task: self._forget(seat, sending))
            self._waiting.setdefault(seat, {})[sending] = answer

    def drop_backlog(self, seat: Seat) -> bool:
        """True if more than a few were waiting."""
        backlog = list(self._waiting.get(seat, {}))[A_FEW:]
        for sending in backlog:
            sending.cancel()
        return bool(backlog)

    async def _send_later(self, seat: Seat, address: Address, answer: Content) -> None:
        async with self._lines.of(seat):
            while not self._has_a_share(seat):
                await asyncio.sleep(self._pacer.rates.chat_gap)
            with suppress(Undeliverable):
                await self._messenger.send(address, answer)

    def _has_a_share(self, seat: Seat) -> bool:
        return seat.is_private or self._shares.admits((seat.chat_id, seat.person_id))

    def _forget(self, seat: Seat, sending: asyncio.Task[None]) -> None:
        del self._waiting[seat][sending]
        if not self._waiting[seat]:
            del self._waiting[seat]
