"""The /start links that let someone in: an invitation, and that of the first admin."""

import secrets
from contextlib import suppress

from telegram import BotCommandScopeChat
from telegram.error import TelegramError

from handlers.context.admins import language_of
from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.visit import MessageVisit
from handlers.features.access.governing import NUMBER, match, typed_limit
from handlers.ui.catalogue import _, ngettext, speaking
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.text import lines, paragraphs
from storage.access import Invitation
from storage.records import IDS_PER_DAY

DAYS_OPEN = 7  # for an invitation
PREFIX = "invite-"
FIRST_ADMIN, CLAIM_CODE = "first_admin", "claim_code"


async def invite(visit: MessageVisit) -> None:
    if not (typed := match(f"({NUMBER})?", visit)):
        raise Notice(_("Send /invite alone, or with the number of pictures a day, as in /invite 5."))
    code = PREFIX + secrets.token_hex(12)
    made = await visit.store.access.invite(Invitation(visit.id, code, visit.seat.person_id, typed_limit(typed[1])))
    terms = _("This link lets in the first person who opens it, within {days} days.").format(days=DAYS_OPEN)
    link = f"https://t.me/{visit.app.username}?start={made.code}"
    text: str = paragraphs(lines(terms, _their_limit(visit.app, made.pictures)), link)
    if not visit.seat.is_private:  # where any member could take it
        try:
            await visit.app.messenger.send(Address(visit.seat.person_id), Content(text))
        except Undeliverable:
            advice = _("An invitation goes only to you. Open @{bot}, and send /invite there.")
            raise Notice(advice.format(bot=visit.app.username)) from None
        text = _("I have sent you the invitation in private.")
    await visit.say(text)


def _their_limit(app: App, pictures: int | None) -> str:
    count = app.permissions.daily_pictures["person"] if pictures is None else pictures
    text = ngettext("They may buy {count} picture a day.", "They may buy {count} pictures a day.", count)
    return lines(text.format(count=count), caveat_on_the_total(app, count))


async def find_admins(app: App) -> str | None:
    """Adds the admin who came by link. While there is no admin at all, returns that link."""
    if claimed := await app.store.facts.get(FIRST_ADMIN):
        app.admins.ids.add(int(claimed))
    if app.admins.ids:
        return None
    # The code is stored, so that a link opened while the bot was down still works.
    await app.store.facts.establish(CLAIM_CODE, secrets.token_urlsafe(18))
    return f"https://t.me/{app.username}?start={await app.store.facts.get(CLAIM_CODE)}"


async def open_link(visit: MessageVisit) -> str:
    """Lets the person in, if this is the first admin's link or an invitation. Returns why not, for one that is used."""
    if visit.words.command != "start" or not visit.seat.is_private:
        return ""
    if not visit.app.admins.ids:
        await _claim(visit)
    return "" if visit.app.permissions.admits(visit.seat) else await _accept(visit)


async def _claim(visit: MessageVisit) -> None:
    code, person_id = await visit.store.facts.get(CLAIM_CODE), visit.seat.person_id
    is_right = code and secrets.compare_digest(code.encode(), visit.text.encode())
    if is_right and await appoint(visit.app, person_id):
        await visit.say(
            _(
                "You are now this bot's admin. /invite lets a friend in. "
                "When others write to it, I will ask you whether to let them in."
            )
        )


async def _accept(visit: MessageVisit) -> str:
    app, person_id = visit.app, visit.seat.person_id
    if not visit.text.startswith(PREFIX) or person_id in app.store.access.decisions:  # a link does not undo /deny
        return ""
    made_since = visit.id - DAYS_OPEN * IDS_PER_DAY
    if not (invitation := await app.store.access.accept(visit.text, person_id, made_since=made_since)):
        return _("That invitation has been used, or has run out.")
    app.tasks.spawn(_tell_of_arrival(app, invitation, visit.name, person_id))
    return ""


async def _tell_of_arrival(app: App, invitation: Invitation, name: str, person_id: int) -> None:
    with speaking(await language_of(app.store, invitation.admin_id)), suppress(Undeliverable):
        text = _("{name} (id {id}) has come in by your invitation.").format(name=name, id=person_id)
        await app.messenger.send(Address(invitation.admin_id), Content(text))


async def appoint(app: App, person_id: int) -> bool:
    """False if another has come by the printed link."""
    if is_first := await app.store.facts.establish(FIRST_ADMIN, str(person_id)):
        app.admins.ids.add(person_id)
        app.admins.changed.set()
    return is_first


async def dismiss(app: App, admin_id: int) -> None:
    """The admin who came by the printed link. That link and their invitations end with them."""
    await app.store.access.drop_invitations(admin_id)
    await app.store.facts.retract(FIRST_ADMIN, CLAIM_CODE)
    app.admins.ids.discard(admin_id)
    with suppress(TelegramError):
        await app.messenger.bot.delete_my_commands(BotCommandScopeChat(admin_id))


def caveat_on_the_total(app: App, promised: int) -> str | None:
    text, total = (
        _("The bot's total still holds, which is {count} a day for everyone."),
        app.permissions.daily_pictures["total"],
    )
    return text.format(count=total) if promised > total else None
