"""/allow, /deny and /limit, as the bot's admins use them."""

import json
from contextlib import suppress

from handlers.context.admins import called, language_of
from handlers.context.notice import AlreadyDone, Notice
from handlers.context.reading import is_from
from handlers.context.roles import Who, require
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.features.access import governing, links
from handlers.features.access.governing import ID, NUMBER, match, typed_limit
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, ngettext, speaking
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.text import lines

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
        await links.appoint(app, target)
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
        await links.dismiss(app, target)
    await store.access.decide(target, allowed=False)
    undo = keyboard([button(_("↩️ Undo"), Action.UNDO_DENIAL, visit.seat.chat_id, target)])
    can_undo = await store.facts.get(_HAD.format(id=target))  # release 2 kept no record of what they had
    return Content(_("{who} may not use the bot.").format(who=called(store, target)), undo if can_undo else None)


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
    store, pictures = visit.store, typed_limit(typed[2])
    target = store.chats.present_id(int(typed[1]))
    if pictures is None:
        for each in store.chats.ids_of(target):
            await store.access.drop_limit(each)
        text = _("{who} has the default limit again.")
    else:
        await store.access.set_limit(target, pictures)
        text = ngettext("{who} may buy {count} picture a day.", "{who} may buy {count} pictures a day.", pictures)
    await visit.say(
        lines(
            text.format(who=called(store, target), count=pictures), links.caveat_on_the_total(visit.app, pictures or 0)
        )
    )
