"""Lists finished pictures, and finds them by their words. A search matches any part of a text, as Chinese needs."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from storage.database import Connection, Queries, reads
from storage.records import Seat
from storage.renders import Render
from storage.sql import FINISHED, every, unerased
from storage.tables import drafts, pictures, renders

Query = TypeVar("Query", bound=sa.Select[Any])
MOST_WORDS = 8
FOUND = 200  # a search stops at so many

_earlier, _plans = drafts.alias("earlier"), drafts.alias("plans")


class Gallery(Queries):
    @reads
    async def ids(self, db: Connection, seat: Seat, words: str = "") -> Sequence[int]:
        """The renders of the seat's chat and topic that can still be shown, oldest first."""
        kept = sa.exists().where(pictures.c.id == renders.c.id)
        here = (renders.c.chat_id == seat.chat_id) & (renders.c.topic_id == seat.topic_id) & unerased(renders)
        query = sa.select(renders.c.id).where(here, FINISHED, renders.c.file_id.is_not(None) | kept)
        if words:
            newest = _matching_words(query, words).order_by(renders.c.id.desc()).limit(FOUND)
            return sorted(await db.scalars(newest))
        return (await db.scalars(query.order_by(renders.c.id))).all()

    @reads
    async def to_share(self, db: Connection, chat_id: int, words: str, before: int, how_many: int) -> list[Render]:
        """Those that Telegram has as photos, newest first."""
        own = (renders.c.chat_id == chat_id) & (renders.c.id < before) & unerased(renders)
        query = _matching_words(renders.select().where(own, FINISHED, renders.c.file_id.is_not(None)), words)
        return await every(db, Render.from_row, query.order_by(renders.c.id.desc()).limit(how_many))


def _matching_words(of_renders: Query, words: str) -> Query:
    """Each word must be in the picture's prompt or its translation, or in a request that led to it or to its set."""
    query = of_renders.join_from(renders, drafts).outerjoin(_plans, _plans.c.id == renders.c.set_id)
    for word in words.split()[:MOST_WORDS]:
        is_written = _holds(drafts.c.prompt, word) | _holds(drafts.c.translation, word)
        is_planned = renders.c.set_id.is_not(None) & _was_asked(_plans, word)
        query = query.where(is_written | _was_asked(drafts, word) | is_planned)
    return query


def _was_asked(last: sa.FromClause, word: str) -> sa.Exists:
    return sa.exists().where(
        _earlier.c.chat_id == last.c.chat_id,
        _earlier.c.id.between(last.c.root_id, last.c.id),
        _earlier.c.root_id == last.c.root_id,
        _holds(_earlier.c.text, word),
    )


def _holds(text: sa.ColumnElement[str], word: str) -> sa.ColumnElement[bool]:
    """SQLite knows the capitals of ASCII alone."""
    spellings = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    literal = (re.sub(r"[/%_]", r"/\g<0>", each) for each in sorted(spellings))
    return sa.or_(*(text.ilike(f"%{each}%", escape="/") for each in literal))
