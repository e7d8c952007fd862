"""Finds renders. Only the ledger changes them."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from storage.database import Connection, Queries, reads
from storage.records import Seat
from storage.render_queue import QUEUE_ORDER
from storage.renders import (
    Large,
    Lettered,
    Render,
    RenderState,
)
from storage.sql import FINISHED, UNSETTLED, at, every, first, matching, unerased
from storage.tables import drafts, editions, renders

_OF_DRAFT = (
    renders.select()
    .where(
        matching(renders, "draft_id") | (renders.c.set_id == sa.bindparam("draft_id")),
        renders.c.state != RenderState.CANCELLED,
    )
    .order_by(renders.c.id)
)
_UNSETTLED = renders.select().where(UNSETTLED).order_by(*QUEUE_ORDER)
_ON_A_CARD = (renders.c.draft_id, renders.c.set_id)  # the ways in which a render belongs to a card's draft
_OF_PROMPT = (
    sa.select(drafts.c.ratio, renders)
    .join_from(drafts, renders)
    .where(matching(drafts, "turn_id"), renders.c.state != RenderState.CANCELLED)
    .order_by(renders.c.id)
)


class Renders(Queries):
    @reads
    async def get(self, db: Connection, chat_id: int, render_id: int) -> Render | None:
        query = renders.select().where(renders.c.id == render_id, renders.c.chat_id == chat_id, unerased(renders))
        return await first(db, Render.from_row, query)

    @reads
    async def shown_in(self, db: Connection, chat_id: int, message_id: int) -> Render | None:
        is_that = (renders.c.chat_id == chat_id) & (renders.c.message_id == message_id)
        return await first(db, Render.from_row, renders.select().where(is_that, unerased(renders)))

    @reads
    async def unsettled(self, db: Connection) -> list[Render]:
        """Those that are waiting, being painted or not yet reported, in the queue's order."""
        return await every(db, Render.from_row, _UNSETTLED)

    @reads
    async def of_draft(self, db: Connection, draft_id: int) -> list[Render]:
        """Those that were not withdrawn. A plan's are those of its pages."""
        return await every(db, Render.from_row, _OF_DRAFT, {"draft_id": draft_id})

    @reads
    async def of_drafts(self, db: Connection, draft_ids: Sequence[int]) -> list[Render]:
        query = renders.select().where(renders.c.draft_id.in_(draft_ids))
        return await every(db, Render.from_row, query.order_by(renders.c.id))

    @reads
    async def of_prompt(self, db: Connection, turn_id: int) -> list[tuple[Render, str]]:
        """Those of all the drafts that share what that turn wrote. Each comes with its ratio."""
        return await every(db, lambda ratio, **row: (Render.from_row(**row), ratio), _OF_PROMPT, {"turn_id": turn_id})

    @reads
    async def of_purchase(self, db: Connection, purchase_id: int) -> list[Render]:
        query = renders.select().where(renders.c.purchase_id == purchase_id, unerased(renders))
        return await every(db, Render.from_row, query.order_by(renders.c.id))

    @reads
    async def painted_prompts(self, db: Connection, turn_ids: Collection[int]) -> set[tuple[int, str, str, bool]]:
        """Each has the turn that wrote it, a ratio and a model that it is painted in, and whether that was large."""
        painted = sa.select(drafts.c.turn_id, drafts.c.ratio, drafts.c.model, renders.c.kind == Large.name)
        mended = sa.select(drafts.c.turn_id, drafts.c.ratio, drafts.c.model, sa.false()).join(editions)
        query = sa.union(
            mended.where(drafts.c.turn_id.in_(turn_ids), editions.c.number > 1),
            *(
                painted.join(renders, key == drafts.c.id).where(drafts.c.turn_id.in_(turn_ids), FINISHED)
                for key in _ON_A_CARD
            ),
        )
        return {(turn_id, ratio, model, bool(is_large)) for turn_id, ratio, model, is_large in await db.execute(query)}

    @reads
    async def as_last_shown(self, db: Connection, picture: Render) -> Render:
        """The render that has that picture's latest lettering."""
        query = renders.select().where(showing(picture), ~renders.c.is_replaced)
        return await first(db, Render.from_row, query) or picture

    @reads
    async def latest_at(self, db: Connection, seat: Seat) -> Render | None:
        """That person's last picture there."""
        query = renders.select().where(at(renders, seat), FINISHED, unerased(renders))
        return await first(db, Render.from_row, query.order_by(renders.c.id.desc()).limit(1))

    @reads
    async def lettered_in(self, db: Connection, chat_id: int) -> list[Render]:
        """Each picture once, as it was last shown."""
        query = renders.select().join(drafts).where(renders.c.chat_id == chat_id, drafts.c.lettering.is_not(None))
        return await every(db, Render.from_row, query.where(FINISHED, ~renders.c.is_replaced, unerased(renders)))

    @reads
    async def unchecked(self, db: Connection) -> list[Render]:
        return await every(db, Render.from_row, renders.select().where(renders.c.to_check > 0, unerased(renders)))


def showing(picture: Render) -> sa.ColumnElement[bool]:
    its_lettered = (renders.c.kind == Lettered.name) & (renders.c.source_id == picture.clean_id)
    is_since = (renders.c.chat_id == picture.chat_id) & (renders.c.id >= picture.clean_id)
    return is_since & ((renders.c.id == picture.clean_id) | its_lettered)
