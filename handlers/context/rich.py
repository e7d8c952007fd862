"""Reads a rich message, which has blocks in place of a text. The library leaves them as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from telegram import Message

_CHILDREN = ("summary", "blocks", "items", "cells", "caption", "credit")


def text_in(message: Message) -> str:
    return "\n".join(filter(None, _lines(message.api_kwargs.get("rich_message"))))


def links_in(message: Message) -> Iterator[str]:
    return _links(message.api_kwargs.get("rich_message"))


def _lines(block: Any) -> Iterator[str]:
    if isinstance(block, str):
        yield block
    elif isinstance(block, Mapping):
        yield _run(block.get("text"))
        yield from _lines([block.get(name) for name in _CHILDREN])
    elif isinstance(block, list):
        for each in block:
            yield from _lines(each)


def _run(text: Any) -> str:
    if isinstance(text, Mapping):
        return _run(text.get("text"))
    return "".join(map(_run, text)) if isinstance(text, list) else text if isinstance(text, str) else ""


def _links(node: Any) -> Iterator[str]:
    if isinstance(node, Mapping):
        if isinstance(node.get("url"), str):
            yield node["url"]
        yield from _links(list(node.values()))
    elif isinstance(node, list):
        for each in node:
            yield from _links(each)
