"""Who was let in or out from a chat, and small facts that are set once."""

import sqlalchemy as sa

from storage.database import Connection, Database, Shelf, reads, writes
from storage.sql import add_if_new, put
from storage.tables import access, facts


class Access(Shelf):
    """Held in memory too, because the guard asks on every update."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.decisions: dict[int, bool] = {}

    @reads
    async def load(self, db: Connection) -> None:
        self.decisions = {row.id: row.allowed for row in await db.execute(access.select())}

    async def decide(self, person_or_group: int, *, allowed: bool) -> None:
        await self.database.write(lambda db: put(db, access, {"id": person_or_group, "allowed": allowed}))
        self.decisions[person_or_group] = allowed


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
