"""Fills a template's {variables}. Nothing is evaluated: any other braces are text."""

import re
from collections.abc import Mapping

_VARIABLE = re.compile(r"\{([^\W\d]\w*)\}")


def variables_of(template: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(template)))


def as_variable(words: str) -> str:
    name = re.sub(r"\W+", "_", words).strip("_")
    return f"_{name}" if name[:1].isdigit() else name


def fill(template: str, values: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda found: values.get(found[1], found[0]), template)


def values_in(text: str, template: str) -> dict[str, str]:
    """Reads `name=value` pairs. A value runs up to the next variable's name, so it may hold spaces."""
    names = {name.casefold(): name for name in variables_of(template)}
    if not names:
        return {}
    label = re.compile(rf"(?<!\w)({'|'.join(names.values())})\s*[=＝]", re.IGNORECASE)
    pieces = label.split(text)[1:]
    values = (value.strip(" \n,;，；").strip('"“”') for value in pieces[1::2])
    return {names.get(name.casefold(), name): value for name, value in zip(pieces[::2], values, strict=True) if value}
