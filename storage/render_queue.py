"""The order in which renders are painted, and the pauses that a host asks for."""

import time
from collections.abc import Collection

import sqlalchemy as sa

from storage.database import Connection, Queries, notes, reads
from storage.facts import PAUSE, fact
from storage.renders import (
    Render,
    RenderState,
)
from storage.sql import UNSETTLED, put
from storage.tables import facts, renders

LONGEST_PAUSE = 600  # seconds; more means that the clock was set back
QUEUE_ORDER = (renders.c.round, renders.c.id)


class RenderQueue(Queries):
    @reads
    async def place_of(self, db: Connection, render: Render) -> int:
        not_later = sa.tuple_(*QUEUE_ORDER) <= (render.progress.round, render.id)
        waiting = sa.select(sa.func.count()).where(waiting_in(render.order.queue), not_later)
        return await db.scalar(waiting) or 1

    @notes
    async def pause_for(self, db: Connection, seconds: float, queues: Collection[str]) -> None:
        """No painter claims a render of theirs meanwhile."""
        for queue in sorted(queues):
            until = time.time() + max(seconds, await pause_left(db, queue))
            await put(db, facts, {"name": PAUSE.format(queue=queue), "value": str(until)})

    @reads
    async def pause(self, db: Connection, queue: str) -> float:
        """Its seconds that are left."""
        return await pause_left(db, queue)


def waiting_in(queue: str) -> sa.ColumnElement[bool]:
    return UNSETTLED & (renders.c.state == RenderState.APPROVED) & in_queue(queue)


def in_queue(queue: str) -> sa.ColumnElement[bool]:
    """As an expression, or SQLite would take the queue's index, and walk all that it has ever held."""
    return renders.c.queue.concat("") == queue


async def next_round(db: Connection, chat_id: int, queue: str) -> int:
    """Fair queueing: a chat gets one render a round, and a newcomer joins the round being painted."""
    rounds = sa.select(renders.c.round).limit(1)
    sent = rounds.where(renders.c.queue == queue, renders.c.sent_at.is_not(None))
    painting = await db.scalar(sent.order_by(renders.c.round.desc()))
    own = rounds.where(renders.c.chat_id == chat_id, in_queue(queue), renders.c.state != RenderState.CANCELLED)
    previous = await db.scalar(own.order_by(renders.c.id.desc()))
    return max(painting or 0, 0 if previous is None else previous + 1)


async def pause_left(db: Connection, queue: str) -> float:
    left = float(await fact(db, PAUSE.format(queue=queue)) or 0) - time.time()
    return left if 0 < left < LONGEST_PAUSE else 0
