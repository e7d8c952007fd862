"""The index of painted drafts, which is ordinary rows in both databases, so that an erasure leaves nothing of it.

Painting only marks a draft as due. It is indexed in the background, or else just before its chat is searched.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import sqlalchemy as sa

from storage.database import Connection, Database, Queries, reads, writes
from storage.records import Draft, Json, Plan
from storage.search_words import terms_of, words_to_index
from storage.sets import plan_with
from storage.sql import add_those_that_are_new, every, put, unerased
from storage.tables import drafts, searchable, terms, turns

DRAFTS_AT_ONCE, TERMS_AT_ONCE = 100, 2000
INDEXED_LENGTH = 50_000  # of one picture's different words
TITLE_LENGTH = 200
PAUSE_SECONDS = 0.005


@dataclass(frozen=True)
class _Due:
    id: int
    chat_id: int
    times: int
    texts: list[str]  # the most telling first


async def mark_due(db: Connection, draft_id: int) -> None:
    await put(db, searchable, {"id": draft_id, "due": 1}, add=True)


class SearchIndex(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._one_step_at_a_time = asyncio.Lock()

    async def catch_up(self, chat_id: int | None = None) -> None:
        """With that chat, or else with all."""
        while await self._take_a_step(chat_id):
            await asyncio.sleep(PAUSE_SECONDS)

    async def _take_a_step(self, chat_id: int | None) -> bool:
        async with self._one_step_at_a_time:
            if not (due := await self._due(chat_id)):
                return False
            words = await asyncio.to_thread(_words_of, due)
            rows = (row for each in due for row in _rows_for(each, words[each.id]))
            while some := await asyncio.to_thread(list, islice(rows, TERMS_AT_ONCE)):
                await self._add(some)
            await self._end(due, words)
        return len(due) == DRAFTS_AT_ONCE

    @reads
    async def _due(self, db: Connection, chat_id: int | None) -> list[_Due]:
        # Just after an upgrade's indexing, PostgreSQL's statistics still say that all are due, and it would read all.
        if not await db.scalar(sa.select(sa.func.max(searchable.c.due))):
            return []
        # The `+ 0` keeps the database from going through all of a chat's drafts, where few or none are due.
        here = sa.true() if chat_id is None else drafts.c.chat_id + 0 == chat_id
        query = sa.select(searchable.c.id, searchable.c.due).join(drafts).where(searchable.c.due > 0, here)
        if not (times := dict((await db.execute(query.where(unerased(drafts)).limit(DRAFTS_AT_ONCE))).all())):
            return []
        painted = await every(db, Draft.from_row, drafts.select().where(drafts.c.id.in_(times)))
        plans = {key: await plan_with(db, key) for key in {each.request.page_id for each in painted} if key}
        asked = await _requests_behind(db, [*times, *(each.id for each in plans.values() if each)])
        titles = await _titles_of(db, [each.request.article_id or 0 for each in painted])
        found = []
        for each in painted:
            request, requests = each.request, asked[each.id]
            named = [titles.get(request.article_id or 0, ""), *request.characters]
            named += request.lettering.words if request.lettering else []
            if (draft := plans.get(request.page_id or 0)) and isinstance(plan := draft.subject, Plan):
                captions = [page.caption for page in plan.pages if page.id == request.page_id]
                named += [plan.title, *captions]  # the first request of a page is its caption as it was bought
                requests = [*(requests[:-1] if captions else requests), *asked[draft.id]]
            texts = [*named, each.scene, each.translation or "", *requests]
            found.append(_Due(each.id, each.chat_id, times[each.id], texts))
        return found

    @writes
    async def _add(self, db: Connection, rows: Sequence[Json]) -> None:
        standing = sa.select(drafts.c.id).where(drafts.c.id.in_({row["id"] for row in rows}), unerased(drafts))
        ids = set(await db.scalars(standing))  # a chat may have been erased meanwhile
        await add_those_that_are_new(db, terms, [row for row in rows if row["id"] in ids])

    @writes
    async def _end(self, db: Connection, due: Sequence[_Due], words: dict[int, str]) -> None:
        """One that has gained a translation meanwhile stays due."""
        done = searchable.update().where(searchable.c.id == sa.bindparam("its_id"))
        rows = [{"its_id": each.id, "times": each.times, "words": words[each.id]} for each in due]
        await db.execute(done.values(due=searchable.c.due - sa.bindparam("times")), rows)


def _words_of(due: Sequence[_Due]) -> dict[int, str]:
    words_of = cache(words_to_index)  # the drafts of an idea share most of their requests
    found = {each.id: dict.fromkeys(word for text in each.texts for word in words_of(text)) for each in due}
    return {key: f" {' '.join(words)}"[:INDEXED_LENGTH] for key, words in found.items()}


def _rows_for(due: _Due, words: str) -> list[Json]:
    return [{"chat_id": due.chat_id, "term": term, "id": due.id} for term in set(terms_of(words.split()))]


async def _requests_behind(db: Connection, draft_ids: Sequence[int]) -> defaultdict[int, list[str]]:
    """Along each one's own line, newest first, which leaves out what was undone."""
    line = sa.select(drafts.c.id.label("start"), drafts.c.id, drafts.c.parent_id).where(drafts.c.id.in_(draft_ids))
    lines = line.cte(recursive=True)
    parents = sa.select(lines.c.start, drafts.c.id, drafts.c.parent_id).join(lines, drafts.c.id == lines.c.parent_id)
    lines = lines.union_all(parents)
    each_once = sa.select(drafts.c.id, drafts.c.text).where(drafts.c.id.in_(sa.select(lines.c.id)))
    texts, asked = dict((await db.execute(each_once)).all()), defaultdict[int, list[str]](list)
    for start, key in await db.execute(sa.select(lines.c.start, lines.c.id).order_by(lines.c.id.desc())):
        asked[start].append(texts.get(key, ""))
    return asked


async def _titles_of(db: Connection, article_ids: Sequence[int]) -> dict[int, str]:
    found = await db.execute(sa.select(turns.c.id, turns.c.outcome).where(turns.c.id.in_(article_ids)))
    return {key: (outcome or {}).get("article", "").partition("\n")[0][:TITLE_LENGTH] for key, outcome in found}
