"""Reads a post's front matter, in YAML, TOML or JSON, and adds to it without changing a line that is there."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml

from providers.markdown_blocks import BOM, end_of_front_matter, is_blank, lines_of

Addition = tuple[int, list[str]]  # the lines, after how many of those that are there
_NOTHING = ("", "~", "null", None)


def value_at(text: str, keys: Sequence[str]) -> Any:
    """Or the plain value that stands on the way to it. None if it is empty. Raises ValueError for a broken one."""
    value: Any = _parsed(_lines_in(text))
    for key in keys:
        if isinstance(value, dict):
            value = next((each for name, each in value.items() if name.lower() == key.lower()), None)
    return None if _is_empty(value) else value


def with_value(text: str, keys: Sequence[str], value: str) -> str | None:
    """None if there is no front matter, or if no new line can give it that value and leave the rest as it is."""
    if not (front := _lines_in(text)):
        return None
    wanted, end = _with(_parsed(front), keys, value), front[0][len(front[0].rstrip("\r\n")) :]
    quoted = json.dumps(value, ensure_ascii=False)
    ways = {"-": _in_yaml, "+": _in_toml, "{": _in_json}[_mark_of(front)]
    for place, added in ways(front, keys, quoted):
        lines = [line + end for line in added]
        with suppress(ValueError):
            if _parsed([*front[:place], *lines, *front[place:]]) == wanted:
                whole = lines_of(text)
                return "".join([*whole[:place], *lines, *whole[place:]])
    return None


def _lines_in(text: str) -> list[str]:
    return lines_of(text.removeprefix(BOM))[: end_of_front_matter(text)]


def _mark_of(front: Sequence[str]) -> str:
    return "".join(front).lstrip()[:1]


def _first_of(front: Sequence[str]) -> int:
    """The line after the opening one."""
    return next(number for number, line in enumerate(front, 1) if not is_blank(line))


def _parsed(front: Sequence[str]) -> dict[str, Any]:
    if not front:
        return {}
    lines = [line.rstrip("\r\n") + "\n" for line in front]
    inner = "".join(lines[_first_of(front) : -1]).encode(errors="replace").decode()
    try:
        match _mark_of(front):
            case "+":
                found = tomllib.loads(inner)
            case "{":
                found = json.loads("".join(lines))
            case _:  # as plain words, so that no tag makes an object
                found = yaml.load(inner, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())) from None
    if not isinstance(found, dict):
        raise ValueError("it has no names")
    return found


def _is_empty(value: object) -> bool:
    if isinstance(value, dict):
        return all(each in (*_NOTHING, "false", False) for each in value.values())
    return value in (*_NOTHING, [])


def _with(known: Any, keys: Sequence[str], value: str) -> Any:
    known = known if isinstance(known, dict) else {}
    return known | {keys[0]: _with(known.get(keys[0]), keys[1:], value)} if keys else value


def _in_yaml(front: Sequence[str], keys: Sequence[str], quoted: str) -> Iterator[Addition]:
    def nested(rest: Sequence[str], indent: str) -> list[str]:
        lines = [f"{indent}{'  ' * depth}{key}:" for depth, key in enumerate(rest)] or [indent[:-1]]
        return [*lines[:-1], f"{lines[-1]} {quoted}"]

    has_it = False
    for depth, place in _after_each_key(front, keys, r"""\s*["']?{key}["']? *:"""):
        own, below = (
            _indent_of(front[place - 1]),
            _indent_of(next(each for each in front[place:] if not is_blank(each))),
        )
        has_it |= not own and depth == 1
        rest = keys[depth:]
        if not rest or not any(re.match(rf"{below}{re.escape(rest[0])} *:", line) for line in front[place:] if below):
            yield place, nested(rest, below if len(below) > len(own) else f"{own}  ")
    if not has_it:  # a second one would be taken by this parser, and refused by a site's
        yield from ((place, nested(keys, "")) for place in (len(front) - 1, _first_of(front)))


def _in_toml(front: Sequence[str], keys: Sequence[str], quoted: str) -> Iterator[Addition]:
    for depth, place in _after_each_key(front, keys[:-1], r"\s*\[(?:.*\.)?\s*{key}\s*\]"):
        yield place, [f"{_indent_of(front[place])}{'.'.join(keys[depth:])} = {quoted}"]
    place = next((number for number, line in enumerate(front) if re.match(r"\s*\[", line)), len(front) - 1)
    while place > _first_of(front) and (is_blank(front[place - 1]) or front[place - 1].startswith("#")):
        place -= 1
    yield from ((each, [f"{'.'.join(keys)} = {quoted}"]) for each in (place, _first_of(front)))


def _in_json(front: Sequence[str], keys: Sequence[str], quoted: str) -> Iterator[Addition]:
    for depth, place in [*_after_each_key(front, keys[:-1], r'\s*"{key}"\s*:'), (0, _first_of(front))]:
        first, *rest = keys[depth:]
        value = "".join(f'{{"{key}": ' for key in rest) + quoted + "}" * len(rest)
        if not any(f'"{first}"' in line for line in front):
            yield place, [f'{_indent_of(front[place])}"{first}": {value},']


def _after_each_key(front: Sequence[str], keys: Sequence[str], pattern: str) -> Iterator[tuple[int, int]]:
    """How many of the keys a line may have named, and the place after it. The deepest come first."""
    for depth in range(len(keys), 0, -1):
        names_it = re.compile(pattern.format(key=re.escape(keys[depth - 1])))
        yield from ((depth, number) for number, line in enumerate(front, 1) if names_it.match(line))


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
