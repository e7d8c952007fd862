"""What each person has used in each chat, by UTC day."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sa

from storage.database import Connection, Queries, reads
from storage.records import Seat
from storage.sql import matching, put
from storage.tables import charges, usage

COUNTS = ("pictures", "requests")
Scope = Literal["person", "chat", "total"]
Quota = dict[Scope, int]

UNPRICED = sa.func.count() - sa.func.count(charges.c.dollars)
_REQUESTS_MADE = sa.select(sa.func.sum(usage.c.requests)).where(matching(usage, "day", "person_id"))


class Spent(Exception):
    """A daily limit is reached. Raised inside a transaction, which it undoes."""

    def __init__(self, scope: Scope | Literal["requests", "budget"], limit: float, used: float = 0) -> None:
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


async def count_request(db: Connection, seat: Seat, daily_limit: int | None) -> None:
    made = await db.scalar(_REQUESTS_MADE, {"day": today(), "person_id": seat.person_id}) or 0
    if daily_limit is not None and made >= daily_limit:
        raise Spent("requests", daily_limit)
    await count(db, today(), seat, requests=1)


async def pictures_today(db: Connection, seat: Seat) -> Quota:
    pictures = sa.func.sum(usage.c.pictures)
    sums = pictures.filter(usage.c.person_id == seat.person_id), pictures.filter(usage.c.chat_id == seat.chat_id)
    person, chat, total = (await db.execute(sa.select(*sums, pictures).where(usage.c.day == today()))).one()
    return {"person": int(person or 0), "chat": int(chat or 0), "total": int(total or 0)}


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
        counted = {name: total(usage.c[name]) for name in COUNTS}
        charged = {
            "chat_tokens": total(charges.c.tokens, ~is_image),
            "image_tokens": total(charges.c.tokens, is_image),
            "dollars": sa.func.sum(charges.c.dollars),
            "unpriced": UNPRICED,
        }
        sums = defaultdict[int, Counter[str]](Counter)
        for table, columns in ((usage, counted), (charges, charged)):
            query = sa.select(table.c[by], *columns.values()).where(table.c.day >= since).group_by(table.c[by])
            for key, *amounts in await db.execute(query):
                sums[key].update({name: amount or 0 for name, amount in zip(columns, amounts, strict=True)})
        found = [Tally(key, **amounts) for key, amounts in sums.items()]
        return sorted(found, key=lambda tally: (tally.dollars, tally.pictures, tally.requests), reverse=True)
