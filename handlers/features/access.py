"""The first admin's link, and /allow and /deny."""

import re
import secrets
from contextlib import suppress

from handlers.context.admins import Roster, language_of
from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.visit import MessageVisit, PressVisit
from handlers.ui.buttons import Action
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Address, Content, Undeliverable

FIRST_ADMIN, CLAIM_CODE = "first_admin", "claim_code"


async def find_admins(app: App) -> str | None:
    """Adds the admin who came by link. While there is no admin at all, returns that link."""
    if claimed := await app.store.facts.get(FIRST_ADMIN):
        app.admins.add(int(claimed))
    if app.admins:
        return None
    # The code is stored, so that a link opened while the bot was down still works.
    await app.store.facts.establish(CLAIM_CODE, secrets.token_urlsafe(18))
    return f"https://t.me/{app.username}?start={await app.store.facts.get(CLAIM_CODE)}"


async def claim(visit: MessageVisit) -> None:
    """Makes the person admin if this is the link being opened for the first time."""
    if visit.app.admins or visit.words.command != "start" or not visit.seat.is_private:
        return
    code, person_id = await visit.store.facts.get(CLAIM_CODE), visit.seat.person_id
    is_right = code and secrets.compare_digest(code.encode(), visit.text.encode())
    if is_right and await visit.store.facts.establish(FIRST_ADMIN, str(person_id)):
        visit.app.admins.add(person_id)
        visit.app.state(Roster).changed.set()
        await visit.say(
            _(
                "You are now this bot's admin. /invite lets a friend in. "
                "When others write to it, I will ask you whether to let them in."
            )
        )


async def allow_or_deny(visit: MessageVisit) -> None:
    if re.fullmatch(r"-?[1-9][0-9]{0,17}", visit.text):
        target = int(visit.text)
    elif not visit.text and not visit.seat.is_private:
        target = visit.seat.chat_id
    else:
        usage = _("Give a numeric id, as in /{command} 12345, or send it alone in a group. My refusal shows the id.")
        raise Notice(usage.format(command=visit.words.command))
    await visit.say(await _decide(visit.app, target, allowed=visit.words.command == "allow"))


async def answer_knock(visit: PressVisit) -> None:
    visit.require_own_chat()
    target, allowed = visit.press.number, visit.press.action == Action.ALLOW
    await visit.rewrite(await _decide(visit.app, target, allowed=allowed))
    if allowed:
        with speaking(await language_of(visit.app, target)), suppress(Undeliverable):
            await visit.app.messenger.send(Address(target), Content(_("You have been let in. Try /draw or /help.")))


async def _decide(app: App, target: int, *, allowed: bool) -> str:
    if target in app.admins and not allowed:
        raise Notice(_("That is one of the bot's admins, who are always let in."))
    await app.store.access.decide(app.store.chats.present_id(target), allowed=allowed)
    return (_("{id} may now use the bot.") if allowed else _("{id} may not use the bot.")).format(id=target)
