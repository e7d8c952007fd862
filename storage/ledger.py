"""The ledger: a purchase has renders, and a render has pictures.

A render is one request to the image model. Each of its steps is a conditional update, so a repeated step does
nothing, and only the one caller that moves it to `sent` may make that request. Only a rate limit sends it back.

held (a page, until the first is stored; cancelled if that fails)
   ↓
approved ⇄ sent → stored → delivered
   │         │       └→ undeliverable
   │         ├→ failed (quota back)
   │         ├→ cancelled, if it is a job that its host can drop
   │         └→ unknown → stored, if the picture comes after all
   ├→ failed, if the budget is spent meanwhile
   └→ cancelled (quota back)
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

import sqlalchemy as sa

from storage.database import Connection, Queries, notes, reads, writes
from storage.facts import BACKUP, BUDGET, fact
from storage.pictures import Picture, add_picture, copy_picture
from storage.records import DEFAULT_MODEL, IDS_PER_UPDATE, Draft, Json, Seat
from storage.render_costs import Bill, charge_for, enter_bill, estimate_of, fits_the_budget, give_quota_back
from storage.render_lookup import showing
from storage.render_queue import QUEUE_ORDER, next_round, pause_left, waiting_in
from storage.renders import (
    Billed,
    Delay,
    Delivery,
    Lettered,
    Order,
    Progress,
    Purchase,
    Render,
    RenderState,
)
from storage.search_index import mark_due
from storage.seats import seat_row, select_draft
from storage.sql import NOT_YET_SENT, UNSETTLED, add_if_new, at, every, first, put
from storage.tables import drafts, facts, purchases, renders, uncut
from storage.usage import (
    Quota,
    Spent,
    correct_charge,
    count,
    count_refusal,
    pictures_today,
    reserve_dollars,
    today,
)

EXCUSED_REFUSALS = 3  # a day for each person, of those that the host bills
# The causes that the ledger gives by itself.
OVER_BUDGET, RESTORED, MODEL_REMOVED = "over_budget", "restored", "model_removed"
_UNACCOUNTED_FOR = ("interrupted", "timeout", "forgotten", "download_failed")

_AT_ITS_HOST = (
    UNSETTLED & (renders.c.state == RenderState.SENT) & renders.c.job_id.is_not(None) & renders.c.link.is_(None)
)
_AWAITED = (RenderState.SENT, RenderState.UNKNOWN)


class Ledger(Queries):
    @writes
    async def buy(
        self,
        db: Connection,
        purchase: Purchase,
        orders: Sequence[Order],
        delivery: Delivery,
        *,
        quota: Quota,
        budget: float | None = None,
        pages: Sequence[Draft] = (),
    ) -> list[Render]:
        """Enters the renders and reserves their quota and price, or raises Spent. Empty if this was bought before."""
        *ids, next_free_id = accumulate((order.picture_count for order in orders), initial=purchase.id)
        if not purchase.id < next_free_id <= purchase.id + IDS_PER_UPDATE:
            raise ValueError(f"a purchase has 1 to {IDS_PER_UPDATE} pictures")
        if not await add_if_new(db, purchases, vars(purchase)):  # a replay has its id, and a second press its `once`
            return []
        seat, day = purchase.seat, today()
        used = await pictures_today(db, seat)
        for scope, limit in quota.items():
            if used[scope] + purchase.counts_as > limit:
                raise Spent(scope, limit)
        first_round = await next_round(db, seat.chat_id, orders[0].queue)
        entered = [
            Render(
                id=key,
                **vars(seat),
                purchase_id=purchase.id,
                day=day,
                state=RenderState.HELD if order.anchor_id in ids else RenderState.APPROVED,
                order=order,
                progress=Progress(own_round),
                delivery=delivery,
            )
            for own_round, (key, order) in enumerate(zip(ids, orders, strict=True), first_round)
        ]
        for page in pages:
            await put(db, drafts, page.row)
        await reserve_dollars(db, [await charge_for(db, render) for render in entered], budget)
        await db.execute(renders.insert(), [render.row for render in entered])
        await count(db, day, seat, pictures=purchase.counts_as)
        await _select_if_their_own(db, purchase)
        return entered

    @writes
    async def take(
        self, db: Connection, purchase: Purchase, sketch: Render, picture_id: int, delivery: Delivery
    ) -> bool:
        """Makes a picture of its own of one that is paid for. False if this was done before."""
        order = Order(purchase.draft_id, model=sketch.order.model, queue=sketch.order.queue)
        if is_new := await _enter_free(db, purchase, order, delivery):
            await copy_picture(db, picture_id, purchase.id)
            await _select_if_their_own(db, purchase)
        return is_new

    @writes
    async def letter(self, db: Connection, purchase: Purchase, shown: Render, delivery: Delivery) -> None:
        """Has a picture delivered again, with the lettering of the purchase's draft, in place of how it was shown."""
        order = Order(purchase.draft_id, Lettered(shown.clean_id), model=shown.order.model, queue=shown.order.queue)
        if await _enter_free(db, purchase, order, delivery):
            earlier = showing(shown) & (renders.c.id != purchase.id)
            await db.execute(renders.update().where(earlier).values(is_replaced=True))

    @writes
    async def claim(
        self,
        db: Connection,
        render_id: int | None = None,
        budget: float | None = None,
        queue: str = DEFAULT_MODEL,
        job_id: str | None = None,
    ) -> Render | None:
        """Marks that render, or else the next in the queue, as sent. Only the caller that gets it may paint it.

        One that no longer fits the budget fails instead, and so does the rest of its purchase.
        """
        if await pause_left(db, queue):
            return None
        # A write first, so that two processes cannot both count on the last of the budget.
        await db.execute(facts.update().where(facts.c.name == BUDGET).values(value=facts.c.value))
        waiting = renders.select().where(waiting_in(queue))
        head = waiting.where(renders.c.id == render_id) if render_id else waiting.order_by(*QUEUE_ORDER).limit(1)
        while render := await first(db, Render.from_row, head.with_for_update()):
            charge = await charge_for(db, render)
            if budget is None or not charge.dollars or await fits_the_budget(db, charge.dollars, budget):
                await correct_charge(db, render.id, dollars=charge.dollars, day=charge.day)
                delay = sa.case((renders.c.delay.is_not(None), Delay.OVER.value))
                sent = {"state": RenderState.SENT, "sent_at": time.time(), "delay": delay, "job_id": job_id}
                return await _move(db, render.id, [RenderState.APPROVED], **sent)
            await _stop(db, renders.c.purchase_id == render.purchase_id, state=RenderState.FAILED, cause=OVER_BUDGET)
        return None

    @reads
    async def estimate(self, db: Connection, order: Order) -> float | None:
        return await estimate_of(db, order)

    @reads
    async def awaits(self, db: Connection, render_id: int) -> bool:
        """False once it is withdrawn, erased or ended."""
        return await db.scalar(sa.select(renders.c.state).where(renders.c.id == render_id)) in _AWAITED

    @notes
    async def put_back(self, db: Connection, render_id: int) -> None:
        """After a rate limit, which costs nothing. While it waits, it can be withdrawn, and a kill does not lose it."""
        waits = {"state": RenderState.APPROVED, "sent_at": None, "job_id": None, "delay": Delay.RATE_LIMIT}
        if not await _move(db, render_id, [RenderState.SENT], **waits) and await _is_erased(db, render_id):
            await correct_charge(db, render_id, dollars=0)

    @writes
    async def stop_restored(self, db: Connection, up_to: int) -> None:
        """What waited in a backup may have been painted since."""
        await _stop(db, renders.c.purchase_id <= up_to, state=RenderState.FAILED, cause=RESTORED)

    @writes
    async def stop_all_but(self, db: Connection, queues: Collection[str]) -> None:
        """No other model paints in the place of one that is removed."""
        await _stop(db, renders.c.queue.not_in(queues), state=RenderState.FAILED, cause=MODEL_REMOVED)

    @notes
    async def note_link(self, db: Connection, render_id: int, link: Json, bill: Bill | None = None) -> None:
        """A link that comes late reopens a render that was given up on."""
        await enter_bill(db, render_id, bill)
        awaited = {"state": RenderState.SENT, "told": False, "settled": False}
        await _move(db, render_id, _AWAITED, link=link, **awaited)

    @notes
    async def note_no_anchor(self, db: Connection, render_id: int) -> None:
        await _move(db, render_id, _AWAITED, lacks_its_anchor=True)

    @writes
    async def note_delay(self, db: Connection, render: Render, delay: Delay) -> None:
        await _move(db, render.id, [render.state], delay=delay)

    @notes
    async def keep(
        self,
        db: Connection,
        render_id: int,
        originals: Sequence[Picture],
        revised: str | None,
        bill: Bill | None = None,
        as_they_came: Sequence[Picture] = (),
    ) -> None:
        """Stores what came, up to what was ordered. Quota for pictures that did not come is given back.

        The bill replaces what was reserved, also if the chat was erased meanwhile. `as_they_came` is for cut ones.
        """
        if not originals:
            raise ValueError("a render that brought no picture has failed")
        await enter_bill(db, render_id, bill)
        owed = {"state": RenderState.STORED, "revised_prompt": revised, "told": False, "settled": False}
        if not (render := await _move(db, render_id, _AWAITED, link=None, **owed)):
            return
        for original in originals[: render.order.picture_count]:
            await add_picture(db, replace(original, chat_id=render.chat_id))  # its group may have moved meanwhile
        await mark_due(db, render.draft_id)
        for original in as_they_came:
            await add_picture(db, replace(original, chat_id=render.chat_id), uncut)
        if len(originals) < render.order.picture_count:
            await _move(db, render_id, [RenderState.STORED], picture_count=len(originals))
            await give_quota_back(db, render)
        await db.execute(renders.update().where(_held_for(render)).values(state=RenderState.APPROVED))

    @notes
    async def fail(
        self, db: Connection, render_id: int, cause: str, detail: str = "", *, is_free: bool, bill: Bill | None = None
    ) -> None:
        """Unless it was free, its reservation stands, or the bill if the host gave one."""
        state = RenderState.FAILED if is_free else RenderState.UNKNOWN
        if cause in _UNACCOUNTED_FOR and await _is_from_a_backup(db, render_id):  # its picture may have come since
            cause, detail = RESTORED, ""
        render = await _end(db, render_id, state=state, cause=cause, detail=detail)
        if render or bill or await _is_erased(db, render_id):
            await enter_bill(db, render_id, Bill(0, 0) if is_free else bill)

    @notes
    async def refuse(self, db: Connection, render: Render, cause: str, detail: str, bill: Bill) -> None:
        """The host painted nothing, and billed for that."""
        await enter_bill(db, render.id, bill)
        billed = Billed.EXCUSED if await count_refusal(db, render.seat) <= EXCUSED_REFUSALS else Billed.COUNTED
        await _end(db, render.id, state=RenderState.FAILED, cause=cause, detail=detail, billed=billed, picture_count=1)

    @writes
    async def cancel(self, db: Connection, seat: Seat, before: int) -> list[Render]:
        """`before` keeps a late or replayed /cancel from withdrawing what was approved after it."""
        return await withdraw(db, at(renders, seat) & (renders.c.purchase_id < before))

    @notes
    async def mark_all_told(self, db: Connection, together: Sequence[Render], shown_as: str, *, after: int) -> None:
        """For renders that one message has told of. Those with pictures become `shown_as`."""
        for render in together:
            shown = {name: getattr(render.delivery, name) for name in ("file_id", "message_id", "to_check")}
            state = shown_as if render.state == RenderState.STORED else render.state
            await _move(db, render.id, [render.state], state=state, told=True, told_after=after, **shown)

    @writes
    async def settle(self, db: Connection, render_id: int, *others: int) -> None:
        await db.execute(
            renders.update().where(renders.c.id.in_([render_id, *others]), renders.c.told).values(settled=True)
        )

    @writes
    async def note_missed(self, db: Connection, render_id: int, missed: list[str]) -> None:
        await db.execute(renders.update().where(renders.c.id == render_id).values(missed=missed))

    @writes
    async def end_check(self, db: Connection, render_id: int) -> None:
        await db.execute(renders.update().where(renders.c.id == render_id).values(to_check=None))


async def withdraw(db: Connection, which: sa.ColumnElement[bool]) -> list[Render]:
    """Cancels those that are unsent or that their host can drop, and gives their quota and their price back."""
    withdrawn = await _stop(db, which, NOT_YET_SENT | _AT_ITS_HOST, state=RenderState.CANCELLED, told=True)
    stands = sa.exists().where(renders.c.purchase_id == purchases.c.id, renders.c.state != RenderState.CANCELLED)
    affected = purchases.c.id.in_([render.purchase_id for render in withdrawn])
    await db.execute(purchases.update().where(affected, ~stands).values(once=None))  # so it can be approved again
    return withdrawn


async def _enter_free(db: Connection, purchase: Purchase, order: Order, delivery: Delivery) -> bool:
    """A render that needs no painter. False if it was entered before."""
    if not await add_if_new(db, purchases, vars(purchase)):
        return False
    entered = Render(
        id=purchase.id,
        **vars(purchase.seat),
        purchase_id=purchase.id,
        day=today(),
        state=RenderState.STORED,
        order=order,
        progress=Progress(await next_round(db, purchase.chat_id, order.queue)),
        delivery=delivery,
    )
    await db.execute(renders.insert(), entered.row)
    await mark_due(db, purchase.draft_id)
    return True


async def _stop(
    db: Connection, which: sa.ColumnElement[bool], among: sa.ColumnElement[bool] = NOT_YET_SENT, **outcome: object
) -> list[Render]:
    stopping = renders.update().where(among, which).values(outcome)
    for render in (stopped := await every(db, Render.from_row, stopping.returning(renders))):
        await give_quota_back(db, render)
        await correct_charge(db, render.id, dollars=0)
    return stopped


async def _end(db: Connection, render_id: int, **outcome: object) -> Render | None:
    """For one that was sent, and brought no picture."""
    if render := await _move(db, render_id, [RenderState.SENT], link=None, **outcome):
        await give_quota_back(db, render)
        await withdraw(db, _held_for(render))
    return render


async def _is_from_a_backup(db: Connection, render_id: int) -> bool:
    return render_id <= int(await fact(db, BACKUP) or 0)


async def _is_erased(db: Connection, render_id: int) -> bool:
    return not await db.scalar(sa.select(renders.c.id).where(renders.c.id == render_id))


def _held_for(anchor: Render) -> sa.ColumnElement[bool]:
    return (renders.c.purchase_id == anchor.purchase_id) & (renders.c.state == RenderState.HELD)


async def _select_if_their_own(db: Connection, purchase: Purchase) -> None:
    """A press that is handled late, as after a kill, does not take its person back from a newer draft."""
    author = await db.scalar(sa.select(drafts.c.person_id).where(drafts.c.id == purchase.draft_id))
    if author == purchase.person_id and ((await seat_row(db, purchase.seat)).draft_id or 0) < purchase.id:
        await select_draft(db, purchase.seat, purchase.draft_id, purchase.id)


async def _move(db: Connection, render_id: int, sources: Sequence[str], **values: object) -> Render | None:
    step = renders.update().where(renders.c.id == render_id, renders.c.state.in_(sources)).values(**values)
    return await first(db, Render.from_row, step.returning(renders))
