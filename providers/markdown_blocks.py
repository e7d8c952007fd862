"""Reads Markdown: what it says, and the places where a picture can go and change nothing else.

The parser knows CommonMark's blocks. What a site adds to those, such as shortcodes and formulas, is told by its marks.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FRONT_MATTER = re.compile(
    r"""\s* (?: ---\w*[ \t]*\n (?=\s*(?:[#{"]|---|[\w.-]+[ ]*[:=]|[^\n:]{1,60}:\s))  # YAML, and not two rules
        .*? ^(?:---|\.\.\.)
    | \+\+\+[ \t]*\n .*? ^\+\+\+
    | \{\s*" .*? ^\} ) [ \t]*$""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_CODE = re.compile(r"(?<!`)(`++)[^`\n][^\n]{0,500}?(?<!`)\1(?!`)")
# Each of these may hold blank lines.
_WHOLES = (("\\[\n", "\\]"), ("<!--", "-->"), ("{/*", "*/}"), ("{{", "}}"), ("{%", "%}"))
_FORMULA = re.compile(r"(?ms)^ *\$\$.*?\$\$")
_PAIRED = (
    re.compile(r"\{\{[<%]\s*(?P<end>/?)\s*(?P<name>[\w./-]+)"),  # Hugo
    re.compile(r"\{%-?\s*(?P<end>(?:end)?)(?P<name>\w+)"),  # Liquid
    re.compile(r"<(?P<end>/?)(?P<name>[A-Za-z][\w.-]*)(?=[\s>])(?![^<>]{0,500}/>)"),  # HTML and JSX
    re.compile(r"\\(?:begin|(?P<end>end))\{(?P<name>[^{}\n]+)\}"),  # LaTeX
    re.compile(r"(?m)^ *(?P<name>:::):*+[ \t]*+(?:(?P<end>\n|\Z)|\S)"),  # containers
    re.compile(r"\{::?(?P<end>/?)(?P<name>comment|nomarkdown)"),  # kramdown
)
_OPENS_A_SCRIPT = re.compile(r"(?m)^(?:export |import \{|<[A-Z])")  # MDX, which lasts until its brackets are closed
_GOES_ON = re.compile(r"\{[:.#]|[:~] ")  # a block's attributes, or a term's definition
_BROUGHT_IN = ("bullet_list_open", "ordered_list_open", "table_open", "blockquote_open", "fence")
_COLON = re.compile(r"[:：][*_]*\s*$")
_SENTENCE_END = re.compile(r"""[.!?…。！？]["'”’」』)）*_]*\s*$""")


@dataclass(frozen=True)
class Place:
    line: int  # how many lines come before it
    passage: str  # those since the place before


def lines_of(text: str) -> list[str]:
    """With their ends."""
    return _LINE.findall(text)


def is_blank(line: str) -> bool:
    """To Markdown, for which a line with any other kind of space is not."""
    return not line.strip(" \t\r\n")


def end_of_front_matter(text: str) -> int:
    """How many lines come before the body."""
    front = _FRONT_MATTER.match("".join(line.rstrip("\r\n") + "\n" for line in lines_of(text.removeprefix(BOM))))
    return front[0].count("\n") + 1 if front else 0


def places_in(text: str, *, is_plain: bool = False) -> list[Place]:
    """The first is before the body, and the rest follow top-level blocks. A plain text may have one on each line."""
    lines = [line.rstrip("\r\n") + "\n" for line in lines_of(text.removeprefix(BOM))]
    start = end_of_front_matter(text)
    body = ["\n"] * start + lines[start:]
    blocks = _blocks_of(body, is_plain=is_plain)
    held = _lines_held_together(_without_code(body, blocks))
    ends = [start] if not start or not _is_glued(body, start, is_plain=is_plain) else []
    for kind, first, last in blocks:
        ends += _breaks_in(body, first, last) if kind == "paragraph_open" and is_plain else []
        ends += [last] if not _is_glued(body, last, is_plain=is_plain) else []
    held |= _ends_of_lead_ins(body, blocks)
    free = [end for end in ends if end not in held] or [start]
    return [Place(end, "".join(lines[before:end])) for before, end in zip([0, *free], free, strict=False)]


def plain(markdown: str) -> str:
    """What its reader sees, with a block on each line."""
    tokens = _parser().parse(markdown)
    pieces = ([token] if token.children is None else token.children for token in tokens)
    lines = ("".join("\n" if each.type.endswith("break") else each.content for each in piece) for piece in pieces)
    return "\n".join(filter(None, map(str.strip, lines)))


def as_text(words: str) -> str:
    """On one line, and no markup to Markdown, Hugo, Liquid or MDX."""
    line = re.sub(r"[\\`*_\[\]<>|${}]|&(?=#?\w+;)|~(?=~)|(?<=\{)%|^[#+=-]", r"\\\g<0>", " ".join(words.split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", line)


def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")


def _blocks_of(lines: Sequence[str], *, is_plain: bool) -> list[tuple[str, int, int]]:
    """Each has its kind, its first line, and the line after its last. One that is never closed is left out."""
    parser = _parser().disable(["inline", "code"] if is_plain else ["inline"])
    blocks = []
    for token in parser.parse("".join([*lines, "\nThe end.\n"])):
        if token.level == 0 and token.map and token.map[1] <= len(lines) + 1:
            first, last = token.map[0], min(token.map[1], len(lines))
            while last > first and is_blank(lines[last - 1]):
                last -= 1
            blocks.append((token.type, first, last))
    return blocks


def _is_glued(lines: Sequence[str], end: int, *, is_plain: bool) -> bool:
    """Whether what follows belongs to the block before, as the indented part of a footnote does."""
    following = next((lines[number] for number in range(end, len(lines)) if not is_blank(lines[number])), "")
    return bool(_GOES_ON.match(following)) or (following.startswith(("    ", "\t")) and not is_plain)


def _ends_of_lead_ins(lines: Sequence[str], blocks: Sequence[tuple[str, int, int]]) -> set[int]:
    """Of each paragraph that brings in a list, a table, a quotation or code with a colon."""
    return {
        last
        for (kind, _first, last), (following, *_lines) in pairwise(blocks)
        if kind == "paragraph_open" and following in _BROUGHT_IN and _COLON.search(lines[last - 1][-20:])
    }


def _breaks_in(lines: Sequence[str], first: int, last: int) -> list[int]:
    """Those between paragraphs that are one line each. There are none in one whose lines are wrapped."""
    ends = [end for end in range(first + 1, last) if _SENTENCE_END.search(lines[end - 1][-20:])]
    is_wrapped = any(
        lines[end].lstrip()[:1].islower() and end - 1 != first for end in {*range(first + 1, last)} - {*ends}
    )
    return [] if is_wrapped and len(ends) < (last - first) / 2 else ends


def _without_code(lines: Sequence[str], blocks: Sequence[tuple[str, int, int]]) -> str:
    """So that an example of a mark pairs with nothing."""
    fenced = {number for kind, first, last in blocks if kind == "fence" for number in range(first, last)}
    return "".join("\n" if number in fenced else _CODE.sub("", line) for number, line in enumerate(lines))


def _lines_held_together(text: str) -> set[int]:
    """Those that nothing may be put before."""
    opened, line = [0] * (len(text) + 1), 0
    for start, end in _spans_in(text):
        opened[start] += 1
        opened[end] -= 1
    held = set()
    for letter, depth in zip(text, accumulate(opened), strict=False):
        if letter == "\n":
            line += 1
            held |= {line} if depth else set()
    return held


def _spans_in(text: str) -> Iterator[tuple[int, int]]:
    for opener, closer in _WHOLES:
        end = 0
        while (start := text.find(opener, end)) >= 0 and (last := text.find(closer, start + len(opener))) >= 0:
            yield start, (end := last + len(closer))
    for marks in _PAIRED:
        waiting: dict[str, list[int]] = {}
        for mark in marks.finditer(text):
            starts = waiting.setdefault(mark["name"].lower(), [])
            if not mark["end"]:
                starts.append(mark.start())
            elif starts:
                yield starts.pop(), mark.start()
    yield from (each.span() for each in _FORMULA.finditer(text))
    yield from _scripts_in(text)


def _scripts_in(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while opening := _OPENS_A_SCRIPT.search(text, end):
        closers = ("{([", "})]") if opening[0][0] != "<" else ("<{", ">}")
        depth, end = 0, opening.end()
        for mark in re.compile(r"=>|[][{}()<>]|\n\n|\Z").finditer(text, opening.start()):
            if mark[0] in ("\n\n", "") and depth <= 0:
                yield opening.start(), (end := mark.start())
                break
            depth += len(mark[0]) == 1 and (mark[0] in closers[0]) - (mark[0] in closers[1])
        else:
            return  # it was no script, and to go on would take the square of the time
