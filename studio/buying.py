"""Buying pictures: each approval becomes priced orders in the ledger, once, and within the quota and the budget.

All presses that ask for the same picture give their purchase the same `once`, which the ledger takes only one time.
For draft 7, Approve gives `7/0`, and Sketches `7/0/sketch/`. Again or Retry on purchase 9 gives `7/9`, then `7/9/1`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import assert_never

from providers import heavy
from providers.prices import Price
from storage.records import Draft, Enlargement, Plan, Prompt, Retouch, Seat
from storage.renders import (
    NO_PURCHASE,
    PAINTED,
    Delivery,
    Finish,
    Kind,
    Large,
    Lettered,
    Order,
    Purchase,
    Render,
    RenderState,
    SetPage,
    Single,
    Sketches,
    paintings_among,
    source_of,
)
from storage.usage import Quota, Spent
from studio import characters, looks, sets, versions
from studio.core import SKETCHES, Rules, Studio
from studio.refusals import Reason, Refused
from studio.sets import PageNow, SetNow

LARGE_ROOM = 4  # ordinary pictures' worth of disk


@dataclass(frozen=True)
class Approval:
    """A person's yes, which is the only thing that buys. What it buys takes its id, so a replay buys nothing."""

    id: int
    seat: Seat
    quota: Quota = field(default_factory=dict)
    delivery: Delivery = field(default_factory=Delivery)


async def approve(studio: Studio, approval: Approval, draft: Draft, pages_shown: int = 0) -> list[Render]:
    """Buys exactly what the draft shows. Raises Refused or Spent, as all that buys does."""
    async with studio.buying_locks.of(draft.turn_id):  # two cards can show one version
        if await is_approved(studio, draft):
            raise Refused(Reason.ALREADY_APPROVED)
        match draft.subject:
            case Prompt() | Retouch():
                return await _buy(studio, approval, draft, Single())
            case Enlargement(picture_id):
                return await _buy(studio, approval, draft, Large(picture_id))
            case Plan():
                if 0 < pages_shown < (count := len((await sets.version(studio.store, draft)).to_paint)):
                    raise Refused(Reason.MORE_PAGES_TO_PAINT, count=count)
                return await buy_missing_pages(studio, approval, draft, pages_shown or None)
            case _:
                assert_never(draft.subject)


def listed_dollars(studio: Studio, draft: Draft) -> float | None:
    """Of one picture from the draft."""
    return _order(studio, draft, Single()).listed_dollars


async def listed_dollars_of_pages(studio: Studio, draft: Draft, *, follows_a_cover: bool) -> list[float | None]:
    """Of each that the plan lacks. The cover is one that is yet to be painted."""
    now = await sets.version(studio.store, draft)
    anchor_id = draft.id if follows_a_cover else await sets.anchor_for_pages(studio, now)
    return [order.listed_dollars for order in _for_pages(studio, now, now.to_paint, anchor_id, draft.id + 1)[1]]


async def sketch(studio: Studio, approval: Approval, draft: Draft) -> list[Render]:
    return await _buy(studio, approval, draft, Sketches())


async def finish(studio: Studio, approval: Approval, draft: Draft, sketch_id: int) -> list[Render]:
    return await _buy(studio, approval, draft, Finish(sketch_id))


async def repeat(studio: Studio, approval: Approval, draft: Draft, render: Render) -> list[Render]:
    """Again on a picture or a sheet, and Retry on one that failed."""
    kind = Large(draft.subject.picture_id) if isinstance(draft.subject, Enlargement) else _as_asked_for(render.kind)
    return await _buy(studio, approval, draft, kind, follows=render.purchase_id)


async def take(studio: Studio, approval: Approval, sheet: Render, sketch_id: int) -> None:
    """Makes a picture of its own of a sketch that was painted in full, for nothing."""
    await studio.require_kept(sketch_id)
    await studio.require_room(size := await studio.store.pictures.size_of(sketch_id))
    purchase = _purchase(approval, sheet.draft_id, f"take/{sketch_id}", counts_as=0)
    async with heavy.turn(size):
        if not await studio.store.ledger.take(purchase, sheet, sketch_id, approval.delivery):
            raise Refused(Reason.ALREADY_TAKEN)
    studio.painters_bell.set()


async def buy_missing_pages(
    studio: Studio, approval: Approval, draft: Draft, at_most: int | None = None
) -> list[Render]:
    """If the set has no anchor yet, the first is painted first, and the rest match it."""
    async with studio.buying_locks.of("set", sets.plan_of(draft).set_id):  # its versions share pages
        now = await sets.version(studio.store, draft)
        if not all(each.was_told_before(approval.id) for page in now.pages if not page.picture for each in page.tries):
            raise Refused(Reason.PAGES_ON_THEIR_WAY)
        if not (missing := now.to_paint[:at_most]):
            is_refused = any(each.refusal for each in now.pages)
            raise Refused(Reason.PAGE_REFUSED if is_refused else Reason.EVERY_PAGE_PAINTED)
        await _require_it_paintable(studio, draft)
        drafts, orders = _for_pages(studio, now, missing, await sets.anchor_for_pages(studio, now), approval.id)
        # The same for Approve and for every Retry, until one of them has bought.
        once = f"{draft.id}/pages/{len(await studio.store.renders.of_draft(draft.id))}"
        try:
            return await _pay(studio, approval, _purchase(approval, draft.id, once, len(missing)), orders, drafts)
        except Spent as spent:
            if spent.scope == "budget" or len(missing) == 1:
                raise
            left = await pictures_left(studio, approval.seat, approval.quota, studio.rules_of(draft.request))
            raise Refused(Reason.SET_OVER_THE_QUOTA, count=len(missing), left=left) from None


async def withdraw(studio: Studio, seat: Seat, before: int) -> list[Render]:
    """Cancels what the seat bought before that id and can still be called back, at no cost."""
    withdrawn = await studio.store.ledger.cancel(seat, before)
    studio.painters_bell.set()
    return withdrawn


def require_sketchable(draft: Draft) -> None:
    if not isinstance(draft.subject, Prompt):
        raise Refused(Reason.NOTHING_TO_SKETCH)


def require_the_sketch_count(studio: Studio, draft: Draft, shown: int) -> None:
    """A button that buys sketches may be older than the settings, and never buys more than it says."""
    if (count := studio.rules_of(draft.request).sketches_count_as) > shown:
        raise Refused(Reason.SKETCHES_COUNT_AS_MORE, count=count)


async def is_approved(studio: Studio, draft: Draft) -> bool:
    if isinstance(draft.subject, Plan):
        return plan_stands_approved(await sets.version(studio.store, draft))
    return stands_approved(paintings_among((await versions.bought_for(studio.store, draft)).of_the_version))


def plan_stands_approved(now: SetNow) -> bool:
    """What it still lacks is then bought with Retry, on its closing message."""
    own = [each for each in now.tries if each.card_draft_id == now.draft.id]
    if not now.painted and not now.is_in_force and all(each.delivery.told for each in own):
        return not now.to_paint  # it has no closing message
    return stands_approved(own) or not now.to_paint or (now.is_in_force and bool(now.painted))


def sketches_among(renders: Sequence[Render]) -> list[int]:
    """The ids of the pictures. One that came late is last, so that the others keep their numbers."""
    came = [each for each in renders if each.state in PAINTED and isinstance(each.kind, Sketches)]
    came.sort(key=lambda each: (not each.delivery.told, each.delivery.told_after or 0, each.id))
    return [picture_id for render in came for picture_id in render.picture_ids]


def stands_approved(renders: Sequence[Render]) -> bool:
    """An approval lapses when the person has been told of a failure that painted nothing."""
    return any(render.state != RenderState.FAILED or not render.delivery.told for render in renders)


async def pictures_left(studio: Studio, seat: Seat, quota: Quota, rules: Rules) -> int:
    used = await studio.store.usage.pictures_today(seat)
    left = min(limit - used[scope] for scope, limit in quota.items())
    if (budget := studio.daily_budget) is not None and (price := rules.picture_price.picture):
        if (spent := await studio.store.charges.spent_today()) > budget / 2:  # only then is it worth the queries
            order = Order(0, model=rules.image_model, queue=rules.name, price={"picture": price})
            price = await studio.store.ledger.estimate(order) or price
        left = min(left, int(round((budget - spent) / price, 6)))
    return max(0, left)


async def _buy(
    studio: Studio, approval: Approval, draft: Draft, kind: Kind, follows: int = NO_PURCHASE
) -> list[Render]:
    """`follows` is the purchase to make again."""
    await _require_it_paintable(studio, draft, source_of(kind))
    renders = [each for each in await studio.store.renders.of_draft(draft.id) if each.draft_id == draft.id]
    alike = [each for each in renders if _as_asked_for(each.kind) == kind or each.purchase_id == follows]
    if follows == NO_PURCHASE and alike and not stands_approved(alike) and alike[-1].was_told_before(approval.id):
        follows = alike[-1].purchase_id  # after a failure that cost nothing, Approve asks for the same as Retry
    once = _once(draft, kind, follows, alike, approval.id)
    orders, counts_as = await _orders_for(studio, draft, kind)
    purchase = _purchase(approval, draft.id, once, counts_as)
    return await _pay(studio, approval, purchase, [replace(order, follows=follows) for order in orders])


async def _orders_for(studio: Studio, draft: Draft, kind: Kind) -> tuple[list[Order], int]:
    """The requests that this host needs, and how many pictures of the day's quota they count as."""
    price = (rules := studio.rules_of(draft.request)).picture_price
    match kind:
        case Single() | SetPage():
            return [_order(studio, draft, replace(kind, anchor_id=await sets.anchor_of(studio, draft)))], 1
        case Sketches():
            each = SKETCHES if rules.can.pictures_per_request >= SKETCHES else 1
            sketches = Sketches(rules.sketch_quality, await sets.anchor_of(studio, draft))
            order = _order(studio, draft, sketches, price.for_sketches if rules.sketch_quality else price, each)
            return [order] * (SKETCHES // each), rules.sketches_count_as
        case Lettered():
            raise Refused(Reason.GONE)
        case Finish():
            return [_order(studio, draft, kind)], 1
        case Large():
            if not (times := rules.times_larger(draft.request.ratio)):
                raise Refused(Reason.NO_LARGER_SIZE)
            return [_order(studio, draft, kind, price.for_large(times))], 1
        case _:
            assert_never(kind)


def _for_pages(
    studio: Studio, now: SetNow, pages: Sequence[PageNow], anchor_id: int | None, first_id: int
) -> tuple[list[Draft], list[Order]]:
    """With no anchor, the first render is that of the others."""
    drafts, orders = sets.page_drafts(now, pages, anchor_id := anchor_id or first_id), []
    for render_id, page in enumerate(drafts, first_id):
        is_shown = anchor_id != render_id and sets.has_room_for_an_anchor(studio, page)
        orders.append(_order(studio, page, SetPage(now.draft.id, anchor_id if is_shown else None)))
    return drafts, orders


async def _pay(
    studio: Studio, approval: Approval, purchase: Purchase, orders: Sequence[Order], pages: Sequence[Draft] = ()
) -> list[Render]:
    """The only way to buy. `painting.py` goes on from the ledger."""
    kind, count = orders[0].kind, sum(order.picture_count for order in orders)
    await studio.require_room(count=count * (LARGE_ROOM if isinstance(kind, Large) else 1))
    renders = await studio.store.ledger.buy(
        purchase, orders, approval.delivery, quota=approval.quota, budget=studio.daily_budget, pages=pages
    )
    if not renders:
        raise Refused(Reason.ALREADY_SKETCHED if isinstance(kind, Sketches) else Reason.ALREADY_APPROVED)
    studio.painters_bell.set()
    studio.budget.note_change()
    return renders


def _purchase(approval: Approval, draft_id: int, once: str, counts_as: int) -> Purchase:
    return Purchase(id=approval.id, **vars(approval.seat), draft_id=draft_id, once=once, counts_as=counts_as)


def _order(studio: Studio, draft: Draft, kind: Kind, price: Price | None = None, count: int = 1) -> Order:
    rules = studio.rules_of(draft.request)
    order = Order(draft.id, kind, count, model=rules.image_model, queue=rules.name)
    references = len(draft.references) + bool(order.anchor_id or looks.to_send(draft, rules.can))
    references = 1 if source_of(kind) else references
    price = (price or rules.picture_price).sending(draft.prompt, references, count)
    return replace(order, price=price.model_dump(exclude_none=True))


def _as_asked_for(kind: Kind) -> Kind:
    """Without what was worked out when it was bought."""
    if isinstance(kind, Finish | Large):
        return kind
    return Sketches() if isinstance(kind, Sketches) else Single()


def _once(draft: Draft, kind: Kind, follows: int, alike: Sequence[Render], approval_id: int) -> str:
    key = f"{draft.id}/{follows}"
    if follows == NO_PURCHASE and kind != Single():
        return f"{key}/{kind.name}/{source_of(kind) or ''}"
    if not any(render.purchase_id == follows and render.state in PAINTED for render in alike):
        return key
    repeats = [render for render in alike if render.order.follows == follows]
    if not all(render.was_told_before(approval_id) for render in repeats):
        raise Refused(Reason.ON_ITS_WAY)
    return f"{key}/{len(repeats)}" if repeats else key


async def _require_it_paintable(studio: Studio, draft: Draft, source_id: int | None = None) -> None:
    studio.require_its_model(draft.request)
    rules = studio.rules_of(draft.request)
    if source_id or isinstance(draft.subject, Retouch):
        rules.require_edits()
    if source_id:
        await studio.require_kept(source_id)
    elif references := await characters.references_now(studio.store, draft):
        rules.require_references(len(references))
        if not await studio.store.pictures.are_kept(references):
            raise Refused(Reason.REFERENCE_NOT_KEPT)
