"""Buying a picture, and /usage."""

from datetime import UTC, datetime, timedelta

from handlers.app import App
from handlers.notice import Notice
from handlers.ui.catalogue import _, ngettext
from handlers.ui.causes import when_the_day_ends
from handlers.visit import MessageVisit, Visit
from storage.records import Draft, Seat
from storage.usage import COUNTS, Quota, Tally, today

REPORT_DAYS = 30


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


async def usage(visit: MessageVisit) -> None:
    app, seat = visit.app, visit.seat
    used, limits = await app.store.usage.pictures_today(seat), app.rules.daily_pictures
    report = [await pictures_left(app, seat), _("Used by you today: {count}").format(count=used["person"])]
    if not seat.is_private:
        report += [_("Used in this chat today: {count} of {limit}").format(count=used["chat"], limit=limits["chat"])]
    report += [when_the_day_ends()]
    if seat.is_private and seat.person_id in app.admins:
        start = (datetime.now(UTC).date() - timedelta(days=REPORT_DAYS - 1)).isoformat()
        report += await _totals(app, _("Today, of {limit} pictures").format(limit=limits["total"]), today())
        report += await _totals(app, _("Last {days} days").format(days=REPORT_DAYS), start)
    await visit.say_at_length("\n".join(report), "usage.txt")


def _quota_of(app: App, seat: Seat) -> Quota:
    limits = app.rules.daily_pictures
    return {"total": limits["total"]} if seat.person_id in app.admins else limits


async def _totals(app: App, title: str, since: str) -> list[str]:
    people, chats = await app.store.usage.tallies("person_id", since), await app.store.usage.tallies("chat_id", since)
    total = Tally(0, *(sum(getattr(tally, name) for tally in people) for name in COUNTS))
    return [
        f"\n📊 {title}",
        _line(_("Total"), total),
        *(_line(_("Person {id}").format(id=tally.id), tally) for tally in people),
        *(_line(_("Group {id}").format(id=tally.id), tally) for tally in chats if tally.id < 0),
    ]


def _line(who: str, tally: Tally) -> str:
    line = _("{who}: pictures {pictures}, requests {requests}, chat tokens {chat_tokens}, image tokens {image_tokens}")
    return line.format(who=who, **vars(tally))
