"""How many pictures a person may buy in a day, and how many they have left."""

from handlers.context.app import App
from handlers.ui.catalogue import ngettext
from storage.records import Seat
from storage.usage import Quota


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
    if (budget := app.rules.daily_budget) is not None and (price := app.rules.picture_price.picture):
        left = min(left, max(0, int(round((budget - await app.store.charges.spent_today()) / price, 6))))
    return ngettext("{count} picture left today", "{count} pictures left today", left).format(count=left)
