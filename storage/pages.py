"""Which picture stands for each page of a set. A Redo or an Again takes the place of the one before."""

import sqlalchemy as sa

from storage.database import Connection, Shelf, reads
from storage.records import IDS_PER_UPDATE, Render
from storage.sql import FINISHED, unerased
from storage.tables import drafts, renders


class Pages(Shelf):
    @reads
    async def painted(self, db: Connection, plan_id: int) -> dict[int, Render]:
        """By the number of the page."""
        latest = await _latest(db, drafts.c.page_id.between(plan_id + 1, plan_id + IDS_PER_UPDATE - 1))
        return {page_id - plan_id: render for page_id, render in sorted(latest.items())}

    @reads
    async def in_place_of(self, db: Connection, picture_id: int) -> int:
        """The latest picture of the page that this one was painted for. Any other picture stays itself."""
        page_id = await db.scalar(sa.select(drafts.c.page_id).join(renders).where(renders.c.id == picture_id))
        latest = (await _latest(db, drafts.c.page_id == page_id)).get(page_id) if page_id else None
        return latest.id if latest else picture_id


async def _latest(db: Connection, which: sa.ColumnElement[bool]) -> dict[int, Render]:
    query = sa.select(drafts.c.page_id, renders).join(drafts).where(which, FINISHED, unerased(renders))
    rows = await db.execute(query.order_by(renders.c.id))
    return {page_id: Render(**dict(zip(renders.c.keys(), row, strict=True))) for page_id, *row in rows}
