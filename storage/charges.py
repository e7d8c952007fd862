"""What the models cost. A call is charged before it is made, and corrected after, so a kill loses no charge."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection, Queries, reads, records, writes
from storage.sql import add_if_new, every, matching, put
from storage.tables import charges
from storage.usage import UNPRICED, Spent, today

_DOLLARS = sa.func.coalesce(sa.func.sum(charges.c.dollars), 0)
_SPENT = sa.select(_DOLLARS).where(matching(charges, "day"))


@dataclass(frozen=True, kw_only=True)
class Charge:
    """One call to a model. It holds none of people's words, and outlives /forget."""

    id: str  # a render's is the render's own
    day: str
    person_id: int
    chat_id: int
    service: str
    purpose: str
    model: str
    tokens: int = 0
    dollars: float | None  # None if the price is unknown


@dataclass(frozen=True)
class Item:
    service: str
    model: str
    dollars: float
    unpriced: int  # calls


class Charges(Queries):
    @writes
    async def open(self, db: Connection, expected: Charge, budget: float | None = None) -> None:
        """Raises Spent if nothing is left of the budget."""
        if budget is not None and (spent := await _spent_today(db)) >= budget:
            raise Spent("budget", budget, spent)
        await add_if_new(db, charges, vars(expected))

    @writes
    async def reserve(self, db: Connection, expected: Charge, budget: float | None) -> None:
        await reserve(db, [expected], budget)

    @records
    async def close(self, db: Connection, charge: Charge) -> None:
        await put(db, charges, vars(charge))

    @reads
    async def spent_today(self, db: Connection) -> float:
        return await _spent_today(db)

    @reads
    async def for_render(self, db: Connection, render_id: int) -> float | None:
        dollars: float | None = await db.scalar(sa.select(charges.c.dollars).where(charges.c.id == str(render_id)))
        return dollars

    @reads
    async def by_model(self, db: Connection, since: str) -> list[Item]:
        kind = charges.c.service, charges.c.model
        query = sa.select(*kind, _DOLLARS.label("dollars"), UNPRICED.label("unpriced")).where(charges.c.day >= since)
        return await every(db, Item, query.group_by(*kind).order_by(*kind))


async def reserve(db: Connection, expected: list[Charge], budget: float | None) -> None:
    """Raises Spent if they do not all fit the budget. What is free always fits."""
    dollars = sum(charge.dollars or 0 for charge in expected)
    if budget is not None and dollars and round((spent := await _spent_today(db)) + dollars, 9) > budget:
        raise Spent("budget", budget, spent)
    await db.execute(charges.insert(), [vars(charge) for charge in expected])


async def correct(db: Connection, render_id: int, **figures: float) -> None:
    await db.execute(charges.update().where(charges.c.id == str(render_id)).values(figures))


async def _spent_today(db: Connection) -> float:
    return await db.scalar(_SPENT, {"day": today()}) or 0
