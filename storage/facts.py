"""Small facts, such as who the first admin is, and what the admins have been told."""

import time

import sqlalchemy as sa

from storage.database import Connection, Queries, reads, writes
from storage.records import IDS_PER_SECOND, IDS_PER_UPDATE
from storage.sql import add_if_new, matching, put
from storage.tables import facts

HOLDER = "holder"  # the last process that opened the store
LAST_ID = "last_id"
BACKUP = "backup"  # in a backup, its highest id
BUDGET = "budget"  # the bot's, for its remote painters. It is JSON
HINTED = "hinted:{chat}:{person}"  # that member has been told how to ask for a change
PAUSE = "pause:{queue}"  # the time until which that model's host has asked to be sent nothing

_VALUE = sa.select(facts.c.value).where(matching(facts, "name"))


async def fact(db: Connection, name: str) -> str | None:
    value: str | None = await db.scalar(_VALUE, {"name": name})
    return value


class Facts(Queries):
    @reads
    async def get(self, db: Connection, name: str) -> str | None:
        return await fact(db, name)

    @writes
    async def establish(self, db: Connection, name: str, value: str = "") -> bool:
        """True for the first caller only."""
        return await add_if_new(db, facts, {"name": name, "value": value})

    async def claim(self, name: str, update_id: int) -> bool:
        """True for the first update only, also when a restart handles it again."""
        return await self.establish(name, str(update_id)) or await self.get(name) == str(update_id)

    @writes
    async def set(self, db: Connection, name: str, value: str) -> None:
        await put(db, facts, {"name": name, "value": value})

    @writes
    async def next_id(self, db: Connection) -> int:
        """Like `Inbox.next_id`, for processes that share a store."""
        await add_if_new(db, facts, {"name": LAST_ID, "value": "0"})  # a write first, which locks the others out
        last_id = int(await fact(db, LAST_ID) or 0)
        new_id = max(last_id + IDS_PER_UPDATE, int(time.time() * IDS_PER_SECOND))
        await put(db, facts, {"name": LAST_ID, "value": str(new_id)})
        return new_id

    @reads
    async def count_from(self, db: Connection, prefix: str, least_value: str) -> int:
        recent = facts.c.name.startswith(prefix) & (facts.c.value >= least_value)
        return await db.scalar(sa.select(sa.func.count()).where(recent)) or 0

    @writes
    async def retract(self, db: Connection, *names: str) -> None:
        await db.execute(facts.delete().where(facts.c.name.in_(names)))
