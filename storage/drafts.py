"""Drafts. They never change, apart from gaining their translation and intent."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection, Shelf, reads, writes
from storage.records import Draft
from storage.sql import add_if_new, every, first
from storage.tables import drafts


@dataclass(frozen=True)
class Lineage:
    first_request: str
    intent: str  # the last good one, or nothing
    requests_since: list[str]


class Drafts(Shelf):
    @reads
    async def get(self, db: Connection, chat_id: int, draft_id: int) -> Draft | None:
        return await first(db, Draft, drafts.select().where(drafts.c.id == draft_id, drafts.c.chat_id == chat_id))

    @writes
    async def add_variant(self, db: Connection, draft: Draft) -> None:
        """A draft with its parent's prompt, and so with its translation, which may have come just now."""
        translation = await db.scalar(sa.select(drafts.c.translation).where(drafts.c.id == draft.parent_id))
        await add_if_new(db, drafts, vars(draft) | {"translation": translation})

    @writes
    async def set_translation(self, db: Connection, turn_id: int, translation: str) -> None:
        await db.execute(drafts.update().where(drafts.c.turn_id == turn_id).values(translation=translation))

    @writes
    async def set_intent(self, db: Connection, draft_id: int, intent: str) -> None:
        await db.execute(drafts.update().where(drafts.c.id == draft_id).values(intent=intent))

    @reads
    async def lineage(self, db: Connection, draft: Draft) -> Lineage:
        """Reads back only as far as the last intent."""
        line = (await db.execute(_UP_TO_AN_INTENT, {"start": draft.id})).all()
        first_request = await db.scalar(sa.select(drafts.c.request).where(drafts.c.id == draft.root_id))
        intent = next((row.intent for row in line if row.intent), "")
        return Lineage(first_request or "", intent, [row.request for row in line if row.request and not row.intent])

    @reads
    async def history(self, db: Connection, draft_id: int) -> list[str]:
        return [row.request for row in await db.execute(_UP_TO_THE_ROOT, {"start": draft_id}) if row.request]

    @reads
    async def page(self, db: Connection, chat_id: int, after: int, size: int) -> list[Draft]:
        query = drafts.select().where(drafts.c.chat_id == chat_id, drafts.c.id > after)
        return await every(db, Draft, query.order_by(drafts.c.id).limit(size))


def _line_of_parents(*, stop_at_intent: bool) -> sa.Executable:
    columns = drafts.c.parent_id, drafts.c.request, drafts.c.intent
    start = sa.select(*columns, sa.literal_column("0", sa.Integer).label("steps"))
    line = start.where(drafts.c.id == sa.bindparam("start")).cte(recursive=True)
    parents = sa.select(*columns, line.c.steps + 1).join(line, drafts.c.id == line.c.parent_id)
    line = line.union_all(parents.where(line.c.intent.is_(None)) if stop_at_intent else parents)
    return sa.select(line).order_by(line.c.steps.desc())


_UP_TO_AN_INTENT = _line_of_parents(stop_at_intent=True)
_UP_TO_THE_ROOT = _line_of_parents(stop_at_intent=False)
