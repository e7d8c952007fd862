"""The roles that a command or a button may ask for."""

from enum import Enum, auto

from telegram.error import TelegramError

from handlers.context.notice import Notice
from handlers.context.visit import Visit
from handlers.ui.catalogue import _


class Who(Enum):
    ANYONE_ALLOWED = auto()
    CHAT_ADMINS = auto()  # in a private chat, the person
    BOT_ADMINS = auto()


async def may_change(visit: Visit, author_id: int) -> bool:
    """Something that was saved for the whole chat."""
    return author_id == visit.seat.person_id or await runs_the_chat(visit)


async def runs_the_chat(visit: Visit) -> bool:
    seat = visit.seat
    # The chat and the person are one in a private chat, and for an anonymous admin.
    if seat.person_id == seat.chat_id or seat.person_id in visit.app.admins.ids:
        return True
    if seat.person_id < 0:
        return False
    try:  # getChatMember is promised only to a bot that is an admin itself
        its_admins = await visit.app.messenger.bot.get_chat_administrators(seat.chat_id)
    except TelegramError:
        raise Notice(_("Telegram did not tell me who this group's admins are. Please try again.")) from None
    return any(admin.user.id == seat.person_id for admin in its_admins)
