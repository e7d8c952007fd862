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
from typing import NamedTuple

import sqlalchemy as sa

from storage.database import Connection, Queries, notes, reads, writes
from storage.facts import BUDGET, PAUSE
from storage.pictures import Picture, add_picture, copy_picture
from storage.records import DEFAULT_MODEL, IDS_PER_DAY, IDS_PER_SECOND, IDS_PER_UPDATE, Draft, Json, Seat
from storage.renders import (
    PAINTED,
    UNSENT,
    Billed,
    Delay,
    Delivery,
    Finish,
    Large,
    Lettered,
    Order,
    Progress,
    Purchase,
    Render,
    RenderState,
    SetPage,
    Single,
)
from storage.search_index import mark_due
from storage.seats import seat_row, select_draft
from storage.sql import FINISHED, UNSETTLED, add_if_new, at, every, first, matching, put, unerased
from storage.tables import drafts, editions, facts, purchases, renders, uncut
from storage.usage import (
    Charge,
    Quota,
    Spent,
    charged_for,
    correct_charge,
    count,
    count_refusal,
    pictures_today,
    reserve_dollars,
    spent_today,
    today,
)

EXCUSED_REFUSALS = 3  # a day for each person, of those that the host bills
LONGEST_PAUSE = 600  # seconds; more means that the clock was set back
# The causes that the ledger gives by itself.
OVER_BUDGET, RESTORED, MODEL_REMOVED = "over_budget", "restored", "model_removed"

_COUNTS = renders.c.state.not_in([RenderState.FAILED, RenderState.CANCELLED]) | (renders.c.billed == Billed.COUNTED)
_UNSENT = UNSETTLED & renders.c.state.in_(UNSENT)
_AT_ITS_HOST = (
    UNSETTLED & (renders.c.state == RenderState.SENT) & renders.c.job_id.is_not(None) & renders.c.link.is_(None)
)
_FACT = sa.select(facts.c.value).where(matching(facts, "name"))
_OF_THE_USUAL_SIZE = [Single.name, SetPage.name, Finish.name]
_AWAITED = (RenderState.SENT, RenderState.UNKNOWN)
_QUEUE_ORDER = (renders.c.round, renders.c.id)
_OF_DRAFT = (
    renders.select()
    .where(
        matching(renders, "draft_id") | (renders.c.set_id == sa.bindparam("draft_id")),
        renders.c.state != RenderState.CANCELLED,
    )
    .order_by(renders.c.id)
)
_ON_A_CARD = (renders.c.draft_id, renders.c.set_id)  # the ways in which a render belongs to a card's draft
_OF_PROMPT = (
    sa.select(drafts.c.ratio, renders)
    .join_from(drafts, renders)
    .where(matching(drafts, "turn_id"), renders.c.state != RenderState.CANCELLED)
    .order_by(renders.c.id)
)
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
        first_round = await _next_round(db, seat.chat_id, orders[0].queue)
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
        await reserve_dollars(db, [await _charge_for(db, render) for render in entered], budget)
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
            earlier = _showing(shown) & (renders.c.id != purchase.id)
            await db.execute(renders.update().where(earlier).values(is_replaced=True))

    @reads
    async def as_last_shown(self, db: Connection, picture: Render) -> Render:
        """The render that has that picture's latest lettering."""
        query = renders.select().where(_showing(picture), ~renders.c.is_replaced)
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
        if await _pause(db, queue):
            return None
        # A write first, so that two processes cannot both count on the last of the budget.
        await db.execute(facts.update().where(facts.c.name == BUDGET).values(value=facts.c.value))
        waiting = renders.select().where(_waiting_in(queue))
        head = waiting.where(renders.c.id == render_id) if render_id else waiting.order_by(*_QUEUE_ORDER).limit(1)
        while render := await first(db, Render.from_row, head.with_for_update()):
            charge = await _charge_for(db, render)
            if budget is None or not charge.dollars or await _fits(db, charge.dollars, budget):
                await correct_charge(db, render.id, dollars=charge.dollars, day=charge.day)
                delay = sa.case((renders.c.delay.is_not(None), Delay.OVER.value))
                sent = {"state": RenderState.SENT, "sent_at": time.time(), "delay": delay, "job_id": job_id}
                return await _move(db, render.id, [RenderState.APPROVED], **sent)
            await _stop(db, renders.c.purchase_id == render.purchase_id, state=RenderState.FAILED, cause=OVER_BUDGET)
        return None

    @reads
    async def estimate(self, db: Connection, order: Order) -> float | None:
        return await _estimate(db, order)

    @notes
    async def pause_for(self, db: Connection, seconds: float, queues: Collection[str]) -> None:
        """No painter claims a render of theirs meanwhile."""
        for queue in sorted(queues):
            until = time.time() + max(seconds, await _pause(db, queue))
            await put(db, facts, {"name": PAUSE.format(queue=queue), "value": str(until)})

    @reads
    async def pause(self, db: Connection, queue: str) -> float:
        """Its seconds that are left."""
        return await _pause(db, queue)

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
        await _charge(db, render_id, bill)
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
        await _charge(db, render_id, bill)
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
            await _give_back(db, render)
        await db.execute(renders.update().where(_held_for(render)).values(state=RenderState.APPROVED))

    @notes
    async def fail(
        self, db: Connection, render_id: int, cause: str, detail: str = "", *, is_free: bool, bill: Bill | None = None
    ) -> None:
        """Unless it was free, its reservation stands, or the bill if the host gave one."""
        state = RenderState.FAILED if is_free else RenderState.UNKNOWN
        render = await _end(db, render_id, state=state, cause=cause, detail=detail)
        if render or bill or await _is_erased(db, render_id):
            await _charge(db, render_id, Bill(0, 0) if is_free else bill)

    @notes
    async def refuse(self, db: Connection, render: Render, cause: str, detail: str, bill: Bill) -> None:
        """The host painted nothing, and billed for that."""
        await _charge(db, render.id, bill)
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
        return await every(db, Render.from_row, renders.select().where(UNSETTLED).order_by(*_QUEUE_ORDER))

    @reads
    async def of_draft(self, db: Connection, draft_id: int) -> list[Render]:
        """Those that were not withdrawn. A plan's are those of its pages."""
        return await every(db, Render.from_row, _OF_DRAFT, {"draft_id": draft_id})

    @reads
    async def of_prompt(self, db: Connection, turn_id: int) -> list[tuple[Render, str]]:
        """Those of all the drafts that share what that turn wrote. Each comes with its ratio."""
        return await every(db, lambda ratio, **row: (Render.from_row(**row), ratio), _OF_PROMPT, {"turn_id": turn_id})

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
    async def of_drafts(self, db: Connection, draft_ids: Sequence[int]) -> list[Render]:
        query = renders.select().where(renders.c.draft_id.in_(draft_ids))
        return await every(db, Render.from_row, query.order_by(renders.c.id))

    @reads
    async def of_purchase(self, db: Connection, purchase_id: int) -> list[Render]:
        query = renders.select().where(renders.c.purchase_id == purchase_id, unerased(renders))
        return await every(db, Render.from_row, query.order_by(renders.c.id))

    @reads
    async def place_in_queue(self, db: Connection, render: Render) -> int:
        not_later = sa.tuple_(*_QUEUE_ORDER) <= (render.progress.round, render.id)
        waiting = sa.select(sa.func.count()).where(_waiting_in(render.order.queue), not_later)
        return await db.scalar(waiting) or 1

    @reads
    async def unchecked(self, db: Connection) -> list[Render]:
        return await every(db, Render.from_row, renders.select().where(renders.c.to_check > 0, unerased(renders)))

    @writes
    async def note_missed(self, db: Connection, render_id: int, missed: list[str]) -> None:
        await db.execute(renders.update().where(renders.c.id == render_id).values(missed=missed))

    @writes
    async def end_check(self, db: Connection, render_id: int) -> None:
        await db.execute(renders.update().where(renders.c.id == render_id).values(to_check=None))


async def withdraw(db: Connection, which: sa.ColumnElement[bool]) -> list[Render]:
    """Cancels those that are unsent or that their host can drop, and gives their quota and their price back."""
    withdrawn = await _stop(db, which, _UNSENT | _AT_ITS_HOST, state=RenderState.CANCELLED, told=True)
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
        progress=Progress(await _next_round(db, purchase.chat_id, order.queue)),
        delivery=delivery,
    )
    await db.execute(renders.insert(), entered.row)
    await mark_due(db, purchase.draft_id)
    return True


def _showing(picture: Render) -> sa.ColumnElement[bool]:
    its_lettered = (renders.c.kind == Lettered.name) & (renders.c.source_id == picture.clean_id)
    is_since = (renders.c.chat_id == picture.chat_id) & (renders.c.id >= picture.clean_id)
    return is_since & ((renders.c.id == picture.clean_id) | its_lettered)


def _waiting_in(queue: str) -> sa.ColumnElement[bool]:
    return UNSETTLED & (renders.c.state == RenderState.APPROVED) & _in(queue)


def _in(queue: str) -> sa.ColumnElement[bool]:
    """As an expression, or SQLite would take the queue's index, and walk all that it has ever held."""
    return renders.c.queue.concat("") == queue


async def _stop(
    db: Connection, which: sa.ColumnElement[bool], among: sa.ColumnElement[bool] = _UNSENT, **outcome: object
) -> list[Render]:
    stopping = renders.update().where(among, which).values(outcome)
    for render in (stopped := await every(db, Render.from_row, stopping.returning(renders))):
        await _give_back(db, render)
        await correct_charge(db, render.id, dollars=0)
    return stopped


async def _end(db: Connection, render_id: int, **outcome: object) -> Render | None:
    """For one that was sent, and brought no picture."""
    if render := await _move(db, render_id, [RenderState.SENT], link=None, **outcome):
        await _give_back(db, render)
        await withdraw(db, _held_for(render))
    return render


async def _pause(db: Connection, queue: str) -> float:
    left = float(await db.scalar(_FACT, {"name": PAUSE.format(queue=queue)}) or 0) - time.time()
    return left if 0 < left < LONGEST_PAUSE else 0


async def _is_erased(db: Connection, render_id: int) -> bool:
    return not await db.scalar(sa.select(renders.c.id).where(renders.c.id == render_id))


def _held_for(anchor: Render) -> sa.ColumnElement[bool]:
    return (renders.c.purchase_id == anchor.purchase_id) & (renders.c.state == RenderState.HELD)


async def _select_if_their_own(db: Connection, purchase: Purchase) -> None:
    """A press that is handled late, as after a kill, does not take its person back from a newer draft."""
    author = await db.scalar(sa.select(drafts.c.person_id).where(drafts.c.id == purchase.draft_id))
    if author == purchase.person_id and ((await seat_row(db, purchase.seat)).draft_id or 0) < purchase.id:
        await select_draft(db, purchase.seat, purchase.draft_id)


async def _charge_for(db: Connection, render: Render) -> Charge:
    order, dollars = render.order, await _estimate(db, render.order, render.purchase_id)
    return replace(Charge.of(render.seat, "image", order.kind.name, order.model, dollars), id=str(render.id))


async def _estimate(db: Connection, order: Order, purchase_id: int | None = None) -> float | None:
    """Its listed price, and as much more as those like it have just cost, since a host may charge above its list.

    That takes one of its own purchase, or else both of the day's last two: one dear picture must not bar everyone.
    """
    dollars, kinds = (
        order.listed_dollars,
        _OF_THE_USUAL_SIZE if order.kind.name in _OF_THE_USUAL_SIZE else [order.kind.name],
    )
    alike = {
        "model": order.model,
        "kinds": kinds,
        "day": today(),
        "since": int(time.time()) * IDS_PER_SECOND - IDS_PER_DAY,
    }
    latest = await every(db, Render.from_row, _LAST_PAINTED.where(_in(order.queue)), alike) if dollars != 0 else []
    own = [each for each in latest if each.purchase_id == purchase_id]
    if own or len(latest) == 2:
        excesses = [
            ((await charged_for(db, each.id) or 0) - (each.order.listed_dollars or 0)) / each.order.picture_count
            for each in own or latest
        ]
        if min(excesses) > 0:
            dollars = (dollars or 0) + min(excesses) * order.picture_count
    return dollars


async def _charge(db: Connection, render_id: int, bill: Bill | None) -> None:
    if bill:
        await correct_charge(db, render_id, **{name: each for name, each in bill._asdict().items() if each is not None})


async def _fits(db: Connection, dollars: float, budget: float) -> bool:
    """Beside what is spent or on its way. What still waits has its own turn to come."""
    waiting = sa.select(sa.cast(renders.c.id, sa.Text)).where(_UNSENT)
    return round(await spent_today(db, but=waiting) + dollars, 9) <= budget


async def _give_back(db: Connection, render: Render) -> None:
    """A purchase never counts as more than those of its pictures that came or may be billed."""
    its_purchase = purchases.c.id == render.purchase_id
    # Locked, because two painters may each be failing a render of it.
    counted = await db.scalar(sa.select(purchases.c.counts_as).where(its_purchase).with_for_update()) or 0
    billable = sa.select(sa.func.sum(renders.c.picture_count)).where(renders.c.purchase_id == render.purchase_id)
    if (left := await db.scalar(billable.where(_COUNTS)) or 0) < counted:
        await db.execute(purchases.update().where(its_purchase).values(counts_as=left))
        await count(db, render.day, render.seat, pictures=left - counted)


async def _move(db: Connection, render_id: int, sources: Sequence[str], **values: object) -> Render | None:
    step = renders.update().where(renders.c.id == render_id, renders.c.state.in_(sources)).values(**values)
    return await first(db, Render.from_row, step.returning(renders))


async def _next_round(db: Connection, chat_id: int, queue: str) -> int:
    """Fair queueing: a chat gets one render a round, and a newcomer joins the round being painted."""
    rounds = sa.select(renders.c.round).limit(1)
    sent = rounds.where(renders.c.queue == queue, renders.c.sent_at.is_not(None))
    painting = await db.scalar(sent.order_by(renders.c.round.desc()))
    own = rounds.where(renders.c.chat_id == chat_id, _in(queue), renders.c.state != RenderState.CANCELLED)
    previous = await db.scalar(own.order_by(renders.c.id.desc()))
    return max(painting or 0, 0 if previous is None else previous + 1)
