"""Buying a picture, within the day's quota."""

from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.visit import Visit
from handlers.ui.catalogue import _, ngettext
from storage.records import Draft, Seat
from storage.usage import Quota


async def buy(visit: Visit, draft: Draft, *, follows: int, reply_to: int | None) -> None:
    """The only way into the ledger."""
    if draft.picture_ids and not await visit.store.pictures.are_kept(draft.picture_ids):
        raise Notice(_("The picture that this draft works from is no longer kept. Send it again as a photo."))
    quota = _quota_of(visit.app, visit.seat)
    ledger = visit.store.ledger
    if not await ledger.approve(visit.id, visit.seat, draft.id, follows=follows, reply_to=reply_to, quota=quota):
        raise Notice(_("That was already approved, and is bought only once."))
    visit.app.painter_bell.set()
    visit.acknowledge(_("Approved. Painting…"))


async def pictures_left(app: App, seat: Seat) -> str:
    used = await app.store.usage.pictures_today(seat)
    left = max(0, min(limit - used[scope] for scope, limit in _quota_of(app, seat).items()))
    return ngettext("{count} picture left today", "{count} pictures left today", left).format(count=left)


def _quota_of(app: App, seat: Seat) -> Quota:
    limits = app.rules.daily_pictures
    return {"total": limits["total"]} if seat.person_id in app.admins else limits
