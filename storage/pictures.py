"""Pictures: the bytes of originals and reference photos, and the gallery's order."""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from storage.database import Connection, Shelf, reads, writes
from storage.records import IDS_PER_SECOND, PAINTED, Picture, Render, Seat
from storage.sql import every, first
from storage.tables import drafts, pictures, renders


class Pictures(Shelf):
    @reads
    async def get(self, db: Connection, picture_id: int) -> Picture | None:
        return await first(db, Picture, pictures.select().where(pictures.c.id == picture_id))

    @reads
    async def are_kept(self, db: Connection, picture_ids: Sequence[int]) -> bool:
        return await db.scalar(sa.select(sa.func.count()).where(pictures.c.id.in_(picture_ids))) == len(picture_ids)

    @reads
    async def ids_in(self, db: Connection, chat_id: int) -> Sequence[int]:
        query = sa.select(pictures.c.id).where(pictures.c.chat_id == chat_id)
        return (await db.scalars(query.order_by(pictures.c.id))).all()

    @reads
    async def gallery(self, db: Connection, seat: Seat) -> Sequence[int]:
        """The renders of the seat's chat and topic that can still be shown, oldest first."""
        kept = sa.exists().where(pictures.c.id == renders.c.id)
        here = (renders.c.chat_id == seat.chat_id) & (renders.c.topic_id == seat.topic_id)
        query = sa.select(renders.c.id).where(here, renders.c.state.in_(PAINTED), renders.c.file_id.is_not(None) | kept)
        return (await db.scalars(query.order_by(renders.c.id))).all()

    @reads
    async def renders_of(self, db: Connection, draft_ids: Sequence[int]) -> list[Render]:
        return await every(db, Render, renders.select().where(renders.c.draft_id.in_(draft_ids)).order_by(renders.c.id))

    @writes
    async def drop_older_than(self, db: Connection, days: float, at_most: int) -> int:
        """Spares what a render still needs: its own picture until delivered, and its references until painted."""
        pending = sa.select(renders.c.id, renders.c.picture_count, drafts.c.picture_ids).join(drafts)
        rows = await db.execute(pending.where(renders.c.settled == sa.false()))
        needed = [
            each for first_id, count, references in rows for each in (*range(first_id, first_id + count), *references)
        ]
        is_old = pictures.c.id < int((time.time() - days * 86_400) * IDS_PER_SECOND)
        old = sa.select(pictures.c.id).where(is_old, pictures.c.id.not_in(needed)).limit(at_most)
        return (await db.execute(pictures.delete().where(pictures.c.id.in_(old)))).rowcount
