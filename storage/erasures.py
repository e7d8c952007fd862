"""Deletes what `Chats.erase` has hidden, in steps so small that other chats do not notice, even on a full disk."""

import asyncio
from functools import partial

import sqlalchemy as sa

from storage import space, tables
from storage.database import Connection, Database, Queries, reads, writes
from storage.sql import changes
from storage.tables import erasures

BYTES_PER_ROW = 50_000  # of a long request
PAUSE_SECONDS, READER_SECONDS = 0.01, 1
LAST_TRIES = 5


class Erasures(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._one_at_a_time = asyncio.Lock()

    async def finish(self) -> None:
        """Carries out all that are due, also those that a kill interrupted."""
        async with self._one_at_a_time:
            for chat_id, up_to in await self._due():
                await self._delete_pictures(chat_id, up_to)
                for table in (tables.turns, tables.purchases, tables.drafts):  # the rest follow their parents
                    while await self._delete_some(table, chat_id, up_to, self._step_bytes() // BYTES_PER_ROW + 1):
                        await self._after_a_step()
                for _try in range(LAST_TRIES):  # or else it stays due, and the next call ends it
                    if await self.give_space_back():
                        await self._end(chat_id, up_to)
                        break
                    await asyncio.sleep(READER_SECONDS)

    async def give_space_back(self) -> bool:
        """False if a reader, such as a backup, is in the way."""
        if not self.database.file:
            return True
        while (is_done := await self.database.on_the_file(space.give_back)) is False:
            await asyncio.sleep(PAUSE_SECONDS)
        return bool(is_done)

    async def _after_a_step(self) -> None:
        while (file := self.database.file) and not await self.give_space_back():
            await asyncio.sleep(READER_SECONDS)
            if space.log_may_grow(file):
                break
        await asyncio.sleep(PAUSE_SECONDS)

    async def _delete_pictures(self, chat_id: int, up_to: int) -> None:
        wipe = partial(space.wipe_pictures, chat_id=chat_id, up_to=up_to, wiped={})
        while await (
            self.database.on_the_file(wipe)
            if self.database.file
            else self._delete_some(tables.pictures, chat_id, up_to, 1)
        ):
            await self._after_a_step()

    def _step_bytes(self) -> int:
        return space.step_bytes(self.database.file) if self.database.file else space.LARGEST_STEP

    @reads
    async def _due(self, db: Connection) -> list[tuple[int, int]]:
        return [(row.chat_id, row.up_to) for row in await db.execute(erasures.select())]

    @writes
    async def _delete_some(self, db: Connection, table: sa.Table, chat_id: int, up_to: int, at_most: int) -> bool:
        some = sa.select(table.c.id).where(table.c.chat_id == chat_id, table.c.id < up_to).limit(at_most)
        return await changes(db, table.delete().where(table.c.id.in_(some)))

    @writes
    async def _end(self, db: Connection, chat_id: int, up_to: int) -> None:
        await db.execute(erasures.delete().where(erasures.c.chat_id == chat_id, erasures.c.up_to == up_to))
