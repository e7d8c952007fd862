"""Buying a picture, within the day's quota."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from handlers.context import admins, cards
from handlers.context.app import App
from handlers.context.charging import watch_budget
from handlers.context.job import running_jobs
from handlers.context.notice import Notice
from handlers.context.visit import PressVisit, Visit
from handlers.renders.abilities import require_edits, require_kept, require_references
from handlers.renders.orders import orders_for
from handlers.ui.catalogue import _, ngettext
from storage.ledger import once_for
from storage.records import FIRST_RENDER, PAINTED, Draft, Kind, Order, Purchase, Render, Seat, TurnState
from storage.usage import Quota

LARGE_ROOM = 4  # ordinary pictures' worth of disk


class RenderQueue:
    def __init__(self) -> None:
        self.bell = asyncio.Event()  # rung for the painter when the queue changes
        self.outcomes = Counter[str]()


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
    anchor_id = None if source_id else await cards.anchor_of(app, draft)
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


async def require_its_references(app: App, draft: Draft, source_id: int | None = None) -> None:
    if draft.retouches or source_id:
        require_edits(app)
    if source_id:
        await require_kept(app, source_id)
        return
    require_references(app, len(draft.picture_ids))
    if draft.picture_ids and not await app.store.pictures.are_kept(draft.picture_ids):
        raise Notice(_("The picture that this draft works from is no longer kept. Send it again as a photo."))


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


async def require_room(app: App, size: int | None = None, count: int = 1) -> None:
    """For a photo of that size, or else for pictures that are about to be bought."""

    def advice() -> str:
        return _(
            "⚠️ The bot's disk is nearly full, so it takes no pictures. Free some space, or set KEEP_ORIGINALS_DAYS."
        )

    if not await app.store.pictures.has_room(size, count):
        admins.note_trouble(app, "disk", advice)
        raise Notice(
            _("⚠️ My disk has no room for a picture, so nothing was bought or kept. The bot's admin has been told.")
        )
    if size is None:
        admins.note_mended(app, "disk")


async def card_to_buy_from(visit: Visit, draft: Draft, preferred: int | None = None) -> int | None:
    """For an approval that is not a press on the card. A draft that no card shows is shown instead of bought."""
    card_id = await cards.id_of_card(visit.app, draft.id, preferred)
    if not card_id and not await _is_on_an_unrecorded_card(visit, draft):
        await cards.send(visit, draft)
        raise Notice(_("No card showed this draft any more, so here it is. Press Approve to have it painted."))
    return card_id


def quota_of(app: App, seat: Seat) -> Quota:
    """A private chat has its person's id, and so their own limit. Of the others, an admin meets only the total."""
    own, quota = app.store.access.limits, app.rules.daily_pictures.copy()
    if seat.person_id in app.admins:
        quota = {"total": quota["total"]}
    else:
        quota["chat"] = limit_of_chat(app, seat.chat_id)
    if seat.person_id in own:
        quota["person"] = own[seat.person_id]
    return quota


def limit_of_chat(app: App, chat_id: int) -> int:
    own = app.store.access.limits
    return next(
        (own[each] for each in app.store.chats.ids_of(chat_id) if each in own), app.rules.daily_pictures["chat"]
    )


async def pictures_left(app: App, seat: Seat) -> str:
    used = await app.store.usage.pictures_today(seat)
    left = max(0, min(limit - used[scope] for scope, limit in quota_of(app, seat).items()))
    if (budget := app.rules.daily_budget) is not None and (price := app.rules.prices[app.rules.image_model].picture):
        left = min(left, max(0, int(round((budget - await app.store.charges.spent_today()) / price, 6))))
    return ngettext("{count} picture left today", "{count} pictures left today", left).format(count=left)


async def _is_on_an_unrecorded_card(visit: Visit, draft: Draft) -> bool:
    """One that went out a moment ago, or that stayed behind when its group became a supergroup."""
    if any(
        job.turn.id == draft.id and job.turn.state == TurnState.CLOSED and job.message.message_id
        for job in running_jobs(visit.app)
    ):
        return True
    turn = await visit.store.turns.get(draft.chat_id, draft.turn_id)
    return bool(visit.chat.former_id and turn and not turn.message_id)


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
