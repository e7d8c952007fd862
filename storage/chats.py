"""A chat as a whole: its defaults, its move to a supergroup, and erasing it."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from storage import tables
from storage.database import Connection, Database, Queries, reads
from storage.facts import HINTED
from storage.inbox import FINISHED
from storage.ledger import withdraw
from storage.records import Seat
from storage.renders import RenderState
from storage.sql import every, put, unerased
from storage.turns import UNFINISHED
from storage.usage import COUNTS, count

# Pictures stay under a group's former id, because SQLite would write each one anew.
_MOVED = (
    tables.turns,
    tables.renders,
    tables.purchases,
    tables.drafts,
    tables.templates,
    tables.seats,
    tables.charges,
    tables.characters,
    tables.seals,
)


@dataclass(frozen=True)
class Chat:
    chat_id: int
    style: str | None = None
    ratio: str | None = None
    language: str | None = None
    former_id: int | None = None  # the group that this supergroup was
    look_id: int | None = None  # the picture whose manner new ideas take
    model: str | None = None


class Chats(Queries):
    """Held in memory too, because every update needs its chat's language."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._chats: dict[int, Chat] = {}
        self._moved: dict[int, int] = {}
        self._erased_up_to: dict[int, int] = {}

    def __getitem__(self, chat_id: int) -> Chat:
        return self._chats.get(chat_id) or Chat(chat_id)

    def present_id(self, chat_id: int) -> int:
        return self._moved.get(chat_id, chat_id)

    def ids_of(self, chat_id: int) -> list[int]:
        """Its own, and then the one that it had as a group."""
        return list(filter(None, [chat_id, self[chat_id].former_id]))

    def first_id(self, chat_id: int) -> int:
        return self[chat_id].former_id or chat_id

    def language_in(self, chat_id: int, otherwise: str) -> str:
        return self[chat_id].language or otherwise

    def was_erased(self, chat_id: int, entry_id: int) -> bool:
        """Whether an update that is still waiting in a lane came before its chat was erased."""
        return entry_id < self._erased_up_to.get(chat_id, 0)

    @reads
    async def load(self, db: Connection) -> None:
        self._chats = {chat.chat_id: chat for chat in await every(db, Chat, tables.chats.select())}
        self._moved = {chat.former_id: chat.chat_id for chat in self._chats.values() if chat.former_id}

    @reads
    async def has_data(self, db: Connection, chat_id: int) -> bool:
        asked = sa.exists().where(tables.turns.c.chat_id == chat_id, unerased(tables.turns))
        sealed = sa.exists().where(tables.seals.c.chat_id == chat_id)
        has_defaults = self[chat_id] != Chat(chat_id, former_id=self[chat_id].former_id)
        return bool(has_defaults or await db.scalar(sa.select(asked | sealed)))

    def assume(self, chat: Chat) -> None:
        """For this process alone, where several share the store."""
        self._chats[chat.chat_id] = chat

    async def save(self, chat: Chat) -> None:
        self._chats[chat.chat_id] = chat
        await self.database.write(lambda db: put(db, tables.chats, vars(chat)))

    async def move(self, old_id: int, new_id: int) -> None:
        """Telegram says so up to three times: in each of the two chats, and in an error."""
        if old_id not in self._moved:
            chat = replace(self[old_id], chat_id=new_id, former_id=old_id)
            await self.database.write(lambda db: _move(db, old_id, chat))
            self._chats[new_id], self._moved[old_id] = chat, new_id

    async def erase(self, chat_id: int, up_to_entry: int) -> None:
        """Empties the chat at once, but for access and counts. `Erasures.finish` then deletes what this only hides."""
        self._erased_up_to[chat_id] = up_to_entry
        self._chats[chat_id] = chat = Chat(chat_id, former_id=self[chat_id].former_id)
        await self.database.write(lambda db: _erase(db, chat, up_to_entry))


async def _move(db: Connection, old_id: int, chat: Chat) -> None:
    def rows(table: sa.Table, chat_id: int = old_id) -> sa.ColumnElement[bool]:
        return table.c.chat_id == chat_id

    # Message ids start afresh in the supergroup.
    await db.execute(tables.turns.update().where(rows(tables.turns)).values(message_id=None, reply_to=None))
    await db.execute(
        tables.renders.update().where(rows(tables.renders)).values(reply_to=None, to_check=None, message_id=None)
    )
    await db.execute(tables.seats.update().where(rows(tables.seats)).values(asked=None))
    already_seated = sa.select(tables.seats.c.person_id).where(rows(tables.seats, chat.chat_id)).correlate(None)
    await db.execute(tables.seats.delete().where(rows(tables.seats), tables.seats.c.person_id.in_(already_seated)))
    already_sealed = sa.select(tables.seals.c.person_id).where(rows(tables.seals, chat.chat_id)).correlate(None)
    await db.execute(tables.seals.delete().where(rows(tables.seals), tables.seals.c.person_id.in_(already_sealed)))
    for table in _MOVED:
        await db.execute(table.update().where(rows(table)).values(chat_id=chat.chat_id))
    for used in (await db.execute(tables.usage.select().where(rows(tables.usage)))).mappings().all():
        await count(db, used["day"], Seat(chat.chat_id, 0, used["person_id"]), **{name: used[name] for name in COUNTS})
    for table in (tables.cards, tables.questions, tables.answers, tables.usage, tables.chats):
        await db.execute(table.delete().where(rows(table)))
    await put(db, tables.chats, vars(chat))
    if up_to := await db.scalar(sa.select(tables.erasures.c.up_to).where(rows(tables.erasures))):
        await put(db, tables.erasures, {"chat_id": chat.chat_id, "up_to": up_to})


async def _erase(db: Connection, chat: Chat, up_to_entry: int) -> None:
    renders, turns = tables.renders, tables.turns
    its_renders = (renders.c.chat_id == chat.chat_id) & (renders.c.draft_id < up_to_entry)
    await withdraw(db, its_renders)
    # Work under way goes at once, so that it can store nothing more.
    await db.execute(renders.delete().where(its_renders, ~renders.c.settled | (renders.c.state == RenderState.UNKNOWN)))
    for table, which in (
        (turns, turns.c.state.in_(UNFINISHED)),
        (tables.templates, sa.true()),
        (tables.characters, sa.true()),
    ):
        await db.execute(table.delete().where(table.c.chat_id == chat.chat_id, table.c.id < up_to_entry, which))
    for chat_id in filter(None, [chat.chat_id, chat.former_id]):
        await put(db, tables.erasures, {"chat_id": chat_id, "up_to": up_to_entry})
    await put(db, tables.chats, vars(chat))
    for table in (tables.seats, tables.questions, tables.answers, tables.seals):
        await db.execute(table.delete().where(table.c.chat_id == chat.chat_id))
    hints = HINTED.format(chat=chat.former_id or chat.chat_id, person="")
    await db.execute(tables.facts.delete().where(tables.facts.c.name.startswith(hints)))
    inbox = tables.inbox
    earlier = inbox.c.chat_id.in_([chat.chat_id, chat.former_id]) & (inbox.c.id < up_to_entry)
    await db.execute(inbox.update().where(earlier).values(state=FINISHED, payload=None))
