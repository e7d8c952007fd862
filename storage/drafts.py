"""Drafts. They never change, apart from gaining their translation and intent."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection, Shelf, reads, writes
from storage.records import Draft
from storage.sql import add_if_new, every, first, matching, unerased
from storage.tables import drafts

_DRAFT = drafts.select().where(matching(drafts, "id", "chat_id"), unerased(drafts))


@dataclass(frozen=True)
class Lineage:
    intent: str  # the last good one, or nothing
    requests_since: list[str]


@dataclass(frozen=True)
class Step:
    """What a later draft needs to know of one that it comes from."""

    id: int
    request: str
    exchange: str | None
    intent: str | None
    style: str
    picture_ids: list[int]
    is_retouch: bool

    @property
    def request_in_context(self) -> str:
        return f"{self.request}\n(This came after an exchange. {self.exchange})" if self.exchange else self.request


class Drafts(Shelf):
    @reads
    async def get(self, db: Connection, chat_id: int, draft_id: int) -> Draft | None:
        return await first(db, Draft, _DRAFT, {"id": draft_id, "chat_id": chat_id})

    @writes
    async def add_variant(self, db: Connection, draft: Draft) -> None:
        """A draft with its parent's prompt, and so with its translation, which may have come just now."""
        translation = await db.scalar(sa.select(drafts.c.translation).where(drafts.c.id == draft.parent_id))
        await add_if_new(db, drafts, vars(draft) | {"translation": translation})

    @reads
    async def enlarging(self, db: Connection, chat_id: int, picture_id: int) -> Draft | None:
        later = (drafts.c.chat_id == chat_id) & (drafts.c.id > picture_id)
        return await first(
            db, Draft, drafts.select().where(later, drafts.c.enlarges == picture_id).order_by(drafts.c.id)
        )

    @writes
    async def set_translation(self, db: Connection, turn_id: int, translation: str) -> None:
        await db.execute(drafts.update().where(drafts.c.turn_id == turn_id).values(translation=translation))

    @writes
    async def set_intent(self, db: Connection, draft_id: int, intent: str) -> None:
        await db.execute(drafts.update().where(drafts.c.id == draft_id).values(intent=intent))

    @reads
    async def lineage(self, db: Connection, draft: Draft) -> Lineage:
        """Reads back only as far as the last intent."""
        line = await _steps(db, _UP_TO_AN_INTENT, draft.id)
        intent = next((step.intent for step in line if step.intent), "")
        since = [step.request_in_context for step in line if step.request and not step.intent]
        return Lineage(intent, since)

    @reads
    async def line(self, db: Connection, draft_id: int) -> list[Step]:
        """From the idea's first draft to this one."""
        return await _steps(db, _UP_TO_THE_ROOT, draft_id)

    @reads
    async def history(self, db: Connection, draft_id: int) -> list[str]:
        return [step.request for step in await _steps(db, _UP_TO_THE_ROOT, draft_id) if step.request]

    @reads
    async def page(self, db: Connection, chat_id: int, after: int, size: int) -> list[Draft]:
        query = drafts.select().where(drafts.c.chat_id == chat_id, drafts.c.id > after, unerased(drafts))
        return await every(db, Draft, query.order_by(drafts.c.id).limit(size))


async def _steps(db: Connection, line: sa.Executable, draft_id: int) -> list[Step]:
    return [Step(*row) for row in await db.execute(line, {"start": draft_id})]


def _line_of_parents(*, stop_at_intent: bool) -> sa.Executable:
    columns = drafts.c.id, drafts.c.parent_id, drafts.c.intent
    start = sa.select(*columns, sa.literal_column("0", sa.Integer).label("steps"))
    line = start.where(drafts.c.id == sa.bindparam("start")).cte(recursive=True)
    parents = sa.select(*columns, line.c.steps + 1).join(line, drafts.c.id == line.c.parent_id)
    line = line.union_all(parents.where(line.c.intent.is_(None)) if stop_at_intent else parents)
    known = drafts.c["id", "request", "exchange", "intent", "style", "picture_ids"]
    steps = sa.select(*known, drafts.c.retouches.is_not(None)).join(line, drafts.c.id == line.c.id)
    return steps.order_by(line.c.steps.desc())


_UP_TO_AN_INTENT = _line_of_parents(stop_at_intent=True)
_UP_TO_THE_ROOT = _line_of_parents(stop_at_intent=False)
