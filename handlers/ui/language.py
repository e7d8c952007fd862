"""Which language a person reads. A language is a code such as `en`, `pt` or `zh_Hans`."""

import re
import unicodedata
from collections import Counter

from babel import Locale, UnknownLocaleError

from handlers.ui.catalogue import ENGLISH
from storage.chats import Chat

SAMPLE_LENGTH = 2000
_NOT_PROSE = re.compile(r"https?://\S+|@\w+|```.*?```", re.DOTALL | re.ASCII)
# By the first word of a letter's Unicode name. The first language is taken unless the app is in another of them.
_LANGUAGES_OF_SCRIPT = {
    "CJK": ("zh_Hans", "zh_Hant", "ja"),
    "HIRAGANA": ("ja",),
    "KATAKANA": ("ja",),
    "HANGUL": ("ko",),
    "CYRILLIC": ("ru", "uk", "be", "bg", "sr", "mk", "kk"),
    "ARABIC": ("ar", "fa", "ur"),
    "DEVANAGARI": ("hi", "mr", "ne"),
    "HEBREW": ("he",),
    "GREEK": ("el",),
    "THAI": ("th",),
    "BENGALI": ("bn",),
    "TAMIL": ("ta",),
    "GEORGIAN": ("ka",),
    "ARMENIAN": ("hy",),
}
_SYLLABIC = {"CJK", "HIRAGANA", "KATAKANA", "HANGUL"}  # one of their signs says as much as about three letters


def of_chat(chat: Chat, *fallbacks: str | None) -> str:
    """The language to speak: the chat's own choice, else the first of these that is known."""
    return next(filter(None, [chat.language, *fallbacks]), ENGLISH)


def of_code(code: str | None) -> str | None:
    """Reads a tag as apps and people write it: `en-GB`, `zh-hans`, `zh_TW`."""
    try:
        locale = Locale.parse((code or "").replace("-", "_"))
    except (ValueError, TypeError, UnknownLocaleError):
        return None
    return f"zh_{locale.script or 'Hans'}" if locale.language == "zh" else locale.language


def of_name(name: str, known: list[str]) -> str | None:
    """Reads a code, or a language's name in any of the known languages."""
    names = {each.casefold(): code for known_one in known for code, each in Locale.parse(known_one).languages.items()}
    return of_code(names.get(name.casefold(), name))


def of_words(text: str, app_language: str) -> str | None:
    """The language that the script shows, else the app's. None if there are no words to go by."""
    letters = filter(str.isalpha, _NOT_PROSE.sub("", text)[:SAMPLE_LENGTH])
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters)
    if not scripts:
        return None
    script = max(scripts, key=lambda name: scripts[name] * (3 if name in _SYLLABIC else 1))
    if script == "CJK" and scripts["HIRAGANA"] + scripts["KATAKANA"] > scripts["CJK"] / 10:
        return "ja"
    candidates = _LANGUAGES_OF_SCRIPT.get(script, (app_language,))
    return app_language if app_language in candidates else candidates[0]


def english_name(language: str) -> str:
    return Locale.parse(language).get_display_name(ENGLISH) or language


def own_name(language: str) -> str:
    return Locale.parse(language).get_display_name() or language
