"""Letting people in: /allow, /deny, /invite, /limit, and the /start links of an invitation and of the first admin."""

import json
import secrets
from contextlib import suppress

from telegram import BotCommandScopeChat
from telegram.error import TelegramError

from handlers.context.admins import called, language_of
from handlers.context.app import App
from handlers.context.notice import AlreadyDone, Notice
from handlers.context.reading import is_from
from handlers.context.roles import Who, require
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.features.access import governing
from handlers.features.access.governing import ID, NUMBER, match
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, ngettext, speaking
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.text import lines, paragraphs
from storage.access import Invitation
from storage.records import IDS_PER_DAY

DAYS_OPEN = 7  # for an invitation
MOST_PICTURES = 1_000_000
PREFIX = "invite-"
FIRST_ADMIN, CLAIM_CODE = "first_admin", "claim_code"
_HAD = "before_denial:{id}"


async def allow_or_deny(visit: MessageVisit) -> None:
    """In a group, that of its own admins is about one member there."""
    typed, allowed = match(f"({ID})?", visit), visit.words.command == "allow"
    if not visit.seat.is_private and not _is_about_access(visit):
        await governing.allow_or_deny(visit, typed and typed[1], allowed=allowed)
        return
    await require(visit, Who.BOT_ADMINS)
    if not typed or (not typed[1] and visit.seat.is_private):
        usage = _("Give a numeric id, as in /{command} 12345, or send it alone in a group. My refusal shows the id.")
        raise Notice(usage.format(command=visit.words.command))
    answer = await _decide(visit, int(typed[1] or visit.seat.chat_id), allowed=allowed)
    await visit.say(answer.text, answer.keyboard)


def _is_about_access(visit: MessageVisit) -> bool:
    """The bot's admin names an id, or means the whole group. A reply never shuts that out."""
    if visit.seat.person_id not in visit.app.admins.ids:
        return False
    if typed := match(ID, visit):
        return _is_about_that_id(visit, typed[0])
    if visit.answered:  # such as the refusal that the group got
        return visit.words.command == "allow" and not visit.app.permissions.admits(visit.seat.of_the_chat)
    return not visit.quoted and not visit.message.external_reply


def _is_about_that_id(visit: MessageVisit, typed: str) -> bool:
    """In reply to a person, a command is about that person."""
    return not visit.quoted or is_from(visit.quoted, int(typed))


async def answer_a_stranger(visit: PressVisit) -> None:
    visit.require_own_chat()
    target, allowed = visit.press.number, visit.press.action == Action.ALLOW
    answer = await _decide(visit, target, allowed=allowed)
    await visit.rewrite(answer.text, answer.keyboard)
    if allowed:
        with speaking(await language_of(visit.store, target)), suppress(Undeliverable):
            await visit.app.messenger.send(Address(target), Content(_("You have been let in. Try /draw or /help.")))


async def undo_denial(visit: PressVisit) -> None:
    visit.require_own_chat()
    app, access, target = visit.app, visit.store.access, visit.press.number
    if access.decisions.get(target) is not False:
        raise AlreadyDone
    had = json.loads(await app.store.facts.get(_HAD.format(id=target)) or "{}")
    if had.get("is_admin"):
        if visit.seat.person_id not in app.admins.named:
            raise Notice(_("Only the bot's admins can do that."))
        await _appoint(app, target)
    await (access.decide(target, allowed=True) if had.get("is_allowed") else access.drop_decision(target))
    visit.speak_as_pressed()
    await visit.rewrite(_("Undone. {who} has the same access as before.").format(who=called(app.store, target)))


async def _decide(visit: Visit, target: int, *, allowed: bool) -> Content:
    app, store, target = visit.app, visit.store, visit.store.chats.present_id(target)
    is_admin, earlier = target in app.admins.ids, store.access.decisions.get(target)
    if allowed:
        await store.access.decide(target, allowed=True)
        return Content(_("{who} may now use the bot.").format(who=called(store, target)))
    if is_admin and (target in app.admins.named or visit.seat.person_id not in app.admins.named):
        raise Notice(_("That is one of the bot's admins, who are always let in."))
    if earlier is not False or is_admin:
        await store.facts.set(_HAD.format(id=target), json.dumps({"is_allowed": earlier, "is_admin": is_admin}))
    if is_admin:
        await _dismiss(app, target)
    await store.access.decide(target, allowed=False)
    undo = keyboard([button(_("↩️ Undo"), Action.UNDO_DENIAL, visit.seat.chat_id, target)])
    can_undo = await store.facts.get(_HAD.format(id=target))  # release 2 kept no record of what they had
    return Content(_("{who} may not use the bot.").format(who=called(store, target)), undo if can_undo else None)


async def _appoint(app: App, person_id: int) -> bool:
    """False if another has come by the printed link."""
    if is_first := await app.store.facts.establish(FIRST_ADMIN, str(person_id)):
        app.admins.ids.add(person_id)
        app.admins.changed.set()
    return is_first


async def _dismiss(app: App, admin_id: int) -> None:
    """The admin who came by the printed link. That link and their invitations end with them."""
    await app.store.access.drop_invitations(admin_id)
    await app.store.facts.retract(FIRST_ADMIN, CLAIM_CODE)
    app.admins.ids.discard(admin_id)
    with suppress(TelegramError):
        await app.messenger.bot.delete_my_commands(BotCommandScopeChat(admin_id))


async def invite(visit: MessageVisit) -> None:
    if not (typed := match(f"({NUMBER})?", visit)):
        raise Notice(_("Send /invite alone, or with the number of pictures a day, as in /invite 5."))
    code = PREFIX + secrets.token_hex(12)
    made = await visit.store.access.invite(Invitation(visit.id, code, visit.seat.person_id, _pictures(typed[1])))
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


async def limit(visit: MessageVisit) -> None:
    typed = match(rf"({ID})(?:[\s,]+({NUMBER}))?", visit)
    is_a_limit = typed and not typed[2] and 0 < int(typed[1]) <= governing.MOST_FOR_A_MEMBER
    names_an_id = typed and not is_a_limit and _is_about_that_id(visit, typed[1])
    if not visit.seat.is_private and not (names_an_id and visit.seat.person_id in visit.app.admins.ids):
        await governing.limit(visit)
        return
    await require(visit, Who.BOT_ADMINS)
    if not typed:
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
    await visit.say(lines(text.format(who=called(store, target), count=pictures), _the_total(visit.app, pictures or 0)))


def _pictures(typed: str | None) -> int | None:
    if typed and int(typed) > MOST_PICTURES:
        raise Notice(_("That is over the limit of {count} pictures a day.").format(count=f"{MOST_PICTURES:,}"))
    return int(typed) if typed else None


def _their_limit(app: App, pictures: int | None) -> str:
    count = app.permissions.daily_pictures["person"] if pictures is None else pictures
    text = ngettext("They may buy {count} picture a day.", "They may buy {count} pictures a day.", count)
    return lines(text.format(count=count), _the_total(app, count))


def _the_total(app: App, promised: int) -> str | None:
    text, total = (
        _("The bot's total still holds, which is {count} a day for everyone."),
        app.permissions.daily_pictures["total"],
    )
    return text.format(count=total) if promised > total else None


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
    if is_right and await _appoint(visit.app, person_id):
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
