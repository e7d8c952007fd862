"""Turns: requests on their way to an answer."""

from collections.abc import Container, Sequence
from dataclasses import replace

import sqlalchemy as sa

from storage.cards import change_card, put_card
from storage.database import Connection, Queries, notes, reads, writes
from storage.pictures import Picture, add_picture
from storage.records import IDS_PER_SECOND, Card, Draft, Face, Json, Opening, Part, Seat, Turn, TurnState
from storage.seats import SeatRow, await_words, change_seat, seat_row, select_draft
from storage.sql import add_if_new, at, changes, every, matching, unerased
from storage.tables import cards, drafts, parts, seats, turns
from storage.usage import RequestLimits, count_request

ALBUM_SECONDS = 60  # the longest that the photos of one album are apart
UNFINISHED = (TurnState.OPEN, TurnState.CLOSED, TurnState.SHOWN, TurnState.CANCELLED)
_PART_COLUMNS = [column for column in parts.c if column.name != "turn_id"]
_HAS_NO_DRAFT = ~sa.exists().where(drafts.c.id == turns.c.id)
_TALK = (
    sa.select(turns.c.outcome)
    .where(matching(turns, "idea_id"))
    .order_by(turns.c.id.desc())
    .limit(sa.bindparam("how_many"))
)
_SEAT = ("chat_id", "topic_id", "person_id")
_FIND_PART = sa.select(parts.c.id).where(matching(parts, "id"))
_ADD_PART, _ADD_DRAFT = parts.insert(), drafts.insert()
_CHANGE_TURN = (
    turns.update().where(matching(turns, "id", "revision", "state", prefix="its_")).returning(*turns.c[_SEAT])
)
_CANCEL = turns.update().values(state=TurnState.CANCELLED, once=None)
_CHANGE_SEAT = seats.update().where(matching(seats, *_SEAT, "turn_id", prefix="its_"))

NEARBY = 100


class TooLate(Exception):
    """The turn was closed or cancelled just before a message could join it."""


class Turns(Queries):
    @writes
    async def begin(
        self, db: Connection, turn: Turn, limits: RequestLimits | None, habit: str | None = None
    ) -> Turn | None:
        """None if this was begun before: by the same update, under the same `once`, or on the same card.

        `habit` is the language that the person has been writing in.
        """
        if await db.scalar(_FIND_PART, {"id": turn.id}):  # a replay, of a message that may have joined another turn
            return None
        if turn.message_id and await _is_being_rewritten(db, turn.chat_id, turn.message_id):
            return None
        return await _begin(db, turn, limits, habit)

    @reads
    async def at_seat(self, db: Connection, seat: Seat) -> tuple[SeatRow, Turn | None]:
        """The seat, and its turn that more words can still join."""
        row = await seat_row(db, seat)
        return row, await _load(db, row.turn_id) if row.turn_id else None

    @reads
    async def any_after(self, db: Connection, seat: Seat, row_id: int) -> bool:
        return bool(await db.scalar(sa.select(sa.exists().where(at(turns, seat), turns.c.id > row_id))))

    @writes
    async def join(
        self, db: Connection, turn_id: int, seat: Seat, part: Part, limits: RequestLimits | None
    ) -> Turn | None:
        """Adds a message to the seat's turn or to a failed one, and reopens it. None on a replay; raises TooLate."""
        if await db.scalar(_FIND_PART, {"id": part.id}):
            return None
        turn = await _load(db, turn_id)
        if not turn or not (turn.awaits_more or (await seat_row(db, seat)).turn_id == turn_id):
            raise TooLate
        await count_request(db, seat, limits)
        await db.execute(_ADD_PART, vars(part) | {"turn_id": turn.id})
        # The notice of a failed turn is by now above the new words, so the card will be a new message.
        if turn.state == TurnState.FAILED:
            turn = replace(turn, message_id=None, may_talk=True, failed_parts=len(turn.parts))
        return await _reopen(db, replace(turn, parts=(*turn.parts, part)), by=seat)

    @writes
    async def retry(
        self, db: Connection, turn_id: int, presser: Seat, notice_id: int, limits: RequestLimits | None
    ) -> Turn | None:
        turn = await _load(db, turn_id)
        if not turn or turn.state != TurnState.FAILED:
            return None
        await count_request(db, presser, limits)
        return await _reopen(db, replace(turn, message_id=notice_id), by=presser)

    @reads
    async def get(self, db: Connection, chat_id: int, turn_id: int) -> Turn | None:
        turn = await _load(db, turn_id)
        return turn if turn and turn.chat_id == chat_id else None

    @reads
    async def nearest(self, db: Connection, seat: Seat, start: int, end: int) -> list[Turn]:
        """Anyone's in the seat's chat and topic that lie between two ids, from `start` on. `end` may be the earlier."""
        here = turns.c.chat_id == seat.chat_id, turns.c.topic_id == seat.topic_id, turns.c.state != TurnState.CANCELLED
        ids = sa.select(turns.c.id).where(*here, turns.c.id > min(start, end), turns.c.id < max(start, end))
        ids = ids.order_by(turns.c.id if start < end else turns.c.id.desc()).limit(NEARBY)
        found = await _load_all(db, turns.c.id.in_((await db.scalars(ids)).all()))
        return sorted(found, key=lambda turn: abs(turn.id - start))

    @reads
    async def content_of(self, db: Connection, part_id: int) -> str | None:
        content: str | None = await db.scalar(sa.select(parts.c.content).where(parts.c.id == part_id))
        return content

    @writes
    async def amend_outcome(self, db: Connection, turn_id: int, outcome: Json) -> None:
        await db.execute(turns.update().where(turns.c.id == turn_id).values(outcome=outcome))

    @reads
    async def talk_about(self, db: Connection, idea_id: int, how_many: int) -> list[Json]:
        """The outcomes of the idea's last turns that made no card, oldest first."""
        latest = await db.scalars(_TALK, {"idea_id": idea_id, "how_many": how_many})
        return list(latest)[::-1]

    @reads
    async def sources_of(self, db: Connection, part_ids: Sequence[int]) -> Sequence[str | None]:
        return (await db.scalars(sa.select(parts.c.source).where(parts.c.id.in_(part_ids)))).all()

    @reads
    async def unfinished(self, db: Connection) -> list[Turn]:
        return await _load_all(db, turns.c.state.in_(UNFINISHED))

    @reads
    async def parts_without_a_draft(self, db: Connection, chat_id: int, after: int, size: int) -> list[Part]:
        """A page of articles, interview answers, and requests that failed."""
        has_words = (parts.c.text != "") | (parts.c.content != "")
        query = sa.select(*_PART_COLUMNS).join(turns).where(turns.c.chat_id == chat_id, unerased(turns))
        query = query.where(_HAS_NO_DRAFT, has_words, parts.c.id > after)
        return await every(db, Part, query.order_by(parts.c.id).limit(size))

    @notes
    async def note_message(self, db: Connection, turn_id: int, message_id: int | None) -> None:
        await db.execute(turns.update().where(turns.c.id == turn_id).values(message_id=message_id))

    @writes
    async def note_content(self, db: Connection, part: Part, picture: Picture | None = None) -> None:
        read = parts.update().where(parts.c.id == part.id).values(content=part.content, manuscript=part.manuscript)
        if await changes(db, read) and picture:
            await add_picture(db, picture)

    @writes
    async def close(self, db: Connection, turn: Turn, result: Draft | Json, next_words: Opening | None = None) -> bool:
        """Stores the result and ends the joining. False if more words came first, or the turn was cancelled.

        An answer in words gives `next_words`, which hold unless the person has moved on meanwhile.
        """
        is_draft = isinstance(result, Draft)
        closed = {"state": TurnState.CLOSED, "outcome": None if is_draft else result, "idea_id": turn.idea_id}
        if not (seat := await _change(db, turn, TurnState.OPEN, closed)):
            return False
        if isinstance(result, Draft):
            await db.execute(_ADD_DRAFT, result.row | {"chat_id": seat.chat_id})
            if (turn.opening.author_id or 0) < 0:  # who writes anonymously still presses under their own id
                await select_draft(db, replace(seat, person_id=result.person_id), result.id)
        if next_words:
            row = await seat_row(db, seat)
            has_moved_on = turn.opening.is_for_a_prompt and row.draft_id != turn.opening.parent_id
            if row.turn_id == turn.id and not has_moved_on:
                await await_words(db, seat, next_words, draft_id=turn.stood_on)
        await _leave_seat(db, seat, turn, {"draft_id": turn.id} if is_draft else {})
        return True

    @notes
    async def mark_shown(self, db: Connection, turn: Turn, card: Card) -> None:
        shown = await _change(db, turn, TurnState.CLOSED, {"state": turn.state, "message_id": card.message_id})
        if not shown or await add_if_new(db, cards, vars(card)):
            return
        if await _is_being_rewritten(db, card.chat_id, card.message_id):  # or else a quick press has changed it since
            await change_card(db, card)

    @writes
    async def end(self, db: Connection, turn: Turn, state: TurnState, *, joinable: bool = False) -> None:
        """Marks the turn done or failed, unless more words have joined it since."""
        if (seat := await _change(db, turn, turn.state, {"state": state, "is_joinable": joinable})) and not joinable:
            await _leave_seat(db, seat, turn, {})

    @writes
    async def cancel(
        self, db: Connection, seat: Seat, before: int | None = None, only: Container[int] | None = None
    ) -> list[Turn]:
        """Returns the seat's turns that were still being written. `before` is as in `Ledger.cancel`."""
        being_written = await _load_all(db, (turns.c.state == TurnState.OPEN) & at(turns, seat))
        earlier = [turn for turn in being_written if not before or turn.id < before]
        cancelled = [turn for turn in earlier if only is None or turn.id in only]
        ids = [turn.id for turn in cancelled]
        await db.execute(parts.delete().where(parts.c.turn_id.in_(ids)))
        await db.execute(_CANCEL.where(turns.c.id.in_(ids)))
        if cancelled == being_written and only is None:
            await db.execute(seats.update().where(at(seats, seat)).values(turn_id=None))
        return cancelled

    @writes
    async def drop_cancelled(self, db: Connection, turn_id: int) -> None:
        await db.execute(turns.delete().where(turns.c.id == turn_id, turns.c.state == TurnState.CANCELLED))


async def _change(db: Connection, turn: Turn, state: str, values: Json) -> Seat | None:
    """Only if the turn is still at this revision and state. Returns its seat, which moves when its group does."""
    expected = {"its_id": turn.id, "its_revision": turn.revision, "its_state": state}
    row = (await db.execute(_CHANGE_TURN, expected | values)).first()
    return Seat(*row) if row else None


async def _is_being_rewritten(db: Connection, chat_id: int, message_id: int) -> bool:
    this_card = (cards.c.chat_id == chat_id) & (cards.c.message_id == message_id)
    return bool(await db.scalar(sa.select(cards.c.face).where(this_card)) == Face.WRITING)


async def _load(db: Connection, turn_id: int) -> Turn | None:
    return next(iter(await _load_all(db, turns.c.id == turn_id)), None)


async def _load_all(db: Connection, which: sa.ColumnElement[bool]) -> list[Turn]:
    loaded = []
    for row in (await db.execute(turns.select().where(which, unerased(turns)).order_by(turns.c.id))).mappings().all():
        its_parts = sa.select(*_PART_COLUMNS).where(parts.c.turn_id == row["id"]).order_by(parts.c.id)
        loaded.append(Turn(**row, parts=tuple(await every(db, Part, its_parts))))
    return loaded


async def _begin(db: Connection, turn: Turn, limits: RequestLimits | None, habit: str | None) -> Turn | None:
    is_of_a_card = turn.opening.parent_id and not turn.may_talk
    turn = replace(turn, stood_on=turn.opening.parent_id if is_of_a_card else (await seat_row(db, turn.seat)).draft_id)
    row = {column.name: getattr(turn, column.name) for column in turns.c}
    if not await add_if_new(db, turns, row):
        return None
    await count_request(db, turn.seat, limits)
    await db.execute(_ADD_PART, [vars(part) | {"turn_id": turn.id} for part in turn.parts])
    if turn.message_id and turn.opening.parent_id:
        await put_card(db, Card(turn.chat_id, turn.message_id, turn.opening.parent_id, Face.WRITING))
    await _take_seat(db, turn, habit)
    return await _with_its_album(db, turn) if turn.parts[0].album else turn


async def _with_its_album(db: Connection, turn: Turn) -> Turn | None:
    """An album's caption may be on any photo. It takes over from a turn that the earlier photos began."""
    is_recent = turns.c.id.between(turn.id - ALBUM_SECONDS * IDS_PER_SECOND, turn.id - 1)
    began_with_it = sa.exists().where(parts.c.id == turns.c.id, parts.c.album == turn.parts[0].album)
    query = sa.select(turns.c.id).where(is_recent, at(turns, turn.seat), began_with_it, _HAS_NO_DRAFT)
    earlier = (await db.scalars(query)).all()
    await db.execute(parts.update().where(parts.c.turn_id.in_(earlier)).values(turn_id=turn.id))
    await db.execute(_CANCEL.where(turns.c.id.in_(earlier)))
    return await _load(db, turn.id)


async def _reopen(db: Connection, turn: Turn, by: Seat) -> Turn:
    turn = replace(turn, state=TurnState.OPEN, revision=turn.revision + 1)
    reopened = {name: getattr(turn, name) for name in ("state", "revision", "message_id", "may_talk", "failed_parts")}
    await db.execute(turns.update().where(turns.c.id == turn.id).values(reopened))
    if by == turn.seat:  # somebody else's Retry must not change the author's current draft
        await _take_seat(db, turn)
    return turn


async def _take_seat(db: Connection, turn: Turn, habit: str | None = None) -> None:
    if turn.opening.takes_the_seat:
        current = {"draft_id": turn.opening.parent_id} if turn.opening.is_for_a_prompt else {}
        spoken = {"language": habit} if habit else {}
        await change_seat(db, turn.seat, turn_id=turn.id, asked=None, **current, **spoken)


async def _leave_seat(db: Connection, seat: Seat, turn: Turn, changed: Json) -> None:
    held = {f"its_{name}": value for name, value in vars(seat).items()} | {"its_turn_id": turn.id}
    await db.execute(_CHANGE_SEAT, held | changed | {"turn_id": None})
