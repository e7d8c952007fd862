"""Who is let in, and how much each may ask for and buy."""

from collections.abc import Container
from dataclasses import dataclass

from handlers.context.admins import Admins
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

    def admits(self, seat: Seat) -> bool:
        """The first match decides: a bot admin, a denied person, then the access of the group or the private chat."""
        decisions = self.store.access.decisions
        if seat.person_id in self.admins.ids:
            return True
        if decisions.get(seat.person_id) is False:
            return False
        if seat.is_private:
            return decisions.get(seat.person_id, seat.person_id in self.allowed_users)
        ids = self.store.chats.ids_of(seat.chat_id)
        decided = [decisions[chat_id] for chat_id in ids if chat_id in decisions]
        return decided[0] if decided else any(chat_id in self.allowed_chats for chat_id in ids)

    def quota_of(self, seat: Seat) -> Quota:
        """A private chat has its person's id, and so their own limit. Of the others, an admin meets only the total."""
        own, quota = self.store.access.limits, self.daily_pictures.copy()
        if seat.person_id in self.admins.ids:
            quota = {"total": quota["total"]}
        else:
            quota["chat"] = self.limit_of_chat(seat.chat_id)
        if seat.person_id in own:
            quota["person"] = own[seat.person_id]
        return quota

    def limit_of_chat(self, chat_id: int) -> int:
        own = self.store.access.limits
        return next(
            (own[each] for each in self.store.chats.ids_of(chat_id) if each in own), self.daily_pictures["chat"]
        )

    async def may_buy(self, seat: Seat) -> bool:
        """A post made as a channel or anonymously could be by any member, also one who may not buy."""
        if seat.person_id > 0:
            return True
        access = self.store.access
        seen = {member for each in self.store.chats.ids_of(seat.chat_id) for member in access.members.get(each, ())}
        spent = await self.store.usage.people_who_bought(at_least=self.daily_pictures["person"])
        is_one_barred = any(access.decisions.get(each) is False or each in spent for each in seen - self.admins.ids)
        return not is_one_barred and not seen & access.limits.keys()
