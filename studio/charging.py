"""Charges a call to the chat or speech model, and watches the day's budget. The ledger charges for pictures."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from providers.endpoint import Provider
from providers.faults import Fault
from providers.prices import Used
from storage.charges import Charge
from storage.records import Seat
from storage.usage import today
from studio.core import Studio

WARNING_SHARE = 0.8


@asynccontextmanager
async def charged(
    studio: Studio,
    seat: Seat,
    provider: Provider,
    purpose: str,
    used_so_far: Callable[[], Used],
    *,
    may_refuse: bool = True,
) -> AsyncIterator[None]:
    """Around the call. Raises Spent if nothing is left of the budget."""
    model, budget = provider.endpoint.model, studio.rules.daily_budget if may_refuse else None
    price, expected = studio.rules.prices[model], used_so_far()
    charge = Charge(
        id=secrets.token_hex(12),
        day=today(),
        person_id=seat.person_id,
        chat_id=seat.chat_id,
        service=provider.service,
        purpose=purpose,
        model=model,
        tokens=expected.tokens,
        dollars=price.of(expected),
    )
    if budget is None:
        studio.tasks.spawn(studio.store.charges.open(charge))  # with nothing to decide, the first words need not wait
    else:
        await studio.store.charges.open(charge, budget)
    was_turned_away = False
    try:
        yield
    except Fault as fault:
        was_turned_away = fault.cause.is_free and used_so_far() == expected
        raise
    finally:
        used = Used(dollars=0) if was_turned_away else used_so_far()
        studio.tasks.spawn(_close(studio, replace(charge, tokens=used.tokens, dollars=price.of(used))))


async def watch_budget(studio: Studio) -> None:
    budget = studio.rules.daily_budget
    if budget and (spent := await studio.store.charges.spent_today()) >= round(budget * WARNING_SHARE, 9):
        studio.owner.note_low_budget(spent, budget)


async def _close(studio: Studio, charge: Charge) -> None:
    await studio.store.charges.close(replace(charge, chat_id=studio.store.chats.present_id(charge.chat_id)))
    await watch_budget(studio)
