"""Pictures: the bytes of originals and reference photos."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from storage import space
from storage.database import Connection, Queries, reads, writes
from storage.records import IDS_PER_SECOND, Draft
from storage.renders import UNDER_WAY, Lettered, Render, source_of
from storage.sql import UNSETTLED, add_if_new, every, first, unerased
from storage.tables import characters, chats, drafts, pictures, renders, uncut

USUAL_BYTES = 4 * 2**20  # of a picture, until a larger one has been seen
AMPLE_BYTES = 2 * 2**30


@dataclass(frozen=True)
class Picture:
    """An original, under one of its render's `picture_ids`, or a reference photo, under its part's."""

    id: int
    chat_id: int
    data: bytes
    edit_state: str | None = None


async def add_picture(db: Connection, picture: Picture, table: sa.Table = pictures) -> None:
    await add_if_new(db, table, vars(picture))
    if db.dialect.name == "sqlite":  # whose prepared statement keeps a copy of its last values, on each connection
        await add_if_new(db, table, vars(picture) | {"data": b""})


async def copy_picture(db: Connection, picture_id: int, new_id: int) -> None:
    for table in (pictures, uncut):
        copy = sa.select(sa.literal(new_id, sa.BigInteger), *table.c["chat_id", "edit_state", "data"])
        await db.execute(table.insert().from_select(list(table.c), copy.where(table.c.id == picture_id)))


async def _clean_ids(db: Connection, picture_ids: Sequence[int]) -> set[int]:
    """A lettered render stores no picture, and its id stands for the one that it shows."""
    lettered = sa.select(renders.c.id, renders.c.source_id).where(renders.c.kind == Lettered.name)
    sources = dict((await db.execute(lettered.where(renders.c.id.in_(picture_ids)))).all())
    return {sources.get(each, each) for each in picture_ids}


class Pictures(Queries):
    @writes
    async def add(self, db: Connection, picture: Picture) -> None:
        await add_picture(db, picture)

    @reads
    async def get(self, db: Connection, picture_id: int, *, is_uncut: bool = False) -> Picture | None:
        """Only a picture that was cut to shape has an uncut one."""
        table = uncut if is_uncut else pictures
        return await first(
            db, Picture, table.select().where(table.c.id.in_(await _clean_ids(db, [picture_id])), unerased(table))
        )

    @reads
    async def size_of(self, db: Connection, picture_id: int, *, is_uncut: bool = False) -> int:
        table = uncut if is_uncut else pictures
        return (
            await db.scalar(
                sa.select(sa.func.length(table.c.data)).where(table.c.id.in_(await _clean_ids(db, [picture_id])))
            )
            or 0
        )

    @reads
    async def are_kept(self, db: Connection, picture_ids: Sequence[int]) -> bool:
        wanted = await _clean_ids(db, picture_ids)
        return await db.scalar(sa.select(sa.func.count()).where(pictures.c.id.in_(wanted), unerased(pictures))) == len(
            wanted
        )

    @reads
    async def ids_in(self, db: Connection, chat_id: int) -> Sequence[int]:
        former_id = await db.scalar(sa.select(chats.c.former_id).where(chats.c.chat_id == chat_id))
        query = sa.select(pictures.c.id).where(pictures.c.chat_id.in_([chat_id, former_id]), unerased(pictures))
        return (await db.scalars(query.order_by(pictures.c.id))).all()

    async def has_room(self, size: int | None = None, count: int = 1) -> bool:
        """For that many more, beside those that are on their way. A server's disk cannot be seen from here."""
        file = self.database.file
        return not file or space.fits(file, [AMPLE_BYTES], 0) or await self._fits(file, size, count)

    @reads
    async def _fits(self, db: Connection, file: Path, size: int | None, count: int) -> bool:
        painted = sa.select(sa.func.length(pictures.c.data)).join(renders, renders.c.id == pictures.c.id)
        usual = max([USUAL_BYTES, *await db.scalars(painted.order_by(pictures.c.id.desc()).limit(5))])
        awaited = sa.select(sa.func.sum(renders.c.picture_count)).where(UNSETTLED, renders.c.state.in_(UNDER_WAY))
        sizes = [*[size or usual] * count, *[usual] * (await db.scalar(awaited) or 0)]
        return space.fits(file, sizes, await db.scalar(space.FREE_PAGE_BYTES) or 0)

    @writes
    async def drop_older_than(self, db: Connection, days: float, at_most: int) -> int:
        """Spares characters and looks, a render's picture until it is delivered, and its references until painted."""
        its_drafts = drafts.select().where(drafts.c.id.in_(sa.select(renders.c.draft_id).where(UNSETTLED)))
        needed = [
            each
            for draft in await every(db, Draft.from_row, its_drafts)
            for each in (*draft.references, draft.request.look_id)
            if each
        ]
        for render in await every(db, Render.from_row, renders.select().where(UNSETTLED)):
            needed += [*render.picture_ids, source_of(render.kind) or render.order.anchor_id or render.id]
        saved = sa.union(sa.select(characters.c.picture_id), sa.select(chats.c.look_id).where(chats.c.look_id > 0))
        is_old = pictures.c.id < int((time.time() - days * 86_400) * IDS_PER_SECOND)
        old = (
            sa.select(pictures.c.id)
            .where(is_old, pictures.c.id.not_in(await _clean_ids(db, needed)), pictures.c.id.not_in(saved))
            .limit(at_most)
        )
        return (await db.execute(pictures.delete().where(pictures.c.id.in_(old)))).rowcount
