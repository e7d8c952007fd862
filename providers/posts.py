"""Writes a text as Markdown, with each picture after the paragraph that it belongs to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

_FENCE = re.compile(r"^ {0,3}(```|~~~)", re.MULTILINE)
_BLANK_LINES = re.compile(r"(\n(?:[ \t]*\n)+)")
_LINE_BREAKS = re.compile(r"(\n(?:[ \t]*\n)+|\n(?!\|))")  # but not between the rows of a table
_BREAK_AFTER_A_SENTENCE = re.compile(r'[.!?…。！？]["”’」)）]? *\n(?![ \t\n>|]|[-*+] |\d+[.)] )')


@dataclass(frozen=True)
class Figure:
    file_name: str
    caption: str
    after: str = ""  # a few words of the text


def illustrated(text: str, figures: Sequence[Figure], cover: Figure | None = None) -> str:
    """A picture with no paragraph follows at the end, with its caption under it."""
    paragraphs, following, last = _paragraphs_of(text), defaultdict[int | None, list[str]](list), 0
    letters = list(map(_letters_of, paragraphs))
    for figure in figures:
        quote, in_turn = _letters_of(figure.after), [*range(last, len(letters)), *range(last)]
        place = next((place for place in in_turn if quote and quote in letters[place]), None)
        following[place] += [_markdown(figure)] if place is not None else [_markdown(figure), _as_text(figure.caption)]
        last = place or last
    body = [block for place, paragraph in enumerate(paragraphs) for block in (paragraph, *following[place])]
    return "\n\n".join([*([_markdown(cover)] if cover else []), *body, *following[None]]) + "\n"


def _paragraphs_of(text: str) -> list[str]:
    """A page or a document has one on each line, and perhaps a stray blank line. A block of code stays whole."""
    blanks = len(_BLANK_LINES.findall(text))
    has_one_a_line = not blanks or len(_BREAK_AFTER_A_SENTENCE.findall(text)) > blanks
    first, *rest = (_LINE_BREAKS if has_one_a_line else _BLANK_LINES).split(text.strip("\n"))
    paragraphs, fences = [first], len(_FENCE.findall(first))
    for between, piece in zip(rest[::2], rest[1::2], strict=True):
        if fences % 2:
            paragraphs[-1] += between + piece
        else:
            paragraphs.append(piece)
        fences += len(_FENCE.findall(piece))
    return paragraphs


def _letters_of(text: str) -> str:
    """A model does not copy quotes, dashes and emphasis faithfully."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _markdown(figure: Figure) -> str:
    return f"![{_as_text(figure.caption)}]({figure.file_name})"


def _as_text(words: str) -> str:
    line = re.sub(r"[\\`*_\[\]<>&|~${}]|^[#+=-]", r"\\\g<0>", " ".join(words.split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", line)
