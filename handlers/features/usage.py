"""/usage."""

from dataclasses import astuple
from datetime import UTC, datetime, timedelta

from handlers.context.admins import called
from handlers.context.app import App
from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _, ngettext
from handlers.ui.causes import when_the_day_ends
from handlers.ui.text import dollars
from storage.usage import Tally, today

REPORT_DAYS = 30


async def usage(visit: MessageVisit) -> None:
    app, seat = visit.app, visit.seat
    used = await app.store.usage.pictures_today(seat)
    report = [await app.pictures_left(seat), _("Used by you today: {count}").format(count=used["person"])]
    if not seat.is_private:
        limit = app.permissions.limit_of_chat(seat.chat_id)
        is_over = used["chat"] > limit  # which was lowered, or which the bot's admins are exempt from
        text = (
            _("Used in this chat today: {count}. None is left.")
            if is_over
            else _("Used in this chat today: {count} of {limit}")
        )
        report += [text.format(count=used["chat"], limit=limit)]
        if (own := app.permissions.quota_of(seat).get("member")) is not None:
            report += [_("Your daily limit in this group: {count}").format(count=own)]
    report += [when_the_day_ends()]
    if seat.is_private and seat.person_id in app.admins.ids:
        report += await _bill(app)
    await visit.say_at_length("\n".join(report), "usage.txt")


async def _bill(app: App) -> list[str]:
    start = (datetime.now(UTC).date() - timedelta(days=REPORT_DAYS - 1)).isoformat()
    pictures, budget = app.permissions.daily_pictures["total"], app.studio.daily_budget
    title = _("Today (limit: {limit} pictures)") if budget is None else _("Today (limit: {limit} pictures, {budget})")
    bill = await _totals(app, title.format(limit=pictures, budget=dollars(budget or 0)), today())
    bill += await _totals(app, _("Last {days} days").format(days=REPORT_DAYS), start)
    bill += ["\n" + _("Tokens are given as chat + image.")]
    unpriced = {item.model for item in await app.store.charges.by_model(start) if item.unpriced}
    if models := sorted(unpriced - {""}):
        bill += [
            "\n" + _("No price was known for {models}. The setting PRICES gives one.").format(models=", ".join(models))
        ]
    if "" in unpriced:
        bill += ["\n" + _("What was used before this bot kept prices is unknown.")]
    return bill


async def _totals(app: App, title: str, since: str) -> list[str]:
    people, chats = await app.store.usage.tallies("person_id", since), await app.store.usage.tallies("chat_id", since)
    total = Tally(0, *map(sum, zip(*(astuple(tally)[1:] for tally in people), strict=True)))
    # An anonymous admin is a person with the group's id, whom the group's line already holds.
    groups = {tally.id: tally for tally in chats if tally.id < 0}
    alone = [tally for tally in people if tally.id not in groups]
    return [
        f"\n📊 {title}",
        _entry(_("Total"), total),
        *(_entry(called(app.store, each.id) if each.id else "inkbot doctor", each) for each in alone),
        *([_("Of all that, in groups:")] if groups else []),
        *(_entry(called(app.store, each.id), each) for each in groups.values()),
    ]


def _entry(who: str, tally: Tally) -> str:
    """Two lines, each short enough for a phone."""
    known = [dollars(tally.dollars)] if tally.dollars or not tally.unpriced else []
    cost = " + ".join(known + ([_("unknown cost")] if tally.unpriced else []))
    bought = ngettext("{who}: {cost}, {pictures} picture", "{who}: {cost}, {pictures} pictures", tally.pictures)
    used = ngettext(
        "{requests} request, {chat_tokens} + {image_tokens} tokens",
        "{requests} requests, {chat_tokens} + {image_tokens} tokens",
        tally.requests,
    )
    return f"{bought}\n    {used}".format(who=who, cost=cost, **vars(tally))
