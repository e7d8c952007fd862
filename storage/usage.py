"""What each person has used in each chat, by UTC day, and what it cost.

A call to a model is charged before it is made, and corrected after, so a kill loses no charge.
"""

import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Self, get_args

import sqlalchemy as sa

from storage.database import Connection, Queries, notes, reads, writes
from storage.records import Seat
from storage.sql import add_if_new, every, matching, put
from storage.tables import charges, usage

COUNTS = ("pictures", "requests", "refusals")
Scope = Literal["member", "person", "chat", "total"]  # a member is a person in one chat
Quota = dict[Scope, int]

_UNPRICED = sa.func.count() - sa.func.count(charges.c.dollars)
_DOLLARS = sa.func.coalesce(sa.func.sum(charges.c.dollars), 0)
_PICTURES = sa.func.sum(usage.c.pictures)
_PICTURES_BY_SCOPE = sa.select(
    _PICTURES.filter(matching(usage, "person_id", "chat_id")),
    _PICTURES.filter(matching(usage, "person_id")),
    _PICTURES.filter(matching(usage, "chat_id")),
    _PICTURES,
).where(matching(usage, "day"))
_SPENT = sa.select(_DOLLARS).where(matching(charges, "day"))
_REQUESTS = sa.func.sum(usage.c.requests)
_REQUESTS_MADE = sa.select(_REQUESTS.filter(matching(usage, "person_id")), _REQUESTS).where(matching(usage, "day"))


class RequestLimits(NamedTuple):
    person: int
    total: int


class Spent(Exception):
    """A daily limit is reached. Raised inside a transaction, which it undoes."""

    def __init__(
        self, scope: Scope | Literal["requests", "all_requests", "budget"], limit: float, used: float = 0
    ) -> None:
        self.scope, self.limit, self.used = scope, limit, used


@dataclass(frozen=True)
class Tally:
    id: int
    pictures: int = 0
    requests: int = 0
    chat_tokens: int = 0
    image_tokens: int = 0
    dollars: float = 0
    unpriced: int = 0  # calls whose price is unknown


def today() -> str:
    return datetime.now(UTC).date().isoformat()


async def count(db: Connection, day: str, seat: Seat, **amounts: int) -> None:
    key = {"day": day, "person_id": seat.person_id, "chat_id": seat.chat_id}
    await put(db, usage, key | dict.fromkeys(COUNTS, 0) | amounts, add=True)


async def count_request(db: Connection, seat: Seat, limits: RequestLimits | None) -> None:
    own, total = (await db.execute(_REQUESTS_MADE, {"day": today(), "person_id": seat.person_id})).one()
    if limits and (own or 0) >= limits.person:
        raise Spent("requests", limits.person)
    if limits and (total or 0) >= limits.total:
        raise Spent("all_requests", limits.total)
    await count(db, today(), seat, requests=1)


async def count_refusal(db: Connection, seat: Seat) -> int:
    """Gives how many the person has had today, in all chats."""
    await count(db, today(), seat, refusals=1)
    theirs = (usage.c.day == today()) & (usage.c.person_id == seat.person_id)
    return await db.scalar(sa.select(sa.func.sum(usage.c.refusals)).where(theirs)) or 0


async def pictures_today(db: Connection, seat: Seat) -> Quota:
    asked = {"person_id": seat.person_id, "chat_id": seat.chat_id, "day": today()}
    used = (await db.execute(_PICTURES_BY_SCOPE, asked)).one()
    return {scope: int(each or 0) for scope, each in zip(get_args(Scope), used, strict=True)}


class Usage(Queries):
    @reads
    async def pictures_today(self, db: Connection, seat: Seat) -> Quota:
        return await pictures_today(db, seat)

    @reads
    async def people_who_bought(self, db: Connection, at_least: int) -> set[int]:
        """That many pictures today."""
        people = sa.select(usage.c.person_id).where(usage.c.day == today()).group_by(usage.c.person_id)
        return set(await db.scalars(people.having(sa.func.sum(usage.c.pictures) >= at_least)))

    @reads
    async def tallies(self, db: Connection, by: Literal["person_id", "chat_id"], since: str) -> list[Tally]:
        """The heaviest users first."""

        def total(column: sa.Column[int], *which: sa.ColumnElement[bool]) -> sa.Cast[int]:
            return sa.cast(sa.func.sum(column).filter(*which), sa.BigInteger)

        is_image = charges.c.service == "image"
        counted = {name: total(usage.c[name]) for name in ("pictures", "requests")}
        charged = {
            "chat_tokens": total(charges.c.tokens, ~is_image),
            "image_tokens": total(charges.c.tokens, is_image),
            "dollars": sa.func.sum(charges.c.dollars),
            "unpriced": _UNPRICED,
        }
        sums = defaultdict[int, Counter[str]](Counter)
        for table, columns in ((usage, counted), (charges, charged)):
            query = sa.select(table.c[by], *columns.values()).where(table.c.day >= since).group_by(table.c[by])
            for key, *amounts in await db.execute(query):
                sums[key].update({name: amount or 0 for name, amount in zip(columns, amounts, strict=True)})
        found = [Tally(key, **amounts) for key, amounts in sums.items()]
        return sorted(found, key=lambda tally: (tally.dollars, tally.pictures, tally.requests), reverse=True)


@dataclass(frozen=True)
class Charge:
    """One call to a model. It holds none of people's words, and outlives /forget."""

    id: str  # a render's is the render's own
    day: str
    person_id: int
    chat_id: int
    service: str
    purpose: str
    model: str
    dollars: float | None  # None if the price is unknown
    tokens: int = 0

    @classmethod
    def of(cls, seat: Seat, service: str, purpose: str, model: str, dollars: float | None, tokens: int = 0) -> Self:
        return cls(
            secrets.token_hex(12), today(), seat.person_id, seat.chat_id, service, purpose, model, dollars, tokens
        )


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
        if budget is not None and (spent := await spent_today(db)) >= budget:
            raise Spent("budget", budget, spent)
        await add_if_new(db, charges, vars(expected))

    @writes
    async def reserve(self, db: Connection, expected: Charge, budget: float | None) -> None:
        await reserve_dollars(db, [expected], budget)

    @notes
    async def close(self, db: Connection, charge: Charge) -> None:
        await put(db, charges, vars(charge))

    @reads
    async def spent_today(self, db: Connection) -> float:
        return await spent_today(db)

    @reads
    async def for_render(self, db: Connection, render_id: int) -> float | None:
        return await charged_for(db, render_id)

    @reads
    async def by_model(self, db: Connection, since: str) -> list[Item]:
        kind = charges.c.service, charges.c.model
        query = sa.select(*kind, _DOLLARS.label("dollars"), _UNPRICED.label("unpriced")).where(charges.c.day >= since)
        return await every(db, Item, query.group_by(*kind).order_by(*kind))


async def reserve_dollars(db: Connection, expected: list[Charge], budget: float | None) -> None:
    """Raises Spent if they do not all fit the budget. What is free always fits."""
    dollars = sum(charge.dollars or 0 for charge in expected)
    if budget is not None and dollars and round((spent := await spent_today(db)) + dollars, 9) > budget:
        raise Spent("budget", budget, spent)
    await db.execute(charges.insert(), [vars(charge) for charge in expected])


async def charged_for(db: Connection, render_id: int) -> float | None:
    dollars: float | None = await db.scalar(sa.select(charges.c.dollars).where(charges.c.id == str(render_id)))
    return dollars


async def correct_charge(db: Connection, render_id: int, **figures: object) -> None:
    await db.execute(charges.update().where(charges.c.id == str(render_id)).values(figures))


async def spent_today(db: Connection, but: sa.Select[Any] | None = None) -> float:
    """`but` selects the ids of charges to leave out."""
    return await db.scalar(_SPENT if but is None else _SPENT.where(charges.c.id.not_in(but)), {"day": today()}) or 0
