"""Buying a picture, within the day's quota."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from handlers.context import cards
from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.visit import Visit
from handlers.ui.catalogue import _, ngettext
from storage.ledger import once_for
from storage.records import FIRST_RENDER, PAINTED, Draft, Order, Purchase, Render, Seat
from storage.usage import Quota


class RenderQueue:
    def __init__(self) -> None:
        self.bell = asyncio.Event()  # rung for the painter when the queue changes
        self.outcomes = Counter[str]()


async def buy(visit: Visit, draft: Draft, *, follows: int, reply_to: int | None) -> None:
    """The only way into the ledger. `follows` is the render to paint again, or FIRST_RENDER for Approve."""
    if draft.picture_ids and not await visit.store.pictures.are_kept(draft.picture_ids):
        raise Notice(_("The picture that this draft works from is no longer kept. Send it again as a photo."))
    follows, repeats = _place_after(await visit.store.ledger.of_draft(draft.id), follows)
    once = once_for(draft.id, follows, repeats)
    purchase = Purchase(id=visit.id, **vars(visit.seat), draft_id=draft.id, once=once)
    orders, quota = [Order(draft.id, follows=follows)], _quota_of(visit.app, visit.seat)
    if not await visit.store.ledger.buy(purchase, orders, reply_to=reply_to, quota=quota, buyer=visit.name):
        raise Notice(_("That was already approved, and is bought only once."))
    visit.app.state(RenderQueue).bell.set()
    visit.acknowledge(_("Approved. Painting…"))


async def pictures_left(app: App, seat: Seat) -> str:
    used = await app.store.usage.pictures_today(seat)
    left = max(0, min(limit - used[scope] for scope, limit in _quota_of(app, seat).items()))
    return ngettext("{count} picture left today", "{count} pictures left today", left).format(count=left)


def _place_after(renders: Sequence[Render], follows: int) -> tuple[int, int]:
    """Which render the new one follows, and how many have followed that one before."""
    if follows == FIRST_RENDER:
        # After a failure that cost nothing, Approve asks for the same render as Retry.
        return renders[-1].id if renders and not cards.stands_approved(renders) else FIRST_RENDER, 0
    if not any(render.id == follows and render.state in PAINTED for render in renders):
        return follows, 0
    repeats = [render for render in renders if render.follows == follows]
    if not all(render.told for render in repeats):
        raise Notice(_("The last one is already on its way."))
    return follows, len(repeats)


def _quota_of(app: App, seat: Seat) -> Quota:
    limits = app.rules.daily_pictures
    return {"total": limits["total"]} if seat.person_id in app.admins else limits
