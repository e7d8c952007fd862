"""The day's budget, as calls to the chat and speech models meet it. The ledger holds pictures to it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from providers.endpoint import Provider
from providers.faults import Fault
from providers.prices import Prices, Used
from storage.records import Seat
from storage.store import Store
from storage.usage import Charge
from studio.concurrency import Tasks

WARNING_SHARE = 0.8
FRESH_SECONDS = 1


class Budget:
    def __init__(
        self, store: Store, prices: Prices, dollars: float | None, on_low: Callable[[float, float], None], tasks: Tasks
    ) -> None:
        self._store, self._prices, self._dollars, self._on_low, self._tasks = store, prices, dollars, on_low, tasks
        # A crowd shares one reading of the day's sum, to which each call adds its own.
        self._reading, self._spent, self._is_fresh_until = asyncio.Lock(), 0.0, 0.0

    @asynccontextmanager
    async def charged(
        self, seat: Seat, provider: Provider, purpose: str, used_so_far: Callable[[], Used], *, may_refuse: bool = True
    ) -> AsyncIterator[None]:
        """Around a call. May raise Spent."""
        price, expected = self._prices[model := provider.endpoint.model], used_so_far()
        charge = Charge.of(seat, provider.service, purpose, model, price.of(expected), expected.tokens)
        if may_refuse and await self._is_low():
            await self._store.charges.open(charge, self._dollars)
        else:
            self._tasks.spawn(self._store.charges.open(charge))  # with nothing to decide, the first words need not wait
        self._spent += charge.dollars or 0
        was_turned_away = False
        try:
            yield
        except Fault as fault:
            was_turned_away = fault.cause.is_free and used_so_far() == expected
            raise
        finally:
            used = Used(dollars=0) if was_turned_away else used_so_far()
            self._spent += (price.of(used) or 0) - (charge.dollars or 0)
            self._tasks.spawn(self._correct(replace(charge, tokens=used.tokens, dollars=price.of(used))))

    def note_change(self) -> None:
        """For when the ledger has charged for a picture."""
        self._is_fresh_until = 0
        self._tasks.spawn(self._watch())

    async def _correct(self, charge: Charge) -> None:
        await self._store.charges.close(replace(charge, chat_id=self._store.chats.present_id(charge.chat_id)))
        await self._watch()

    async def _watch(self) -> None:
        if self._dollars and await self._is_low():
            self._on_low(self._spent, self._dollars)

    async def _is_low(self) -> bool:
        if self._dollars is None:
            return False
        async with self._reading:
            if time.monotonic() > self._is_fresh_until:
                self._is_fresh_until = time.monotonic() + FRESH_SECONDS
                self._spent = await self._store.charges.spent_today()
        return round(self._spent, 9) >= round(self._dollars * WARNING_SHARE, 9)
