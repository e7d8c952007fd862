"""Finds the style that a person or a model has named."""

import re

from handlers.ui.catalogue import in_every_language
from prompts.styles import Styles

STYLE_LENGTH = 2000  # of one in a person's own words


def as_style(styles: Styles, typed: str) -> str:
    """The key of the style with that name, in any of the bot's languages. Other words are a style of their own."""
    for each in styles:
        if _letters(typed) in map(_letters, [each.key, *in_every_language(each.name)]):
            return each.key
    return typed


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).replace("color", "colour")
