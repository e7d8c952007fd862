"""Finds pictures by their words. It matches any part of a text, since Chinese has no spaces to index by."""

import re
from typing import Any, TypeVar

import sqlalchemy as sa

from storage.tables import drafts, renders

Query = TypeVar("Query", bound=sa.Select[Any])
MOST_WORDS = 8

_earlier, _plans = drafts.alias("earlier"), drafts.alias("plans")


def matching_words(of_renders: Query, words: str) -> Query:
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
        _holds(_earlier.c.request, word),
    )


def _holds(text: sa.ColumnElement[str], word: str) -> sa.ColumnElement[bool]:
    """SQLite knows the capitals of ASCII alone."""
    spellings = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    literal = (re.sub(r"[/%_]", r"/\g<0>", each) for each in sorted(spellings))
    return sa.or_(*(text.ilike(f"%{each}%", escape="/") for each in literal))
