"""/allow and /deny, and the same two buttons on the news of a stranger."""

import re
from contextlib import suppress

from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.people import ID_PATTERN, called, language_of
from handlers.context.visit import MessageVisit, PressVisit
from handlers.ui.buttons import Action
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Address, Content, Undeliverable


async def allow_or_deny(visit: MessageVisit) -> None:
    if re.fullmatch(ID_PATTERN, visit.text):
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
    verdict = _("{who} may now use the bot.") if allowed else _("{who} may not use the bot. To undo: /allow {id}")
    return verdict.format(who=called(app, target), id=target)
