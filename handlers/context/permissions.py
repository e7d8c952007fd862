"""Gathers what `rights_of` needs to know from the settings and the store."""

from collections.abc import Container
from dataclasses import dataclass

from handlers.context.admins import Admins
from handlers.context.rights import Rights, Standing, rights_of
from storage.group_rules import GroupRule
from storage.records import Seat
from storage.store import Store
from storage.usage import Quota, RequestLimits
from studio.concurrency import Window


@dataclass(frozen=True)
class Permissions:
    store: Store
    admins: Admins
    allowed_users: Container[int]
    allowed_chats: Container[int]
    daily_pictures: Quota
    daily_requests: RequestLimits
    requests_this_minute: Window

    def rights_of(self, seat: Seat, *, is_group_admin: bool = False) -> Rights:
        access, person_id = self.store.access, seat.person_id
        ids, rules = self.store.chats.ids_of(seat.chat_id), self.store.group_rules.of(seat.chat_id)
        is_listed = any(each in (self.allowed_users if seat.is_private else self.allowed_chats) for each in ids)
        standing = Standing(
            is_bot_admin=person_id in self.admins.ids,
            is_chat_admin=is_group_admin or person_id == seat.chat_id,  # in private, and for an anonymous admin
            is_denied=person_id != seat.chat_id and access.decisions.get(person_id) is False,
            chat_has_access=next((access.decisions[each] for each in ids if each in access.decisions), is_listed),
            is_shut_out=person_id in rules.shut_out,
            own_limit=access.limits.get(person_id),
            chats_limit=self.limit_of_chat(seat.chat_id),
            members_limit=rules.limit_of(person_id),
        )
        return rights_of(standing, self.daily_pictures)

    def admits(self, seat: Seat) -> bool:
        return not self.rights_of(seat).barrier

    def quota_of(self, seat: Seat) -> Quota:
        return self.rights_of(seat).quota

    def limit_of_chat(self, chat_id: int) -> int:
        """A private chat has its person's id, and so their own limit."""
        own = self.store.access.limits
        return next(
            (own[each] for each in self.store.chats.ids_of(chat_id) if each in own), self.daily_pictures["chat"]
        )

    def members_seen_in(self, chat_id: int) -> set[int]:
        members = self.store.access.members
        return {member for each in self.store.chats.ids_of(chat_id) for member in members.get(each, ())}

    async def may_buy(self, seat: Seat) -> bool:
        """A post made as a channel or anonymously could be by any member, also one who may not buy."""
        if seat.person_id > 0:
            return True
        if self.store.group_rules.of(seat.chat_id) != GroupRule():
            return False
        access, seen = self.store.access, self.members_seen_in(seat.chat_id)
        spent = await self.store.usage.people_who_bought(at_least=self.daily_pictures["person"])
        is_one_barred = any(access.decisions.get(each) is False or each in spent for each in seen - self.admins.ids)
        return not is_one_barred and not seen & access.limits.keys()
