"""Lists finished pictures, and finds them by their words."""

import asyncio
from collections.abc import Sequence
from itertools import islice

import sqlalchemy as sa

from storage.database import Connection, Database, Queries, reads
from storage.records import Seat
from storage.renders import Lettered, Render
from storage.search_index import SearchIndex
from storage.search_words import pattern_of, terms_of, words_in
from storage.sql import FINISHED, every, unerased
from storage.tables import chats, pictures, renders, searchable, terms

MOST_WORDS = 8
FOUND = 200  # a search stops at so many
COMMON = 2000  # a word in so many drafts is found sooner by going through the newest pictures
NO_BOUND = 2**62

_HAS_A_PHOTO = renders.c.file_id.is_not(None)
_CLEAN_ID = sa.case((renders.c.kind == Lettered.name, renders.c.source_id), else_=renders.c.id)
_CAN_BE_SHOWN = _HAS_A_PHOTO | sa.exists().where(pictures.c.id == _CLEAN_ID)


class Gallery(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.index = SearchIndex(database)
        self._one_at_a_time = asyncio.Lock()  # so that searches leave the database's other readers free

    async def ids(self, seat: Seat, words: str = "") -> Sequence[int]:
        """The renders of the seat's chat and topic that can still be shown, oldest first."""
        here = (renders.c.topic_id == seat.topic_id) & _CAN_BE_SHOWN
        return (await self._newest(seat.chat_id, here, words, NO_BOUND, FOUND if words else None))[::-1]

    async def to_share(self, chat_id: int, words: str, before: int, how_many: int) -> list[Render]:
        """Those that Telegram has as photos, newest first."""
        found = renders.c.id.in_(await self._newest(chat_id, _HAS_A_PHOTO, words, before, how_many))
        query = renders.select().where(found).order_by(renders.c.id.desc())
        return await self.database.read(lambda db: every(db, Render.from_row, query))

    async def _newest(
        self, chat_id: int, which: sa.ColumnElement[bool], text: str, before: int, how_many: int | None
    ) -> list[int]:
        if not (words := words_in(text)[:MOST_WORDS]) and text.strip():
            return []
        if words:
            await self.index.catch_up(chat_id)
        async with self._one_at_a_time:
            return await self._find(chat_id, which, words, before, how_many)

    @reads
    async def _find(
        self,
        db: Connection,
        chat_id: int,
        which: sa.ColumnElement[bool],
        words: Sequence[str],
        before: int,
        how_many: int | None,
    ) -> list[int]:
        query = sa.select(renders.c.id).where(which, FINISHED, ~renders.c.is_replaced, unerased(renders))
        if words:
            holds_them = (searchable.c.words.like(pattern_of(word)) for word in words)
            query = query.join(searchable, searchable.c.id == renders.c.draft_id).where(*holds_them)
        if (few := await _drafts_with_a_rare_one(db, chat_id, words)) is not None:
            found = await db.scalars(query.where(renders.c.draft_id.in_(few))) if few else ()
            return sorted((each for each in found if each < before), reverse=True)[:how_many]
        query = query.where(renders.c.chat_id == chat_id, renders.c.id < before)
        return list(await db.scalars(query.order_by(renders.c.id.desc()).limit(how_many)))


async def _drafts_with_a_rare_one(db: Connection, chat_id: int, words: Sequence[str]) -> Sequence[int] | None:
    """None if all the words are common. A group's terms stay under its former id."""
    its_ids = [chat_id, *await db.scalars(sa.select(chats.c.former_id).where(chats.c.chat_id == chat_id))]
    for term in islice(terms_of(sorted(words, key=len, reverse=True)), 2 * MOST_WORDS):
        begins_so = (terms.c.term >= term) & (terms.c.term < term + b"\xff")
        query = sa.select(terms.c.id).where(terms.c.chat_id.in_(filter(None, its_ids)), begins_so)
        if len(ids := (await db.scalars(query.limit(COMMON))).all()) < COMMON:
            return ids
    return None
