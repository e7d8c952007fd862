"""The bot's own words, in the language of the task that is speaking. Each language is one file in `locales/`."""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from babel.messages import mofile, pofile

from prompts.styles import is_named
from studio.language import ENGLISH
from studio.words import says_off

LOCALES = Path(__file__).with_name("locales")
CATALOGUES = sorted(path.stem for path in LOCALES.glob("*.po"))
LANGUAGES = [ENGLISH, *CATALOGUES]

_language = ContextVar("language", default=ENGLISH)


def _(message: str) -> str:
    return _translations(spoken()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translations(spoken()).ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Marks a message for the catalogues. It is translated where it is used."""
    return message


def in_every_language(message: str) -> set[str]:
    """For words that people type, whatever language the bot is speaking."""
    return {_translations(language).gettext(message) for language in LANGUAGES}


def load_catalogues() -> None:
    """Before serving, or the first person would wait for it."""
    for language in LANGUAGES:
        _translations(language)


def is_among(typed: str, names: str) -> bool:
    """`names` is a message that lists other words for one thing, with commas between them."""
    return any(is_named(typed, listed) for listed in in_every_language(names))


def means_the_default(typed: str) -> bool:
    # Words that people may type for: the default
    return is_among(typed, N_("default")) or says_off(typed)


@cache
def nearest(language: str) -> str:
    """The one of LANGUAGES that the bot's own words are in, for someone who reads this one."""
    related = [name for name in CATALOGUES if name.split("_")[0] == language.split("_")[0]]
    return language if language in related else next(iter(related), ENGLISH)


def spoken() -> str:
    return nearest(_language.get())


def speak(language: str) -> None:
    """Sets the language of this task, and of the tasks that it starts."""
    _language.set(language)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def _translations(language: str) -> gettext.NullTranslations:
    if language == ENGLISH:
        return gettext.NullTranslations()
    compiled = io.BytesIO()
    with (LOCALES / f"{language}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
