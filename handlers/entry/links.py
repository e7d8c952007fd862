"""The two /start links that let someone in, and so come before the guard: the first admin's, and an invitation."""

import secrets
from contextlib import suppress

from handlers.context.admins import Roster
from handlers.context.app import App
from handlers.context.people import language_of
from handlers.context.visit import MessageVisit
from handlers.features.invitations import DAYS_OPEN, PREFIX
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Address, Content, Undeliverable
from storage.records import IDS_PER_SECOND, Invitation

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


async def accept(visit: MessageVisit) -> str:
    """For someone who is not let in. Lets them in if this is an open invitation, and returns why not if it is none."""
    app, person_id = visit.app, visit.seat.person_id
    is_a_link = visit.words.command == "start" and visit.seat.is_private and visit.text.startswith(PREFIX)
    if not is_a_link or person_id in app.store.access.decisions:  # a link does not undo /deny
        return ""
    made_since = visit.id - DAYS_OPEN * 86_400 * IDS_PER_SECOND
    if not (invitation := await app.store.access.accept(visit.text, person_id, made_since=made_since)):
        return _("That invitation has been used, or has run out.")
    app.tasks.spawn(_tell_of_arrival(app, invitation, visit.name, person_id))
    return ""


async def _tell_of_arrival(app: App, invitation: Invitation, name: str, person_id: int) -> None:
    with speaking(await language_of(app, invitation.admin_id)), suppress(Undeliverable):
        text = _("{name} (id {id}) has come in by your invitation.").format(name=name, id=person_id)
        await app.messenger.send(Address(invitation.admin_id), Content(text))
