"""What each seat holds: its current draft, and the turn or the question that its next words are for."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection, Queries, reads, writes
from storage.records import IDS_PER_SECOND, Opening, Seat, TurnState
from storage.sql import at, matching, put
from storage.tables import questions, seats, turns

SILENCE_SECONDS = 6 * 3600

_BEING_SENT = 0  # a question's message id until Telegram has given one
_SEAT = seats.select().where(matching(seats, "chat_id", "topic_id", "person_id"))


@dataclass(frozen=True)
class SeatRow:
    draft_id: int | None = None
    turn_id: int | None = None
    asked: Opening | None = None
    language: str | None = None
    active_at: float = 0

    @property
    def is_fresh(self) -> bool:
        """After a long silence, plain text starts a new idea."""
        return time.time() - self.active_at < SILENCE_SECONDS


async def seat_row(db: Connection, seat: Seat) -> SeatRow:
    if row := (await db.execute(_SEAT, vars(seat))).first():
        return SeatRow(row.draft_id, row.turn_id, row.asked, row.language, row.active_at)
    return SeatRow()


async def change_seat(db: Connection, seat: Seat, update_id: int | None = None, /, **changes: object) -> None:
    """A change is dated by the update that asked for it, so that those which a restart replays keep their order."""
    active_at = update_id / IDS_PER_SECOND if update_id else time.time()
    await put(db, seats, vars(seat) | {"active_at": active_at} | changes)


async def select_draft(db: Connection, seat: Seat, draft_id: int, update_id: int | None = None) -> None:
    """Makes the draft current. A turn still being written keeps its claim to come next."""
    still_open = sa.select(turns.c.id).join(seats, seats.c.turn_id == turns.c.id)
    turn_id = await db.scalar(still_open.where(at(seats, seat), turns.c.state == TurnState.OPEN))
    await change_seat(db, seat, update_id, draft_id=draft_id, turn_id=turn_id, asked=None)


async def await_words(
    db: Connection, seat: Seat, opening: Opening, update_id: int | None = None, **changes: object
) -> None:
    await change_seat(db, seat, update_id, asked=opening, turn_id=None, **changes)
    await put(db, questions, vars(seat) | {"message_id": _BEING_SENT, "opening": opening})


class Seats(Queries):
    @reads
    async def get(self, db: Connection, seat: Seat) -> SeatRow:
        return await seat_row(db, seat)

    @writes
    async def select(self, db: Connection, seat: Seat, draft_id: int) -> None:
        await select_draft(db, seat, draft_id)

    @writes
    async def select_as_of(self, db: Connection, seat: Seat, draft_id: int, update_id: int) -> None:
        """For a press that a restart replays, which must take nobody back from what they have done since."""
        if (await seat_row(db, seat)).active_at < update_id / IDS_PER_SECOND:
            await select_draft(db, seat, draft_id, update_id)

    @writes
    async def clear(self, db: Connection, seat: Seat, update_id: int) -> None:
        await change_seat(db, seat, update_id, draft_id=None, turn_id=None, asked=None)

    @writes
    async def remember_language(self, db: Connection, seat: Seat, language: str) -> None:
        await change_seat(db, seat, language=language, active_at=(await seat_row(db, seat)).active_at)

    @writes
    async def expect(
        self,
        db: Connection,
        seat: Seat,
        opening: Opening,
        *,
        update_id: int | None = None,
        unless_moved_on: bool = False,
    ) -> None:
        """The person's next plain words are the answer to a question."""
        if unless_moved_on and (await seat_row(db, seat)).turn_id:
            return
        await await_words(db, seat, opening, update_id)

    @writes
    async def add_question(self, db: Connection, seat: Seat, message_id: int, opening: Opening) -> None:
        await db.execute(questions.delete().where(at(questions, seat), questions.c.message_id == _BEING_SENT))
        await put(db, questions, vars(seat) | {"message_id": message_id, "opening": opening})

    @reads
    async def question(self, db: Connection, seat: Seat, message_id: int) -> Opening | None:
        """What that message asked. An answer can come before the id of its question is known here."""
        that = (questions.c.chat_id == seat.chat_id) & (questions.c.message_id == message_id)
        unanswered = sa.exists().where(at(seats, seat), seats.c.asked.is_not(None))
        on_its_way = at(questions, seat) & (questions.c.message_id == _BEING_SENT) & unanswered
        query = sa.select(questions.c.opening).where(that | on_its_way).order_by(questions.c.message_id.desc())
        opening: Opening | None = await db.scalar(query)
        return opening

    @writes
    async def replace_questions(
        self, db: Connection, chat_id: int, which: Callable[[Seat, Opening], bool], opening: Opening
    ) -> None:
        """From now on, an answer to any of those questions begins a turn with this opening."""
        in_chat = questions.c.chat_id == chat_id
        for row in (await db.execute(questions.select().where(in_chat))).all():
            if which(Seat(chat_id, row.topic_id, row.person_id), row.opening):
                await put(db, questions, row._asdict() | {"opening": opening})

    @writes
    async def drop_questions(self, db: Connection, seat: Seat) -> bool:
        """True if one was awaiting its answer."""
        before = await seat_row(db, seat)
        await db.execute(questions.delete().where(at(questions, seat)))
        await db.execute(seats.update().where(at(seats, seat)).values(asked=None))
        return before.asked is not None
