"""Fills a template's {variables}. Nothing is evaluated: any other braces are text."""

import difflib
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


def misspelt_name(text: str, template: str) -> str | None:
    """One before a `=` that is none of the template's, where it leads the text or is nearly one of them."""
    names = [name.casefold() for name in variables_of(template)]
    for found in re.finditer(r"(?<![^\s,;，；])(\w+)\s*[=＝]", text if names else ""):
        name = found[1].casefold()
        if name not in names and (not found.start() or difflib.get_close_matches(name, names, cutoff=0.7)):
            return found[1]
    return None


def split_values(text: str, template: str) -> tuple[str, dict[str, str]]:
    """The words before any `name=value` pair, and the pairs. A value runs up to the next name, so may hold spaces."""
    names = {name.casefold(): name for name in variables_of(template)}
    if not names:
        return text, {}
    label = re.compile(rf"(?<!\w)({'|'.join(names.values())})\s*[=＝]", re.IGNORECASE)
    loose, *pieces = label.split(text)
    values = (value.strip(" \n,;，；").strip('"“”') for value in pieces[1::2])
    pairs = zip(pieces[::2], values, strict=True)
    return loose.strip(" \n,;，；"), {names.get(name.casefold(), name): value for name, value in pairs if value}
