"""The looks that are owed at delivered pictures, and what they found."""

from storage.database import Connection, Shelf, reads, writes
from storage.records import Render
from storage.sql import every, unerased
from storage.tables import renders


class Checks(Shelf):
    @reads
    async def owed(self, db: Connection) -> list[Render]:
        return await every(db, Render, renders.select().where(renders.c.to_check > 0, unerased(renders)))

    @writes
    async def note(self, db: Connection, render_id: int, missed: list[str]) -> None:
        await db.execute(renders.update().where(renders.c.id == render_id).values(missed=missed))

    @writes
    async def end(self, db: Connection, render_id: int) -> None:
        await db.execute(renders.update().where(renders.c.id == render_id).values(to_check=None))
