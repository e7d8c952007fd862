"""Buying a picture, within the day's quota."""

import asyncio
from collections import Counter

from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.visit import Visit
from handlers.ui.catalogue import _, ngettext
from storage.ledger import once_for
from storage.records import Draft, Order, Purchase, Seat
from storage.usage import Quota


class RenderQueue:
    def __init__(self) -> None:
        self.bell = asyncio.Event()  # rung for the painter when the queue changes
        self.outcomes = Counter[str]()


async def buy(visit: Visit, draft: Draft, *, follows: int, reply_to: int | None) -> None:
    """The only way into the ledger."""
    if draft.picture_ids and not await visit.store.pictures.are_kept(draft.picture_ids):
        raise Notice(_("The picture that this draft works from is no longer kept. Send it again as a photo."))
    purchase = Purchase(id=visit.id, **vars(visit.seat), draft_id=draft.id, once=once_for(draft.id, follows))
    orders, quota = [Order(draft.id, follows=follows)], _quota_of(visit.app, visit.seat)
    if not await visit.store.ledger.buy(purchase, orders, reply_to=reply_to, quota=quota):
        raise Notice(_("That was already approved, and is bought only once."))
    visit.app.state(RenderQueue).bell.set()
    visit.acknowledge(_("Approved. Painting…"))


async def pictures_left(app: App, seat: Seat) -> str:
    used = await app.store.usage.pictures_today(seat)
    left = max(0, min(limit - used[scope] for scope, limit in _quota_of(app, seat).items()))
    return ngettext("{count} picture left today", "{count} pictures left today", left).format(count=left)


def _quota_of(app: App, seat: Seat) -> Quota:
    limits = app.rules.daily_pictures
    return {"total": limits["total"]} if seat.person_id in app.admins else limits
