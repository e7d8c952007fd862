"""Who was let in or out from a chat."""

from storage.database import Connection, Database, Shelf, reads
from storage.sql import put
from storage.tables import access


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
