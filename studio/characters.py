"""Saved characters: which of them a text names, and their pictures as they are saved now."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from storage.records import Draft, Enlargement, Request, Retouch
from storage.saved import Character, name_key, with_straight_apostrophes
from storage.search_words import UNSPACED
from storage.store import Store

_LETTER = rf"[^\W{UNSPACED}]"  # in a script with no spaces, a name may stand anywhere


def named_in(text: str, names: Sequence[str]) -> set[str]:
    """The longest name that fits wins, so "Old Tom" does not bring Tom too."""
    text, found = _as_typed(text), set()
    for name in sorted(names, key=len, reverse=True):
        text, times = re.subn(_pattern_of(_as_typed(name)), "\0", text)
        if times:
            found.add(name)
    return found


def without_characters(request: Request) -> Request:
    photos = tuple(each for each in request.photos if each not in request.portraits)
    return replace(request, photos=photos, characters=(), portraits=())


def with_cast(request: Request, cast: Sequence[Character]) -> Request:
    portraits = tuple(each.picture_id for each in cast)
    names = tuple(each.name for each in cast)
    return without_characters(request).then(Request(photos=portraits, characters=names, portraits=portraits))


def only_with(request: Request, names: set[str]) -> Request:
    kept = {name: each for name, each in request.cast.items() if name in names}
    photos = tuple(each for each in request.photos if each not in request.portraits or each in kept.values())
    return replace(request, photos=photos, characters=tuple(kept), portraits=tuple(kept.values()))


async def references_now(store: Store, draft: Draft) -> tuple[int, ...]:
    """The draft's, with each character as it is saved now, and without one that is deleted."""
    request, subject = draft.request, draft.subject
    if not request.characters:
        return draft.references
    saved = {name_key(each.name): each.picture_id for each in await store.characters.in_the_database(draft.chat_id)}
    now = {each: saved.get(name_key(name)) for name, each in request.cast.items()}
    worked_on = draft.references[:1] if isinstance(subject, Retouch | Enlargement) else ()
    others = (now.get(each, each) for each in draft.references[len(worked_on) :])
    return tuple(dict.fromkeys([*worked_on, *filter(None, others)]))


def _as_typed(text: str) -> str:
    return with_straight_apostrophes(" ".join(unicodedata.normalize("NFKC", text).split()))


def _pattern_of(name: str) -> str:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, name[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, name[-1]) else ""
    capital = f"(?={name[0].upper()})" if name.lower() in _common_words() else ""
    return f"{before}{capital}(?i:{re.escape(name)}){after}"


@cache
def _common_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("common_words.txt").read_text("utf-8").split())
