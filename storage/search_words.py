"""Words as search compares them: with no case, accents or punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

# Thai, Lao, Burmese, Khmer, Japanese and Chinese. Korean joins its particles to a word.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
TERM_BYTES = 24

_SIGNS = rf"{UNSPACED}\u2600-\u27bf\U0001f300-\U0001faff"  # and emoji
_WORD = re.compile(rf"[{_SIGNS}]+|[^ {_SIGNS}]+")
_IS_UNSPACED = re.compile(rf"[{_SIGNS}]").match
_IS_AN_ACCENT = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u00ad\ufe0f]").match
_JOINERS = re.compile(r"[-'’ʼ\u200c]")


class _Letters(dict[int, str]):
    """A table for `str.translate`, which is filled in as letters are met."""

    def __missing__(self, code: int) -> str:
        is_kept = unicodedata.category(letter := chr(code))[0] in "LNM" or _IS_UNSPACED(letter)
        self[code] = "" if _IS_AN_ACCENT(letter) else letter if is_kept else " "
        return self[code]


# These do not come apart into a letter and an accent, or have two spellings.
_LETTERS = _Letters({ord(letter): plain for letter, plain in zip("łøđıħيكʼ・", "lodihیک  ", strict=True)})


def words_in(text: str) -> list[str]:
    """Each once. A run of a script without spaces is one word."""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold()).translate(_LETTERS)
    return list(dict.fromkeys(_WORD.findall(unicodedata.normalize("NFC", plain))))


def words_to_index(text: str) -> list[str]:
    """So "O'Malley" is found by "malley" and by "omalley"."""
    return words_in(f"{text} {_JOINERS.sub('', text)}" if _JOINERS.search(text) else text)


def terms_of(words: Iterable[str]) -> Iterator[bytes]:
    """What the index holds. A search looks up those that begin with one of its own."""
    for word in words:
        if _IS_UNSPACED(word):
            yield from (word[place : place + 2].encode() for place in range(len(word)))
        else:
            yield word.encode()[:TERM_BYTES]


def pattern_of(word: str) -> str:
    """For LIKE, on words that each have a space before them."""
    return f"%{word}%" if _IS_UNSPACED(word) else f"% {word}%"
