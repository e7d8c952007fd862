"""What a render costs, in dollars and in quota."""

import time
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from storage.database import Connection
from storage.records import IDS_PER_DAY, IDS_PER_SECOND
from storage.render_queue import in_queue
from storage.renders import (
    PAINTED,
    Billed,
    Finish,
    Order,
    Render,
    RenderState,
    SetPage,
    Single,
)
from storage.sql import NOT_YET_SENT, every, matching
from storage.tables import purchases, renders
from storage.usage import (
    Charge,
    charged_for,
    correct_charge,
    count,
    spent_today,
    today,
)

_COUNTS = renders.c.state.not_in([RenderState.FAILED, RenderState.CANCELLED]) | (renders.c.billed == Billed.COUNTED)
_OF_THE_USUAL_SIZE = [Single.name, SetPage.name, Finish.name]
_LAST_PAINTED = (
    renders.select()
    .where(matching(renders, "model", "day"), renders.c.id > sa.bindparam("since"))
    .where(renders.c.kind.in_(sa.bindparam("kinds", expanding=True)))
    .where(renders.c.state.in_(PAINTED), renders.c.sent_at.is_not(None))
    .order_by(renders.c.id.desc())
    .limit(2)
)


class Bill(NamedTuple):
    """What a host's reply says that a render used."""

    tokens: int
    dollars: float | None  # None if the price is unknown


async def charge_for(db: Connection, render: Render) -> Charge:
    order, dollars = render.order, await estimate_of(db, render.order, render.purchase_id)
    return replace(Charge.of(render.seat, "image", order.kind.name, order.model, dollars), id=str(render.id))


async def estimate_of(db: Connection, order: Order, purchase_id: int | None = None) -> float | None:
    """Its listed price, and as much more as those like it have just cost, since a host may charge above its list.

    That takes one of its own purchase, or else both of the day's last two: one dear picture must not bar everyone.
    """
    dollars = order.listed_dollars
    alike = {
        "model": order.model,
        "kinds": _OF_THE_USUAL_SIZE if order.kind.name in _OF_THE_USUAL_SIZE else [order.kind.name],
        "day": today(),
        "since": int(time.time()) * IDS_PER_SECOND - IDS_PER_DAY,
    }
    latest = await every(db, Render.from_row, _LAST_PAINTED.where(in_queue(order.queue)), alike) if dollars != 0 else []
    own = [each for each in latest if each.purchase_id == purchase_id]
    if own or len(latest) == 2:
        excesses = [
            ((await charged_for(db, each.id) or 0) - (each.order.listed_dollars or 0)) / each.order.picture_count
            for each in own or latest
        ]
        if min(excesses) > 0:
            dollars = (dollars or 0) + min(excesses) * order.picture_count
    return dollars


async def enter_bill(db: Connection, render_id: int, bill: Bill | None) -> None:
    if bill:
        await correct_charge(db, render_id, **{name: each for name, each in bill._asdict().items() if each is not None})


async def fits_the_budget(db: Connection, dollars: float, budget: float) -> bool:
    """Beside what is spent or on its way. What still waits has its own turn to come."""
    waiting = sa.select(sa.cast(renders.c.id, sa.Text)).where(NOT_YET_SENT)
    return round(await spent_today(db, but=waiting) + dollars, 9) <= budget


async def give_quota_back(db: Connection, render: Render) -> None:
    """A purchase never counts as more than those of its pictures that came or may be billed."""
    its_purchase = purchases.c.id == render.purchase_id
    # Locked, because two painters may each be failing a render of it.
    counted = await db.scalar(sa.select(purchases.c.counts_as).where(its_purchase).with_for_update()) or 0
    billable = sa.select(sa.func.sum(renders.c.picture_count)).where(renders.c.purchase_id == render.purchase_id)
    if (left := await db.scalar(billable.where(_COUNTS)) or 0) < counted:
        await db.execute(purchases.update().where(its_purchase).values(counts_as=left))
        await count(db, render.day, render.seat, pictures=left - counted)
