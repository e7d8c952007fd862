"""Buying a picture, within the day's quota."""

from collections.abc import Sequence

from handlers.context import anchors, cards
from handlers.context.charging import watch_budget
from handlers.context.notice import Notice
from handlers.context.visit import PressVisit, Visit
from handlers.renders.abilities import (
    require_its_references,
    require_room,
)
from handlers.renders.orders import orders_for
from handlers.renders.queue import RenderQueue
from handlers.renders.quotas import quota_of
from handlers.ui.catalogue import _
from storage.ledger import once_for
from storage.records import FIRST_RENDER, PAINTED, Draft, Kind, Order, Purchase, Render

LARGE_ROOM = 4  # ordinary pictures' worth of disk


async def buy(
    visit: Visit,
    draft: Draft,
    *,
    follows: int,
    reply_to: int | None,
    kind: str = Kind.PICTURE,
    source_id: int | None = None,
) -> None:
    """`follows` is the purchase to make again, or FIRST_RENDER for the first of its kind."""
    app = visit.app
    if kind == Kind.PICTURE and draft.enlarges:
        kind, source_id = Kind.LARGE, draft.enlarges
    await require_its_references(app, draft, source_id)
    everything = await app.store.ledger.of_draft(draft.id, with_sketches=True)
    paintings = [render for render in everything if render.kind != Kind.SKETCH]
    if kind == Kind.PICTURE and follows == FIRST_RENDER and cards.stands_approved(paintings):  # as by a sketch's Paint
        raise bought_once()
    alike = [render for render in everything if (render.kind, render.source_id) == (kind, source_id)]
    follows, repeats = _place_after(alike, follows, visit.id)
    once = once_for(draft.id, follows, repeats)
    if follows == FIRST_RENDER and kind != Kind.PICTURE:
        once += f"/{kind}/{source_id or ''}"
    anchor_id = None if source_id else await anchors.anchor_of(app, draft)
    wanted = Order(draft.id, follows=follows, kind=kind, source_id=source_id, anchor_id=anchor_id)
    orders, counts_as = orders_for(app.rules, draft, wanted)
    purchase = Purchase(id=visit.id, **vars(visit.seat), draft_id=draft.id, once=once, counts_as=counts_as)
    if not await pay(visit, purchase, orders, reply_to):
        if kind == Kind.SKETCH:
            raise Notice(_("This card has had its sketches. For four more, press Again under the sheet."))
        raise bought_once()


async def pay(
    visit: Visit, purchase: Purchase, orders: Sequence[Order], reply_to: int | None, pages: Sequence[Draft] = ()
) -> bool:
    """The only way to buy. False if this was bought before."""
    app, kind = visit.app, orders[0].kind
    await require_a_person(visit)
    await require_room(
        app, count=sum(order.picture_count for order in orders) * (LARGE_ROOM if kind == Kind.LARGE else 1)
    )
    quota, budget = quota_of(app, visit.seat), app.rules.daily_budget
    if not await app.store.ledger.buy(
        purchase, orders, reply_to=reply_to, quota=quota, buyer=visit.name, budget=budget, pages=pages
    ):
        return False
    app.state(RenderQueue).bell.set()
    visit.acknowledge(_("Sketching…") if kind == Kind.SKETCH else _("Approved. Painting…"))
    app.tasks.spawn(watch_budget(app))
    return True


def require_the_count_it_shows(visit: PressVisit) -> None:
    """For a button that buys sketches, which may be older than the settings."""
    if (count := visit.app.rules.sketches_count_as) > visit.press.number:
        text = _("Sketches now use {count} of your pictures, so nothing was bought. A new card's button will say so.")
        raise Notice(text.format(count=count))


def bought_once() -> Notice:
    return Notice(_("That was already approved, and is bought only once."))


async def require_a_person(visit: Visit) -> None:
    """A post made as a channel or anonymously could be by any member, also one who may not buy. A press says who."""
    if visit.seat.person_id > 0:
        return
    access = visit.store.access
    seen = access.members[visit.seat.chat_id] | access.members.get(visit.chat.former_id or 0, set())
    spent = await visit.store.usage.people_who_bought(at_least=visit.app.rules.daily_pictures["person"])
    is_one_barred = any(access.decisions.get(each) is False or each in spent for each in seen - visit.app.admins)
    if is_one_barred or seen & access.limits.keys():
        raise Notice(_("In this group I need to know who is buying. Please press Approve on the card."))


def _place_after(renders: Sequence[Render], follows: int, press_id: int) -> tuple[int, int]:
    """Which purchase the new one follows, and how many have followed that one before."""
    if follows == FIRST_RENDER:
        # After a failure that cost nothing, Approve asks for the same render as Retry.
        is_reopened = renders and not cards.stands_approved(renders) and renders[-1].was_told_before(press_id)
        return (renders[-1].purchase_id or 0) if is_reopened else FIRST_RENDER, 0
    if not any(render.purchase_id == follows and render.state in PAINTED for render in renders):
        return follows, 0
    repeats = [render for render in renders if render.follows == follows]
    if not all(render.was_told_before(press_id) for render in repeats):
        raise Notice(_("The last one is already on its way."))
    return follows, len(repeats)
