"""Who may do what. Every message and every press passes here before its handler."""

from handlers.context import people
from handlers.context.app import App
from handlers.context.notice import Notice
from handlers.context.roles import Who, runs_the_chat
from handlers.context.visit import PressVisit, Visit
from handlers.entry import strangers
from handlers.ui.catalogue import _
from handlers.ui.text import lines
from handlers.ui.window import Window
from storage.records import Seat


class Refusals:
    """They are rationed, or anyone could use up a group's messages with them."""

    def __init__(self) -> None:
        self.to_strangers = Window(1, 3600)
        self.warnings = Window(1, 20)


def admits(app: App, seat: Seat) -> bool:
    """The first match decides: a bot admin, a denied person, then the access of the group or the private chat."""
    decisions = app.store.access.decisions
    if seat.person_id in app.admins:
        return True
    if decisions.get(seat.person_id) is False:
        return False
    if seat.is_private:
        return decisions.get(seat.person_id, seat.person_id in app.rules.allowed_users)
    ids = app.store.chats.ids_of(seat.chat_id)
    decided = [decisions[chat_id] for chat_id in ids if chat_id in decisions]
    return decided[0] if decided else any(chat_id in app.rules.allowed_chats for chat_id in ids)


async def lets_in(visit: Visit, remark: str = "") -> bool:
    """Tells a stranger why not, after the remark, and tells the admins of the stranger."""
    app, seat = visit.app, visit.seat
    if seat.person_id in app.admins:
        await people.note_language(app, seat.person_id, visit.habit, is_there=seat.is_private)
    if admits(app, seat):
        _note_names(visit)
        return True
    is_personal = seat.is_private or app.store.access.decisions.get(seat.person_id) is False
    stranger = seat.person_id if is_personal else seat.chat_id
    if is_personal:
        refusal = _("This bot is private, and you do not have access. Your id is {id}; the admin can let you in.")
    else:
        refusal = _(
            "This bot is private, and this group does not have access. Its id is {id}; the admin can let it in."
        )
    if stranger not in app.store.access.decisions:
        await strangers.knock(app, stranger, visit.name if is_personal else visit.chat_title or "", visit.habit)
    if isinstance(visit, PressVisit):
        await visit.refuse(refusal.format(id=stranger))
    elif app.state(Refusals).to_strangers.admits((seat.chat_id, stranger, remark)):
        strangers.refuse(visit, lines(remark, refusal.format(id=stranger)))
    return False


async def require(visit: Visit, who: Who) -> None:
    if who is Who.BOT_ADMINS and visit.seat.person_id not in visit.app.admins:
        raise Notice(_("Only the bot's admins can do that."))
    if who is Who.CHAT_ADMINS and not await runs_the_chat(visit):
        raise Notice(_("Only this group's admins can do that."))


def _note_names(visit: Visit) -> None:
    """For /usage."""
    access = visit.store.access
    for whose, name in {visit.seat.chat_id: visit.chat_title, visit.seat.person_id: visit.name}.items():
        if name and access.names.get(whose) != name:
            visit.app.tasks.spawn(access.note_name(whose, name))
