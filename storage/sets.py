"""Sets: the editions that each has been through, and all that was painted for its pages."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection, Queries, reads, writes
from storage.records import Draft, Plan
from storage.renders import Render, RenderState
from storage.sql import FINISHED, changes, every, first, unerased
from storage.tables import drafts, editions, renders, searchable, seats


@dataclass(frozen=True)
class Edition:
    """A set after one change. Its editions are a stack, and the last that is not undone is in force."""

    id: int
    set_id: int
    number: int
    plan_id: int
    ratio: str
    pictures: dict[int, int]  # by page, where that is not the one bought for it in this ratio: a redo, or one to crop
    undone_by: int | None = None


class Sets(Queries):
    @reads
    async def editions(self, db: Connection, set_id: int) -> list[Edition]:
        return await _editions(db, set_id)

    @reads
    async def painted_for(self, db: Connection, page_ids: Collection[int]) -> tuple[dict[int, Draft], list[Render]]:
        """The drafts of those pages, and their renders that were not withdrawn, oldest first."""
        of_them = drafts.c.page_id.in_(page_ids) & unerased(drafts)
        found = {each.id: each for each in await every(db, Draft.from_row, drafts.select().where(of_them))}
        bought = renders.select().where(renders.c.draft_id.in_(found), renders.c.state != RenderState.CANCELLED)
        return found, await every(db, Render.from_row, bought.order_by(renders.c.id))

    @reads
    async def present_plan(self, db: Connection, set_id: int) -> Draft | None:
        return await _present_plan(db, set_id)

    @reads
    async def plan_with(self, db: Connection, page_id: int) -> Draft | None:
        """The present one of the set that this page was bought for, which may since have dropped it."""
        return await plan_with(db, page_id)

    @reads
    async def first_anchor(self, db: Connection, plan_ids: Collection[int], style: str) -> int | None:
        """What the first page that those plans painted in that style was to match. It may be that page itself."""
        query = sa.select(drafts.c.anchor_id).join(renders).where(renders.c.set_id.in_(plan_ids), FINISHED)
        anchor_id: int | None = await db.scalar(query.where(drafts.c.style == style).order_by(renders.c.id).limit(1))
        return anchor_id

    @writes
    async def put_in_force(
        self, db: Connection, edition_id: int, draft: Draft, pictures: Mapping[int, int] | None = None
    ) -> None:
        """Once for each id. It is no step of its own if it changes nothing."""
        plan = draft.subject
        assert isinstance(plan, Plan)
        stack, ratio = await _editions(db, plan.set_id), draft.request.ratio
        if any(each.id == edition_id for each in stack):
            return
        standing, before = [each for each in stack if not each.undone_by], await _present_plan(db, plan.set_id)
        earlier = next((each.pictures for each in reversed(standing) if each.ratio == ratio), {})
        edition = Edition(edition_id, plan.set_id, len(standing) + 1, draft.id, ratio, earlier | dict(pictures or {}))
        if before and (before.subject, before.request.ratio, earlier) == (plan, ratio, edition.pictures):
            await db.execute(editions.update().where(editions.c.id == standing[-1].id).values(plan_id=draft.id))
        else:
            await db.execute(editions.delete().where(editions.c.set_id == plan.set_id, editions.c.undone_by > 0))
            await db.execute(editions.insert(), vars(edition))
        await _follow_a_change(db, before)

    @writes
    async def undo(self, db: Connection, set_id: int, edition_id: int, by: int) -> bool:
        """False unless that edition is in force, and has one before it."""
        standing = [each.id for each in await _editions(db, set_id) if not each.undone_by]
        return len(standing) > 1 and standing[-1] == edition_id and await _mark(db, set_id, edition_id, undone_by=by)

    @writes
    async def put_back(self, db: Connection, set_id: int, edition_id: int) -> bool:
        """False unless that edition is the last that was undone."""
        undone = [each.id for each in await _editions(db, set_id) if each.undone_by]
        return undone[:1] == [edition_id] and await _mark(db, set_id, edition_id, undone_by=None)


async def plan_with(db: Connection, page_id: int) -> Draft | None:
    bought_by = sa.select(renders.c.set_id).join(drafts).where(drafts.c.page_id == page_id, renders.c.set_id > 0)
    draft = await _draft(db, await db.scalar(bought_by.limit(1)))
    if not draft or not isinstance(draft.subject, Plan):
        return None
    return await _present_plan(db, draft.subject.set_id) or draft


async def _editions(db: Connection, set_id: int) -> list[Edition]:
    return await every(db, Edition, editions.select().where(editions.c.set_id == set_id).order_by(editions.c.number))


async def _present_plan(db: Connection, set_id: int) -> Draft | None:
    standing = sa.select(editions.c.plan_id).where(editions.c.set_id == set_id, editions.c.undone_by.is_(None))
    return await _draft(db, await db.scalar(standing.order_by(editions.c.number.desc()).limit(1)))


async def _draft(db: Connection, draft_id: int | None) -> Draft | None:
    return await first(db, Draft.from_row, drafts.select().where(drafts.c.id == draft_id, unerased(drafts)))


async def _mark(db: Connection, set_id: int, edition_id: int, *, undone_by: int | None) -> bool:
    before = await _present_plan(db, set_id)
    is_marked = await changes(db, editions.update().where(editions.c.id == edition_id).values(undone_by=undone_by))
    await _follow_a_change(db, before)
    return is_marked


async def _follow_a_change(db: Connection, before: Draft | None) -> None:
    """Whoever stood on the set stands on it as it is now, and search has its new words."""
    if not before or not isinstance(before.subject, Plan):
        return
    now = await _present_plan(db, before.subject.set_id)
    assert now and isinstance(now.subject, Plan)
    on_it = (seats.c.chat_id == before.chat_id) & (seats.c.draft_id == before.id)
    await db.execute(seats.update().where(on_it).values(draft_id=now.id))
    of_its_pages = sa.select(drafts.c.id).where(drafts.c.page_id.in_([page.id for page in now.subject.pages]))
    await db.execute(searchable.update().where(searchable.c.id.in_(of_its_pages)).values(due=searchable.c.due + 1))
