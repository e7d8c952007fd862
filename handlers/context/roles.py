"""The roles that a command or a button may ask for. Only Telegram knows who a group's admins are."""

from dataclasses import replace

from telegram.error import TelegramError

from handlers.context.notice import Notice
from handlers.context.rights import Who
from handlers.context.visit import Visit
from handlers.ui.catalogue import _

__all__ = ["Who", "has_role", "may_change", "require"]


async def require(visit: Visit, who: Who) -> None:
    if not await has_role(visit, who):
        is_the_bots = who is Who.BOT_ADMINS
        raise Notice(
            _("Only the bot's admins can do that.") if is_the_bots else _("Only this group's admins can do that.")
        )


async def may_change(visit: Visit, author_id: int) -> bool:
    """Something that was saved for the whole chat."""
    return author_id == visit.seat.person_id or await has_role(visit, Who.CHAT_ADMINS)


async def has_role(visit: Visit, who: Who, person_id: int | None = None) -> bool:
    """Of that person in the visit's chat, or else of its own."""
    seat, rights_of = replace(visit.seat, person_id=person_id or visit.seat.person_id), visit.app.permissions.rights_of
    if who in rights_of(seat).roles:
        return True
    if seat.person_id < 0 or who not in rights_of(seat, is_group_admin=True).roles:
        return False
    try:  # getChatMember is promised only to a bot that is an admin itself
        its_admins = await visit.app.messenger.bot.get_chat_administrators(seat.chat_id)
    except TelegramError:
        raise Notice(_("Telegram did not tell me who this group's admins are. Please try again.")) from None
    return any(admin.user.id == seat.person_id for admin in its_admins)
