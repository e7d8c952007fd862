"""/usage."""

from datetime import UTC, datetime, timedelta

from handlers.context.app import App
from handlers.context.visit import MessageVisit
from handlers.renders.spending import pictures_left
from handlers.ui.catalogue import _
from handlers.ui.causes import when_the_day_ends
from storage.usage import COUNTS, Tally, today

REPORT_DAYS = 30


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
