"""Who may do what. `rights_of` decides it, with no I/O, from what is known of a person in a chat."""

from dataclasses import dataclass
from enum import Enum, auto

from storage.usage import Quota


class Who(Enum):
    ANYONE_ALLOWED = auto()
    CHAT_ADMINS = auto()  # in a private chat, the person
    BOT_ADMINS = auto()


class Barrier(Enum):
    DENIED = auto()  # by the bot's admin, everywhere
    NO_ACCESS = auto()  # of the group, or of the person in private
    SHUT_OUT = auto()  # of this group alone


@dataclass(frozen=True, kw_only=True)
class Standing:
    is_bot_admin: bool = False
    is_chat_admin: bool = False
    is_denied: bool = False
    chat_has_access: bool = False
    is_shut_out: bool = False
    # Pictures a day, where they are not the bot's defaults.
    own_limit: int | None = None
    chats_limit: int | None = None
    members_limit: int | None = None  # by the group's own rule


@dataclass(frozen=True)
class Rights:
    barrier: Barrier | None
    roles: frozenset[Who]
    quota: Quota


def rights_of(standing: Standing, defaults: Quota) -> Rights:
    """A group's own rules only ever take away from what the bot's admin allows."""
    own: Quota = {} if standing.own_limit is None else {"person": standing.own_limit}
    if standing.is_bot_admin:
        return Rights(None, frozenset(Who), {"total": defaults["total"], **own})
    quota = defaults | own
    if standing.chats_limit is not None:
        quota["chat"] = standing.chats_limit
    if standing.members_limit is not None:
        quota["member"] = standing.members_limit
    barriers = {
        Barrier.DENIED: standing.is_denied,
        Barrier.NO_ACCESS: not standing.chat_has_access,
        Barrier.SHUT_OUT: standing.is_shut_out,
    }
    roles = {Who.ANYONE_ALLOWED, Who.CHAT_ADMINS} if standing.is_chat_admin else {Who.ANYONE_ALLOWED}
    return Rights(next((each for each, stands in barriers.items() if stands), None), frozenset(roles), quota)
