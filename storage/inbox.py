"""Updates that were taken from Telegram, and answers that are owed, each held until it has been dealt with."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection, Database, Queries, notes, reads, writes
from storage.records import IDS_PER_SECOND, IDS_PER_UPDATE, Json, Seated
from storage.sql import add_if_new, every, matching
from storage.tables import answers, drafts, erasures, inbox, parts, pictures, receipts, renders, templates

WAITING, FINISHED, SET_ASIDE = "waiting", "finished", "set_aside"
KEEP_IDS_SECONDS = 2 * 86_400  # Telegram repeats an update for one day at most
_FINISH = inbox.update().where(matching(inbox, "id", prefix="its_")).values(state=FINISHED, payload=None)


@dataclass(frozen=True)
class Entry:
    id: int
    chat_id: int
    update: Json


class Inbox(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.last_id = 0
        self.replayed_up_to = 0  # updates up to this id came before this start, and may be half done

    @reads
    async def load(self, db: Connection) -> None:
        """Ids go on from the highest that is stored, so that they still rise after the clock is set back."""
        ids = [
            *(table.c.id for table in (inbox, parts, drafts, renders, pictures, templates, answers)),
            erasures.c.up_to,
            renders.c.told_after,
        ]
        self.last_id = max([await db.scalar(sa.select(sa.func.max(column))) or 0 for column in ids])
        self.replayed_up_to = self.last_id

    def next_id(self) -> int:
        self.last_id = max(self.last_id + IDS_PER_UPDATE, int(time.time() * IDS_PER_SECOND))
        return self.last_id

    @writes
    async def add(self, db: Connection, entries: Sequence[Entry]) -> set[int]:
        """Returns the ids of those that were not here before."""
        by_update = {entry.update["update_id"]: entry for entry in entries}
        known = await db.execute(sa.select(inbox.c.update_id, inbox.c.id).where(inbox.c.update_id.in_(by_update)))
        stored = {row.update_id: row.id for row in known}
        if rows := [_row(entry) for update_id, entry in by_update.items() if update_id not in stored]:
            await db.execute(inbox.insert(), rows)
        # An entry stored under its own id is from an earlier try of this call, whose commit went unconfirmed.
        return {entry.id for update_id, entry in by_update.items() if stored.get(update_id, entry.id) == entry.id}

    @reads
    async def waiting(self, db: Connection) -> list[Entry]:
        rows = await db.execute(inbox.select().where(inbox.c.state == WAITING).order_by(inbox.c.id))
        return [Entry(row.id, row.chat_id, json.loads(row.payload)) for row in rows]

    async def finish(self, entry_id: int) -> None:
        await self.database.write(lambda db: db.execute(_FINISH, {"its_id": entry_id}))

    @writes
    async def set_aside(self, db: Connection, entry_id: int) -> None:
        await db.execute(inbox.update().where(inbox.c.id == entry_id).values(state=SET_ASIDE))

    @writes
    async def prune(self, db: Connection) -> None:
        oldest = int((time.time() - KEEP_IDS_SECONDS) * IDS_PER_SECOND)
        await db.execute(inbox.delete().where(inbox.c.id < oldest, inbox.c.state != WAITING))
        await db.execute(receipts.delete().where(receipts.c.number < oldest))


@dataclass(frozen=True, kw_only=True)
class OwedAnswer(Seated):
    reply_to: int | None
    html: str
    keyboard: Json | None


class OwedAnswers(Queries):
    """Those that wait for room in their chat."""

    @writes
    async def add(self, db: Connection, answer: OwedAnswer) -> None:
        await add_if_new(db, answers, vars(answer))

    @reads
    async def all(self, db: Connection) -> list[OwedAnswer]:
        return await every(db, OwedAnswer, answers.select().order_by(answers.c.id))

    @notes
    async def drop(self, db: Connection, *ids: int) -> None:
        await db.execute(answers.delete().where(answers.c.id.in_(ids)))


def _row(entry: Entry) -> Json:
    keys = {"id": entry.id, "update_id": entry.update["update_id"], "chat_id": entry.chat_id}
    return keys | {"state": WAITING, "payload": json.dumps(entry.update)}
