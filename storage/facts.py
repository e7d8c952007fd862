"""Small facts that are set once: who the first admin is, and what the admins have been told."""

import sqlalchemy as sa

from storage.database import Connection, Shelf, reads, writes
from storage.sql import add_if_new
from storage.tables import facts


class Facts(Shelf):
    @reads
    async def get(self, db: Connection, name: str) -> str | None:
        value: str | None = await db.scalar(sa.select(facts.c.value).where(facts.c.name == name))
        return value

    @writes
    async def establish(self, db: Connection, name: str, value: str = "") -> bool:
        """True for the first caller only."""
        return await add_if_new(db, facts, {"name": name, "value": value})

    @writes
    async def retract(self, db: Connection, *names: str) -> None:
        await db.execute(facts.delete().where(facts.c.name.in_(names)))
