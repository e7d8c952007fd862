"""Finds pictures by their words. It matches any part of a text, since Chinese has no spaces to index by."""

import re
from typing import Any, TypeVar

import sqlalchemy as sa

from storage.tables import drafts, renders

Query = TypeVar("Query", bound=sa.Select[Any])
MOST_WORDS = 8

_earlier = drafts.alias("earlier")


def matching_words(of_renders: Query, words: str) -> Query:
    """Each word must be in the picture's prompt or its translation, or in a request that led to it."""
    query = of_renders.join_from(renders, drafts)
    led_to_it = sa.and_(
        _earlier.c.chat_id == drafts.c.chat_id,
        _earlier.c.id.between(drafts.c.root_id, drafts.c.id),
        _earlier.c.root_id == drafts.c.root_id,
    )
    for word in words.split()[:MOST_WORDS]:
        asked = sa.exists().where(led_to_it, _holds(_earlier.c.request, word))
        query = query.where(_holds(drafts.c.prompt, word) | _holds(drafts.c.translation, word) | asked)
    return query


def _holds(text: sa.ColumnElement[str], word: str) -> sa.ColumnElement[bool]:
    """SQLite knows the capitals of ASCII alone."""
    spellings = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    literal = (re.sub(r"[/%_]", r"/\g<0>", each) for each in sorted(spellings))
    return sa.or_(*(text.ilike(f"%{each}%", escape="/") for each in literal))
