"""Who was let in or out from a chat and on what terms, what they are called, and who was seen in which group."""

from collections import defaultdict
from dataclasses import dataclass

from storage.database import Connection, Database, Queries, reads, writes
from storage.sql import add_if_new, first, put
from storage.tables import access, invitations, limits, members, names


@dataclass(frozen=True)
class Invitation:
    id: int
    code: str
    admin_id: int
    pictures: int | None  # a day, in place of the default


class Access(Queries):
    """Held in memory too, because the guard asks on every update."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.decisions: dict[int, bool] = {}
        self.limits: dict[int, int] = {}  # pictures a day, in place of the default
        self.names: dict[int, str] = {}
        self.members = defaultdict[int, set[int]](set)  # by group

    @reads
    async def load(self, db: Connection) -> None:
        self.decisions = {row.id: row.allowed for row in await db.execute(access.select())}
        self.limits = {row.id: row.pictures for row in await db.execute(limits.select())}
        self.names = {row.id: row.name for row in await db.execute(names.select())}
        for chat_id, person_id in await db.execute(members.select()):
            self.members[chat_id].add(person_id)

    async def decide(self, person_or_group: int, *, allowed: bool) -> None:
        await self.database.write(lambda db: put(db, access, {"id": person_or_group, "allowed": allowed}))
        self.decisions[person_or_group] = allowed

    async def drop_decision(self, person_or_group: int) -> None:
        await self.database.write(lambda db: db.execute(access.delete().where(access.c.id == person_or_group)))
        self.decisions.pop(person_or_group, None)

    async def set_limit(self, person_or_group: int, pictures: int) -> None:
        await self.database.write(lambda db: put(db, limits, {"id": person_or_group, "pictures": pictures}))
        self.limits[person_or_group] = pictures

    async def drop_limit(self, person_or_group: int) -> None:
        await self.database.write(lambda db: db.execute(limits.delete().where(limits.c.id == person_or_group)))
        self.limits.pop(person_or_group, None)

    @writes
    async def invite(self, db: Connection, invitation: Invitation) -> Invitation:
        """A replay gets the one that it made before."""
        await add_if_new(db, invitations, vars(invitation))
        return await first(db, Invitation, invitations.select().where(invitations.c.id == invitation.id)) or invitation

    @writes
    async def drop_invitations(self, db: Connection, admin_id: int) -> None:
        await db.execute(invitations.delete().where(invitations.c.admin_id == admin_id))

    async def accept(self, code: str, person_id: int, *, made_since: int) -> Invitation | None:
        """Uses the invitation up and lets the person in, if it is still open."""
        if invitation := await self._accept(code, person_id, made_since):
            self.decisions[person_id] = True
            if invitation.pictures is not None:
                self.limits[person_id] = invitation.pictures
        return invitation

    async def note_name(self, person_or_group: int, name: str) -> None:
        self.names[person_or_group] = name
        await self.database.write(lambda db: put(db, names, {"id": person_or_group, "name": name}))

    async def note_member(self, chat_id: int, person_id: int) -> None:
        self.members[chat_id].add(person_id)
        await self.database.write(lambda db: add_if_new(db, members, {"chat_id": chat_id, "person_id": person_id}))

    @writes
    async def _accept(self, db: Connection, code: str, person_id: int, made_since: int) -> Invitation | None:
        is_open = (invitations.c.code == code) & (invitations.c.id >= made_since)
        if invitation := await first(db, Invitation, invitations.delete().where(is_open).returning(invitations)):
            await put(db, access, {"id": person_id, "allowed": True})
            if invitation.pictures is not None:
                await put(db, limits, {"id": person_id, "pictures": invitation.pictures})
        return invitation
