"""A rich message has blocks in place of a text, which the library leaves as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from telegram import Message

from handlers.context import marks

_CHILDREN = ("summary", "blocks", "items", "cells", "caption", "credit")


def text_of(message: Message) -> str:
    return "\n".join(_blocks(message.api_kwargs.get("rich_message"), is_marked=False))


def markdown_of(message: Message) -> str:
    return "\n\n".join(_blocks(message.api_kwargs.get("rich_message"), is_marked=True))


def links_in(message: Message) -> Iterator[str]:
    return _links(message.api_kwargs.get("rich_message"))


def _blocks(block: Any, *, is_marked: bool) -> list[str]:
    if isinstance(block, list):
        return [text for each in block for text in _blocks(each, is_marked=is_marked)]
    if not isinstance(block, Mapping):
        return [block] if block and isinstance(block, str) else []
    if is_marked and block.get("type") == "list" and isinstance(block.get("items"), list):
        items = ("\n".join(_blocks(each, is_marked=True)).replace("\n", "\n  ") for each in block["items"])
        return _blocks("\n".join(f"- {each}" for each in items), is_marked=True)
    if (text := _run(block.get("text"), is_marked=is_marked)) and is_marked and block.get("type") == "heading":
        text = f"## {text}"
    return _blocks([text, *map(block.get, _CHILDREN)], is_marked=is_marked)


def _run(text: Any, *, is_marked: bool) -> str:
    if isinstance(text, list):
        return "".join(_run(each, is_marked=is_marked) for each in text)
    if not isinstance(text, Mapping):
        return text if isinstance(text, str) else ""
    words = _run(text.get("text"), is_marked=is_marked)
    if not is_marked:
        return words
    return marks.link(words, url) if isinstance(url := text.get("url"), str) else marks.marked(words, text.get("type"))


def _links(node: Any) -> Iterator[str]:
    if isinstance(node, Mapping):
        if isinstance(node.get("url"), str):
            yield node["url"]
        yield from _links(list(node.values()))
    elif isinstance(node, list):
        for each in node:
            yield from _links(each)
