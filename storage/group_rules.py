"""What each group's admins have ruled for its members."""

from dataclasses import dataclass, field, replace

from storage.chats import Chats
from storage.database import Connection, Database, Queries, reads
from storage.sql import put
from storage.tables import group_rules

EVERYONE = 0


@dataclass(frozen=True)
class GroupRule:
    limits: dict[int, int] = field(default_factory=dict)  # pictures a day there, for one member or for EVERYONE
    shut_out: frozenset[int] = frozenset()

    def limit_of(self, person_id: int) -> int | None:
        return self.limits.get(person_id, self.limits.get(EVERYONE))

    def with_limit(self, person_id: int, pictures: int | None) -> "GroupRule":
        limits = self.limits | {person_id: pictures}
        return replace(self, limits={each: limit for each, limit in limits.items() if limit is not None})

    def with_member(self, person_id: int, *, is_shut_out: bool) -> "GroupRule":
        return replace(self, shut_out=self.shut_out | {person_id} if is_shut_out else self.shut_out - {person_id})


_NONE = GroupRule()


class GroupRules(Queries):
    """Held in memory too, because the guard asks on every update. A supergroup's stay under its former id."""

    def __init__(self, database: Database, chats: Chats) -> None:
        super().__init__(database)
        self._chats, self._rules = chats, dict[int, GroupRule]()

    def of(self, chat_id: int) -> GroupRule:
        return self._rules.get(self._chats.first_id(chat_id), _NONE)

    @reads
    async def load(self, db: Connection) -> None:
        for chat_id, person_id, pictures, is_shut_out in await db.execute(group_rules.select()):
            rule = self._rules.get(chat_id, _NONE).with_limit(person_id, pictures)
            self._rules[chat_id] = rule.with_member(person_id, is_shut_out=is_shut_out)

    async def set_limit(self, chat_id: int, person_id: int, pictures: int | None) -> None:
        await self._save(chat_id, person_id, self.of(chat_id).with_limit(person_id, pictures))

    async def decide(self, chat_id: int, person_id: int, *, is_shut_out: bool) -> None:
        await self._save(chat_id, person_id, self.of(chat_id).with_member(person_id, is_shut_out=is_shut_out))

    async def _save(self, chat_id: int, person_id: int, rule: GroupRule) -> None:
        key = {"chat_id": self._chats.first_id(chat_id), "person_id": person_id}
        row = key | {"pictures": rule.limits.get(person_id), "is_shut_out": person_id in rule.shut_out}
        self._rules[key["chat_id"]] = rule
        await self.database.write(lambda db: put(db, group_rules, row))
