"""Drafts, and the line of drafts that each comes from."""

from dataclasses import dataclass, fields

import sqlalchemy as sa

from storage.database import Connection, Queries, reads, writes
from storage.records import Draft, Lettering
from storage.sql import add_if_new, every, first, matching, put, unerased
from storage.tables import drafts, searchable

_DRAFT = drafts.select().where(matching(drafts, "id", "chat_id"), unerased(drafts))


@dataclass(frozen=True)
class Ancestor:
    """What a later draft needs to know of one that it comes from."""

    id: int
    text: str
    exchange: str | None
    intent: str | None
    style: str
    ratio: str
    turn_id: int
    left_id: int | None
    lettering: Lettering | None
    model: str


class Drafts(Queries):
    @reads
    async def get(self, db: Connection, chat_id: int, draft_id: int) -> Draft | None:
        return await first(db, Draft.from_row, _DRAFT, {"id": draft_id, "chat_id": chat_id})

    @writes
    async def add_variant(self, db: Connection, draft: Draft) -> None:
        """A draft with its parent's prompt, and so with its translation, which may have come just now."""
        translation = await db.scalar(sa.select(drafts.c.translation).where(drafts.c.id == draft.turn_id))
        await add_if_new(db, drafts, draft.row | {"translation": translation})

    @writes
    async def put(self, db: Connection, draft: Draft) -> None:
        await put(db, drafts, draft.row)

    @reads
    async def children_of(self, db: Connection, parent: Draft) -> list[Draft]:
        later = (drafts.c.chat_id == parent.chat_id) & (drafts.c.id > parent.id)
        query = drafts.select().where(later, drafts.c.parent_id == parent.id)
        return await every(db, Draft.from_row, query.order_by(drafts.c.id))

    @reads
    async def last_with_prompt_of(self, db: Connection, draft: Draft) -> Draft:
        query = drafts.select().where(drafts.c.turn_id == draft.turn_id).order_by(drafts.c.id.desc())
        return await first(db, Draft.from_row, query.limit(1)) or draft

    @writes
    async def set_translation(self, db: Connection, turn_id: int, translation: str) -> None:
        await db.execute(drafts.update().where(drafts.c.turn_id == turn_id).values(translation=translation))
        its_drafts = searchable.c.id.in_(sa.select(drafts.c.id).where(drafts.c.turn_id == turn_id))
        await db.execute(searchable.update().where(its_drafts).values(due=searchable.c.due + 1))

    @writes
    async def set_intent(self, db: Connection, draft_id: int, intent: str) -> None:
        await db.execute(drafts.update().where(drafts.c.id == draft_id).values(intent=intent))

    @reads
    async def line(self, db: Connection, draft_id: int) -> list[Ancestor]:
        """From the idea's first draft to this one."""
        return [Ancestor(*row) for row in await db.execute(_LINE, {"start": draft_id})]

    async def history(self, draft_id: int) -> list[str]:
        return [each.text for each in await self.line(draft_id) if each.text]

    @reads
    async def page(self, db: Connection, chat_id: int, after: int, size: int) -> list[Draft]:
        query = drafts.select().where(drafts.c.chat_id == chat_id, drafts.c.id > after, unerased(drafts))
        return await every(db, Draft.from_row, query.order_by(drafts.c.id).limit(size))


def _line_of_parents() -> sa.Executable:
    columns = drafts.c.id, drafts.c.parent_id
    start = sa.select(*columns, sa.literal_column("0", sa.Integer).label("steps"))
    line = start.where(drafts.c.id == sa.bindparam("start")).cte(recursive=True)
    parents = sa.select(*columns, line.c.steps + 1).join(line, drafts.c.id == line.c.parent_id)
    line = line.union_all(parents)
    ancestors = sa.select(*(drafts.c[each.name] for each in fields(Ancestor))).join(line, drafts.c.id == line.c.id)
    return ancestors.order_by(line.c.steps.desc())


_LINE = _line_of_parents()
