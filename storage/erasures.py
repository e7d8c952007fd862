"""Deletes what `Chats.erase` has hidden, in steps so small that other chats do not notice, even on a full disk."""

import asyncio
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from storage import space, tables
from storage.committer import is_outage
from storage.database import Connection, Database, Queries, in_a_thread, reads, writes
from storage.sql import changes
from storage.sweeping import Sweep
from storage.tables import erasures

BYTES_PER_ROW = 50_000  # of a long request
BYTES_PER_TERM = 500  # which may be the only one to go from its page
PAUSE_SECONDS, READER_SECONDS = 0.01, 1
LAST_TRIES = 5


class Erasures(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._one_at_a_time = asyncio.Lock()

    async def finish(self) -> None:
        """Carries out all that are due, also those that a kill interrupted."""
        async with self._one_at_a_time:
            due = await self._due()
            for chat_id, up_to in due:
                for table in (tables.uncut, tables.pictures):
                    await self._delete_pictures(table, chat_id, up_to)
                while await self._delete_some(tables.terms, chat_id, up_to, self._step_bytes() // BYTES_PER_TERM):
                    await self._after_a_step()
                for table in (tables.turns, tables.purchases, tables.drafts):  # the rest follow their parents
                    while await self._delete_some(table, chat_id, up_to, self._step_bytes() // BYTES_PER_ROW + 1):
                        await self._after_a_step()
            if due and await self._clear_the_file():  # or else they stay due, and the next call ends them
                await self._end(due)

    async def give_space_back(self) -> None:
        """Not during a sweep, behind which it could move a page."""
        async with self._one_at_a_time:
            await self._shrink()

    async def _clear_the_file(self) -> bool:
        """False if a reader, such as a backup, stays in the way."""
        if not self.database.file:
            return True
        for _try in range(LAST_TRIES):
            if await self._shrink() and await self._sweep(self.database.file):  # in this order, since one moves pages
                return True
            await asyncio.sleep(READER_SECONDS)
        return False

    async def _sweep(self, file: Path) -> bool:
        database = self.database
        try:
            with closing(Sweep(file, database.descriptor)) as sweep:
                async with database.committer.turn:
                    if not await in_a_thread(sweep.begin):
                        return False
                while await in_a_thread(sweep.go_on):
                    pass
                async with database.committer.turn:
                    return await in_a_thread(sweep.end)
        except sqlite3.Error as error:
            if not is_outage(error):
                raise
            return False

    async def _shrink(self) -> bool:
        """False if a reader is in the way."""
        if not self.database.file:
            return True
        while (is_done := await self.database.on_the_file(space.give_back)) is False:
            await asyncio.sleep(PAUSE_SECONDS)
        return bool(is_done)

    async def _after_a_step(self) -> None:
        while (file := self.database.file) and not await self._shrink():
            await asyncio.sleep(READER_SECONDS)
            if space.log_may_grow(file):
                break
        await asyncio.sleep(PAUSE_SECONDS)

    async def _delete_pictures(self, table: sa.Table, chat_id: int, up_to: int) -> None:
        wipe = partial(space.wipe_pictures, table=table.name, chat_id=chat_id, up_to=up_to, wiped={})
        while await (
            self.database.on_the_file(wipe) if self.database.file else self._delete_some(table, chat_id, up_to, 1)
        ):
            await self._after_a_step()

    def _step_bytes(self) -> int:
        return space.step_bytes(self.database.file) if self.database.file else space.LARGEST_STEP

    @reads
    async def _due(self, db: Connection) -> list[tuple[int, int]]:
        return [(row.chat_id, row.up_to) for row in await db.execute(erasures.select())]

    @writes
    async def _delete_some(self, db: Connection, table: sa.Table, chat_id: int, up_to: int, at_most: int) -> bool:
        some = sa.select(*table.primary_key).where(table.c.chat_id == chat_id, table.c.id < up_to).limit(at_most)
        return await changes(db, table.delete().where(sa.tuple_(*table.primary_key).in_(some)))

    @writes
    async def _end(self, db: Connection, done: list[tuple[int, int]]) -> None:
        for chat_id, up_to in done:
            await db.execute(erasures.delete().where(erasures.c.chat_id == chat_id, erasures.c.up_to == up_to))
