"""Charges a call to the chat or speech model, and watches the day's budget. The ledger charges for pictures."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from handlers.context import admins
from handlers.context.app import App
from handlers.ui.catalogue import _
from handlers.ui.text import dollars
from providers.endpoint import Provider
from providers.faults import Fault
from providers.prices import Used
from storage.records import Charge, Seat
from storage.usage import today

WARNING_SHARE = 0.8


@asynccontextmanager
async def charged(
    app: App, seat: Seat, provider: Provider, purpose: str, used_so_far: Callable[[], Used], *, may_refuse: bool = True
) -> AsyncIterator[None]:
    """Around the call. Raises Spent if nothing is left of the budget."""
    model, budget = provider.endpoint.model, app.rules.daily_budget if may_refuse else None
    price, expected = app.rules.prices[model], used_so_far()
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
        app.tasks.spawn(app.store.charges.open(charge))  # with nothing to decide, the first words need not wait
    else:
        await app.store.charges.open(charge, budget)
    was_turned_away = False
    try:
        yield
    except Fault as fault:
        was_turned_away = fault.cause.is_free and used_so_far() == expected
        raise
    finally:
        used = Used(dollars=0) if was_turned_away else used_so_far()
        app.tasks.spawn(_close(app, replace(charge, tokens=used.tokens, dollars=price.of(used))))


async def watch_budget(app: App) -> None:
    budget = app.rules.daily_budget
    if budget and (spent := await app.store.charges.spent_today()) >= round(budget * WARNING_SHARE, 9):
        warn_of_budget(app, spent, budget)


def warn_of_budget(app: App, spent: float, budget: float) -> None:
    """Tells the admins, once a day."""

    def words() -> str:
        text = _(
            "⚠️ {spent} of today's budget of {budget} is spent. "
            "What no longer fits is refused until 00:00 UTC. /usage shows who spent it, and DAILY_BUDGET sets it."
        )
        return text.format(spent=dollars(spent), budget=dollars(budget))

    admins.note_trouble(app, f"budget:{today()}:{budget}", words)


async def _close(app: App, charge: Charge) -> None:
    await app.store.charges.close(replace(charge, chat_id=app.store.chats.present_id(charge.chat_id)))
    await watch_budget(app)
