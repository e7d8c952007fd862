"""Gives a message back the links and marks that Telegram took out of its text. The rest stays as it was typed."""

import re
from collections import defaultdict
from collections.abc import Iterator

from telegram import Message, MessageEntity

_MARKS = {"bold": "**", "italic": "*", "strikethrough": "~~", "spoiler": "||"}
_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?")
_UPSETS_A_LINK = re.compile(r"[][!]")  # a bracket in its words, or a ! before them
_LINE = re.compile(r"\S(?:[^\n]*\S)?")


def markdown_of(message: Message) -> str:
    text = message.text or message.caption or ""
    entities, units = message.entities or message.caption_entities, text.encode("utf-16-le", "surrogatepass")
    command = None if message.forward_origin else re.match(r"[/／]\w+(?:@\w+)?", text, re.ASCII)
    added = defaultdict[int, str](str)
    for entity in sorted(entities, key=lambda each: (each.offset, -each.length, "quote" not in each.type)):
        edges = (entity.offset, entity.offset + entity.length)
        start, end = (len(units[: 2 * each].decode("utf-16-le", "ignore")) for each in edges)
        for first, opener, last, closer in _marks_for(entity, text, max(start, command.end() if command else 0), end):
            added[first] += opener
            added[last] = closer + added[last]
    return "".join(added.get(place, "") + letter for place, letter in enumerate([*text, ""]))


def link(words: str, url: str) -> str:
    return f"[{words}]({_address(url)})"


def marked(words: str, kind: object) -> str:
    mark = (_MARKS | {"code": "`"}).get(str(kind), "")
    return _LINE.sub(lambda line: f"{mark}{line[0]}{mark}", words)


def _marks_for(entity: MessageEntity, text: str, start: int, end: int) -> Iterator[tuple[int, str, int, str]]:
    """Each line gets its own, since a mark cannot span paragraphs or begin with a space."""
    lines = list(_LINE.finditer(text, start, end))
    if entity.type == MessageEntity.PRE and lines:
        fence, end = _ticks_around(text[start:end], 3), lines[-1].end()
        above, below = ("" if each in ("", "\n") else "\n" for each in (text[:start][-1:], text[end:][:1]))
        yield start, f"{above}{fence}{entity.language or ''}\n", end, f"\n{fence}{below}"
    elif "quote" in entity.type and lines:
        for each in (start, *(mark.end() for mark in re.compile("\n").finditer(text, start, lines[-1].end()))):
            yield each, "> ", each, ""
        if re.match(r" *\n\S", text[lines[-1].end() :]):  # or the next line would join it
            yield start, "", lines[-1].end(), "\n"
    for line in lines:
        if entity.type == MessageEntity.TEXT_LINK:
            yield line.start(), "[", line.end(), f"]({_address(entity.url or '')})"
            for sign in _UPSETS_A_LINK.finditer(text, max(0, line.start() - 1), line.end()):
                if (sign[0] == "!") == (sign.start() < line.start()):
                    yield sign.start(), "\\", sign.end(), ""
        elif entity.type == MessageEntity.CODE:
            yield line.start(), _ticks_around(line[0], 1), line.end(), _ticks_around(line[0], 1)
        elif entity.type == MessageEntity.UNDERLINE:
            yield line.start(), "<u>", line.end(), "</u>"
        elif (mark := _MARKS.get(entity.type)) and (inner := _WORDS.search(text, *line.span())):
            # Markdown takes no mark between a letter outside and punctuation inside.
            first = inner.start() if text[: line.start()][-1:].isalnum() else line.start()
            yield first, mark, inner.end() if text[line.end() :][:1].isalnum() else line.end(), mark


def _ticks_around(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(each) + 1 for each in re.findall("`+", code))])


def _address(url: str) -> str:
    return re.sub(r"[ ()<>\\]", lambda sign: f"%{ord(sign[0]):02X}", url)
