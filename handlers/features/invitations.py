"""/invite and /limit: the terms on which someone may buy pictures. `entry.links` takes the link when it is opened."""

import re
import secrets
import unicodedata

from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.people import ID_PATTERN, called
from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _, ngettext
from handlers.ui.text import lines, paragraphs
from storage.records import Invitation

DAYS_OPEN = 7
MOST_PICTURES = 1_000_000
PREFIX = "invite-"
_NUMBER = r"[0-9]{1,18}"


async def invite(visit: MessageVisit) -> None:
    if not (typed := _match(f"({_NUMBER})?", visit)):
        raise Notice(_("Send /invite alone, or with the number of pictures a day, as in /invite 5."))
    code = PREFIX + secrets.token_hex(12)
    made = await visit.store.access.invite(Invitation(visit.id, code, visit.seat.person_id, _pictures(typed[1])))
    terms = _("This link lets in the first person who opens it, within {days} days.").format(days=DAYS_OPEN)
    link = f"https://t.me/{visit.app.username}?start={made.code}"
    await visit.say(paragraphs(lines(terms, _their_limit(visit.app, made.pictures)), link))


async def limit(visit: MessageVisit) -> None:
    if not (typed := _match(rf"({ID_PATTERN})(?:[\s,]+({_NUMBER}))?", visit)):
        raise Notice(
            _(
                "Give an id and the pictures a day, as in /limit 12345 5. "
                "The id alone returns to the default. /usage shows ids."
            )
        )
    store, pictures = visit.store, _pictures(typed[2])
    target = store.chats.present_id(int(typed[1]))
    if pictures is None:
        for each in store.chats.ids_of(target):
            await store.access.drop_limit(each)
        text = _("{who} has the default limit again.")
    else:
        await store.access.set_limit(target, pictures)
        text = ngettext("{who} may buy {count} picture a day.", "{who} may buy {count} pictures a day.", pictures)
    await visit.say(text.format(who=called(visit.app, target), count=pictures))


def _match(pattern: str, visit: MessageVisit) -> re.Match[str] | None:
    """A Chinese keyboard types full-width digits."""
    return re.fullmatch(pattern, unicodedata.normalize("NFKC", visit.text).strip())


def _pictures(typed: str | None) -> int | None:
    if typed and int(typed) > MOST_PICTURES:
        raise Notice(_("That is over the limit of {count} pictures a day.").format(count=f"{MOST_PICTURES:,}"))
    return int(typed) if typed else None


def _their_limit(app: App, pictures: int | None) -> str:
    count = app.rules.daily_pictures["person"] if pictures is None else pictures
    text = ngettext("They may buy {count} picture a day.", "They may buy {count} pictures a day.", count)
    return text.format(count=count)
