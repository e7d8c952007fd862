"""Who was let in or out from a chat, and who was seen in which group."""

from collections import defaultdict

from storage.database import Connection, Database, Shelf, reads
from storage.sql import add_if_new, put
from storage.tables import access, members


class Access(Shelf):
    """Held in memory too, because the guard asks on every update."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.decisions: dict[int, bool] = {}
        self.members = defaultdict[int, set[int]](set)  # by group

    @reads
    async def load(self, db: Connection) -> None:
        self.decisions = {row.id: row.allowed for row in await db.execute(access.select())}
        for chat_id, person_id in await db.execute(members.select()):
            self.members[chat_id].add(person_id)

    async def decide(self, person_or_group: int, *, allowed: bool) -> None:
        await self.database.write(lambda db: put(db, access, {"id": person_or_group, "allowed": allowed}))
        self.decisions[person_or_group] = allowed

    async def note_member(self, chat_id: int, person_id: int) -> None:
        self.members[chat_id].add(person_id)
        await self.database.write(lambda db: add_if_new(db, members, {"chat_id": chat_id, "person_id": person_id}))
