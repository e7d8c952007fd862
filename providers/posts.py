"""Puts pictures into a Markdown text, each after the passage that it belongs to."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from providers.markdown_blocks import BOM, as_text, is_blank, lines_of, places_in

_ADDRESS = re.compile(r"\]\([^()\n]*(?:\([^()\n]*\)[^()\n]*)?\)|\]\[[^][\n]*\]|</?[A-Za-z][^<>\n]*>")
_BETWEEN_SENTENCES = re.compile(
    r"""(?:(?<=[.!?…])(?<!\b[A-Z][a-z]\.)|(?<=[.!?…]["”’)])) (?=[^a-z])|(?<=[。！？])(?![”」』）])"""
)
PASSAGE_LENGTH = 400


@dataclass(frozen=True)
class Figure:
    link: str
    caption: str
    after: str = ""  # a few words of the text

    @property
    def line(self) -> str:
        return f"![{as_text(self.caption)}]({self.link})"


def illustrated(
    text: str,
    figures: Sequence[Figure],
    cover: Figure | None = None,
    *,
    is_plain: bool = False,
    spelt: Callable[[str], str] = str,
) -> str:
    """Adds their lines, with blank ones around them, and changes nothing else. `spelt` fits them to an encoding."""
    lines, places = lines_of(text), places_in(text, is_plain=is_plain)
    after_a_block = places[1:] or places
    following = defaultdict[int, list[Figure]](list)
    if cover:  # nothing may come before a byte order mark
        following[(after_a_block if text.startswith(BOM) and not places[0].line else places)[0].line].append(cover)
    found = _passages_of(figures, [each.passage for each in after_a_block])
    for number, figure in enumerate(figures):  # one whose words are not there keeps its turn among the others
        place = next((each for each in found[number:] if each is not None), -1)
        following[after_a_block[place].line].append(figure)
    newline = first[0] if (first := re.search(r"\r\n|\r|\n", text)) else "\n"
    for number in sorted(following, reverse=True):
        before, rest = "".join(lines[:number][-1:]), "".join(lines[number : number + 1])
        above = "" if not before else newline if before.endswith(("\r", "\n")) else 2 * newline
        added = (2 * newline).join(spelt(each.line) for each in following[number])
        lines.insert(number, above + added + (newline if is_blank(rest) else 2 * newline))
    return "".join(lines)


def listed(title: str, text: str, figures: Sequence[Figure], cover: Figure | None = None) -> str:
    """For a text whose paragraphs cannot be told. Each picture stands under the sentences that it belongs to."""
    sentences = _BETWEEN_SENTENCES.split(" ".join(text.split()))
    pairs = [f"{each} {following}".strip() for each, following in zip(sentences, [*sentences[1:], ""], strict=True)]
    blocks = _heading(title, cover)
    for figure, alone, pair in zip(
        figures, _passages_of(figures, sentences), _passages_of(figures, pairs), strict=True
    ):
        passage = sentences[alone] if alone is not None else pairs[pair] if pair is not None else ""
        passage = passage if len(passage) <= PASSAGE_LENGTH else f"… {figure.after} …"
        blocks += [f"> {as_text(passage)}", figure.line] if passage else [as_text(figure.caption), figure.line]
    return "\n\n".join(blocks) + "\n"


def as_a_story(title: str, figures: Sequence[Figure], cover: Figure | None = None) -> str:
    """For a set whose captions are all of its text."""
    blocks = _heading(title, cover)
    for figure in figures:
        blocks += [figure.line, "  \n".join(filter(None, map(as_text, figure.caption.splitlines())))]
    return "\n\n".join(blocks) + "\n"


def quotes(text: str, words: str) -> bool:
    return _passages_of([Figure("", "", words)], [text]) != [None]


def _heading(title: str, cover: Figure | None) -> list[str]:
    name, _break, dedication = title.partition("\n")
    return [f"# {as_text(name)}", *filter(None, [as_text(dedication), cover.line if cover else ""])]


def _passages_of(figures: Sequence[Figure], passages: Sequence[str]) -> list[int | None]:
    """Words that occur twice mean the passage that comes next."""
    letters = [f"{_letters_of(each)} {_letters_of(html.unescape(_ADDRESS.sub('', each)))}" for each in passages]
    found, last = list[int | None](), 0
    for figure in figures:
        quote, in_turn = _letters_of(figure.after), [*range(last, len(letters)), *range(last)]
        in_turn.sort(key=lambda place: bool(re.fullmatch(r"\s*#+ [^\n]*\s*", passages[place])))  # headings last
        found.append(next((place for place in in_turn if quote and quote in letters[place]), None))
        last = found[-1] or last
    return found


def _letters_of(text: str) -> str:
    """A model does not copy quotes, dashes and emphasis faithfully."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
