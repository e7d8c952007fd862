"""The render ledger. Every step is a conditional update, so a repeated step does nothing.

approved → sent → stored → delivered
   │         │       └→ undeliverable
   │         ├→ failed (quota back)
   │         └→ unknown → stored, if the picture comes after all
   └→ cancelled (quota back)
"""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from storage.database import Connection, Shelf, reads, writes
from storage.records import Picture, Render, RenderState, Seat
from storage.seats import select_draft
from storage.sql import add_if_new, at, every, first, matching
from storage.tables import pictures, renders
from storage.usage import Quota, Spent, count, pictures_today, today

_UNSETTLED = renders.c.settled == sa.false()
_QUEUE_ORDER = (renders.c.round, renders.c.id)
_OF_DRAFT = (
    renders.select()
    .where(matching(renders, "draft_id"), renders.c.state != RenderState.CANCELLED)
    .order_by(renders.c.id)
)


class Ledger(Shelf):
    @writes
    async def approve(
        self, db: Connection, key: int, seat: Seat, draft_id: int, *, follows: int, reply_to: int | None, quota: Quota
    ) -> Render | None:
        """Enters a render and reserves its quota. None if it was approved before; raises Spent."""
        own_round = await _next_round(db, seat.chat_id)
        render = Render(
            id=key, **vars(seat), draft_id=draft_id, follows=follows, reply_to=reply_to, day=today(), round=own_round
        )
        if not await add_if_new(db, renders, vars(render)):
            return None
        used = await pictures_today(db, seat)
        for scope, limit in quota.items():
            if used[scope] >= limit:
                raise Spent(scope, limit)
        await count(db, render.day, seat, pictures=1)
        await select_draft(db, seat, draft_id)
        return render

    @writes
    async def claim(self, db: Connection, render_id: int | None = None) -> Render | None:
        """Marks that render, or else the next in the queue, as sent. Only the caller that gets it may paint it."""
        head = sa.select(renders.c.id).where(_UNSETTLED, renders.c.state == RenderState.APPROVED)
        render_id = render_id or await db.scalar(head.order_by(*_QUEUE_ORDER).limit(1))
        if render_id is None:
            return None
        return await _move(db, render_id, [RenderState.APPROVED], state=RenderState.SENT, sent_at=time.time())

    @writes
    async def store(
        self, db: Connection, render_id: int, data: bytes, edit_state: str | None, revised: str | None, tokens: int
    ) -> None:
        awaited = [RenderState.SENT, RenderState.UNKNOWN]
        owed = {"state": RenderState.STORED, "revised_prompt": revised, "told": False, "settled": False}
        if render := await _move(db, render_id, awaited, **owed):
            await db.execute(pictures.insert(), vars(Picture(render.id, render.chat_id, data, edit_state)))
            await count(db, render.day, render.seat, image_tokens=tokens)

    @writes
    async def fail(self, db: Connection, render_id: int, cause: str, detail: str = "", *, is_free: bool) -> None:
        state = RenderState.FAILED if is_free else RenderState.UNKNOWN
        render = await _move(db, render_id, [RenderState.SENT], state=state, cause=cause, detail=detail)
        if render and is_free:
            await count(db, render.day, render.seat, pictures=-1)

    @writes
    async def cancel(self, db: Connection, seat: Seat, before: int) -> list[Render]:
        """`before` keeps a late or replayed /cancel from withdrawing what was approved after it."""
        return await withdraw(db, at(renders, seat) & (renders.c.id < before))

    @writes
    async def mark_told(self, db: Connection, render: Render, state: str, file_id: str | None = None) -> None:
        await _move(db, render.id, [render.state], state=state, file_id=file_id, told=True)

    @writes
    async def settle(self, db: Connection, render_id: int) -> None:
        await db.execute(renders.update().where(renders.c.id == render_id, renders.c.told).values(settled=True))

    @reads
    async def get(self, db: Connection, chat_id: int, render_id: int) -> Render | None:
        return await first(db, Render, renders.select().where(renders.c.id == render_id, renders.c.chat_id == chat_id))

    @reads
    async def unsettled(self, db: Connection) -> list[Render]:
        """Those that are waiting, being painted or not yet reported, in the queue's order."""
        return await every(db, Render, renders.select().where(_UNSETTLED).order_by(*_QUEUE_ORDER))

    @reads
    async def of_draft(self, db: Connection, draft_id: int) -> list[Render]:
        return [Render(**row) for row in (await db.execute(_OF_DRAFT, {"draft_id": draft_id})).mappings()]

    @reads
    async def place_in_queue(self, db: Connection, render: Render) -> int:
        not_later = sa.tuple_(*_QUEUE_ORDER) <= (render.round, render.id)
        waiting = sa.select(sa.func.count()).where(_UNSETTLED, renders.c.state == RenderState.APPROVED, not_later)
        return await db.scalar(waiting) or 1


async def withdraw(db: Connection, which: sa.ColumnElement[bool]) -> list[Render]:
    """Cancels those of the renders that have not been sent, and gives their quota back."""
    unsent = renders.update().where(_UNSETTLED, which, renders.c.state == RenderState.APPROVED)
    withdrawn = await every(db, Render, unsent.values(state=RenderState.CANCELLED, told=True).returning(renders))
    for render in withdrawn:
        await count(db, render.day, render.seat, pictures=-1)
    return withdrawn


async def _move(db: Connection, render_id: int, sources: Sequence[str], **values: object) -> Render | None:
    step = renders.update().where(renders.c.id == render_id, renders.c.state.in_(sources)).values(**values)
    return await first(db, Render, step.returning(renders))


async def _next_round(db: Connection, chat_id: int) -> int:
    """Fair queueing: a chat gets one render a round, and a newcomer joins the round being painted."""
    rounds = sa.select(renders.c.round).limit(1)
    painting = await db.scalar(rounds.where(renders.c.sent_at.is_not(None)).order_by(renders.c.round.desc()))
    own = rounds.where(renders.c.chat_id == chat_id, renders.c.state != RenderState.CANCELLED)
    previous = await db.scalar(own.order_by(renders.c.id.desc()))
    return max(painting or 0, 0 if previous is None else previous + 1)
