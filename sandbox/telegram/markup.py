"""Turns Telegram's HTML into plain text and entities, whose offsets count UTF-16 units."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from sandbox.loopback import Json
from sandbox.telegram.refusals import Refusal

_STYLES = {
    **dict.fromkeys(["b", "strong"], "bold"),
    **dict.fromkeys(["i", "em"], "italic"),
    **dict.fromkeys(["u", "ins"], "underline"),
    **dict.fromkeys(["s", "strike", "del"], "strikethrough"),
    "tg-spoiler": "spoiler",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
}
_TOKEN = re.compile(r"<(?P<closing>/?)(?P<tag>[^\s<>]*)(?P<attributes>[^<>]*)(?P<end>>?)|[^<]+")
_ATTRIBUTE = re.compile(r"""([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?""")
_ESCAPE = re.compile(r"&(?:(lt|gt|amp|quot)|#(\d{1,6})|#x([0-9a-fA-F]{1,5}));")
_NAMED_ESCAPES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}
_RECOGNISED = re.compile(
    r"(?P<url>https?://[^\s<>]*[^\s<>.,;:!?)])"
    r"|(?<![\w/<>])(?P<bot_command>/[A-Za-z0-9_]{1,64}(?:@[A-Za-z0-9_]{3,32})?)(?![\w/<>])"
    r"|(?<!\w)(?P<mention>@[A-Za-z0-9_]{3,32})"
)


class _OpenTag(NamedTuple):
    name: str
    entity: Json


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def parse_html(html: str, users: Mapping[int, Json]) -> tuple[str, list[Json]]:
    text, offset = "", 0
    entities: list[Json] = []
    open_tags: list[_OpenTag] = []
    for token in _TOKEN.finditer(html):
        if token["tag"] is None:
            words = _unescape(token[0])
            text += words
            offset += utf16_length(words)
            continue
        name = token["tag"].lower()
        if not token["end"]:
            raise _unparsable("Unclosed start tag")
        if not token["closing"]:
            entity = _entity(name, token["attributes"], users) | {"offset": offset}
            if not (name == "code" and open_tags and open_tags[-1].name == "pre"):  # together they are one block
                entities.append(entity)
            open_tags.append(_OpenTag(name, entity))
        elif open_tags and open_tags[-1].name == name:
            entity = open_tags.pop().entity
            entity["length"] = offset - entity["offset"]
        else:
            raise _unparsable(f'Unexpected end tag "{name}"')
    if open_tags:
        raise _unparsable(f'Can\'t find end tag corresponding to start tag "{open_tags[-1].name}"')
    return _trimmed(text, entities)


def recognise(text: str, marked: list[Json]) -> list[Json]:
    """Adds the links, commands and mentions that Telegram finds by itself, anywhere but in code."""
    code = [
        range(each["offset"], each["offset"] + each["length"]) for each in marked if each["type"] in ("code", "pre")
    ]
    found = []
    for match in _RECOGNISED.finditer(text):
        offset = utf16_length(text[: match.start()])
        if not any(offset in span for span in code):
            found.append({"type": match.lastgroup, "offset": offset, "length": utf16_length(match[0])})
    return sorted([*marked, *found], key=lambda entity: (entity["offset"], -entity["length"]))


def _entity(tag: str, attribute_text: str, users: Mapping[int, Json]) -> Json:
    attributes = {name: _unescape("".join(values)) for name, *values in _ATTRIBUTE.findall(attribute_text)}
    if tag == "a":
        url = attributes.get("href", "")
        mention = re.fullmatch(r"tg://user\?id=(\d+)", url)
        user = mention and users.get(int(mention[1]))
        return {"type": "text_mention", "user": user} if user else {"type": "text_link", "url": url}
    if tag == "blockquote" and "expandable" in attributes:
        return {"type": "expandable_blockquote"}
    if tag == "span" and attributes.get("class") == "tg-spoiler":
        return {"type": "spoiler"}
    if tag not in _STYLES:
        raise _unparsable(f'Unsupported start tag "{tag}"')
    return {"type": _STYLES[tag]}


def _unescape(html: str) -> str:
    def character(escape: re.Match[str]) -> str:
        name, decimal, hexadecimal = escape.groups()
        return _NAMED_ESCAPES[name] if name else chr(int(decimal) if decimal else int(hexadecimal, 16))

    return _ESCAPE.sub(character, html)


def _trimmed(text: str, entities: list[Json]) -> tuple[str, list[Json]]:
    cut = utf16_length(text) - utf16_length(text.lstrip())
    text = text.strip()
    kept = []
    for entity in entities:
        start = max(entity["offset"] - cut, 0)
        end = min(entity["offset"] + entity["length"] - cut, utf16_length(text))
        if start < end:
            kept.append(entity | {"offset": start, "length": end - start})
    return text, kept


def _unparsable(problem: str) -> Refusal:
    return Refusal(f"can't parse entities: {problem}")
