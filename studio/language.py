"""Which language a person reads. A language is a code such as `en`, `pt` or `zh_Hans`."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from babel import Locale, UnknownLocaleError

ENGLISH = "en"
SAMPLE_LENGTH = 2000
# What Babel says that each language calls itself. Asking it would load the data of all three hundred.
OWN_NAMES = Path(__file__).with_name("own_names.json")
_OTHER_NAMES = (
    ("fa", "Farsi"),
    ("zh", "Mandarin"),
    ("id", "Bahasa Indonesia"),
    ("zh_Hans", "简体"),
    ("zh_Hant", "繁體"),
    ("zh_Hant", "繁体"),
)
_NOT_PROSE = re.compile(r"https?://\S+|@\w+|```.*?```", re.DOTALL | re.ASCII)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」|«[^»]*»')
_WORD = re.compile(r"[^\W_]+")
# By the first word of a letter's Unicode name. Where the letters do not tell these apart, the first is taken.
_LANGUAGES_OF_SCRIPT = {
    "CJK": ("zh_Hans", "zh_Hant"),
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
_SYLLABIC = {"CJK", "HIRAGANA", "KATAKANA", "HANGUL"}  # one of their signs says as much as a short word
# A national character set holds the signs that its language is written with.
_CHARSETS = {"zh_Hans": "gb2312", "zh_Hant": "big5", "ja": "shift_jis"}
# Beyond the letters that all languages of the script have.
_OWN_LETTERS = {
    "ru": "ёийщъыьэюя",
    "uk": "ґєиіїйщьюя",
    "be": "ёійўыьэюя",
    "bg": "ийщъьюя",
    "sr": "ђијљњћџ",
    "mk": "ѓѕијљњќџ",
    "kk": "әғёийқңөұүһщъыіьэюя",
    "ar": "ةكيىإه",
    "fa": "پچژگکیه",
    "ur": "پچژگکیٹڈڑںھہے",
}
_TELLING_LETTERS = set("".join(_OWN_LETTERS.values()))


def of_person(words: str, habit: str | None, app_language: str) -> str:
    """What the words show, else what the person has been writing in, else the app's. A chat may overrule it."""
    return of_words(words, app_language, habit) or habit or app_language


def of_code(code: str | None) -> str | None:
    """Reads a tag as apps and people write it: `en-GB`, `zh-hans`, `zh_TW`."""
    try:
        locale = Locale.parse((code or "").replace("-", "_"))
    except (ValueError, TypeError, UnknownLocaleError):
        return None
    return f"zh_{locale.script or 'Hans'}" if locale.language == "zh" else locale.language


def of_name(name: str, in_languages: Sequence[str]) -> str | None:
    """Reads a code, or a language's name in its own words or in one of those languages."""
    own_names = json.loads(OWN_NAMES.read_text("utf-8"))
    names = [*(each for code in in_languages for each in Locale.parse(code).languages.items()), *own_names.items()]
    codes = {_spelled_loosely(each): code for code, each in reversed([*names, *_OTHER_NAMES])}
    name = re.sub("汉语|漢語", "中文", name)
    spellings = map(_spelled_loosely, (name, name.partition("(")[0]))
    return of_code(next((codes[each] for each in spellings if each in codes), name))


def of_words(text: str, app_language: str, habit: str | None = None) -> str | None:
    """The language that the words show. Latin letters show the app's, if they are prose and it is written in them."""
    sample = _NOT_PROSE.sub("", text)[:SAMPLE_LENGTH]
    sample = unquoted if _WORD.search(unquoted := _QUOTED.sub(" ", sample)) else sample  # lettering may be foreign
    weights = _words_by_script(sample)
    script = max(weights, key=weights.__getitem__, default="")
    if script == "LATIN":
        is_latin = not any(app_language in languages for languages in _LANGUAGES_OF_SCRIPT.values())
        return app_language if is_latin and _is_prose(sample) else None
    if script == "CJK" and weights["HIRAGANA"] + weights["KATAKANA"] > weights["CJK"] / 10:
        return "ja"
    if not (candidates := _LANGUAGES_OF_SCRIPT.get(script)):
        return None
    # The one whose alphabet fits best. Where several fit, the person's own comes first.
    familiar = [
        each for each in (habit, app_language) if each and (each in candidates or (script, each) == ("CJK", "ja"))
    ]
    letters = {letter for letter in sample.lower() if _script_of(letter) == script}
    misfits = {each: sum(_lacks(each, letter) for letter in letters) for each in (*familiar, *candidates)}
    return min(misfits, key=misfits.__getitem__)


def english_name(language: str) -> str:
    if language == ENGLISH:  # spares an English bot the 5 MB of a locale's data
        return "English"
    return Locale.parse(language).get_display_name(ENGLISH) or language


def own_name(language: str) -> str:
    return Locale.parse(language).get_display_name() or language


def _spelled_loosely(name: str) -> frozenset[str]:
    """Its words, in any order and without accents."""
    return frozenset(re.sub(r"[\u0300-\u036f(),]", "", unicodedata.normalize("NFKD", name.casefold())).split())


def _script_of(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]


def _words_by_script(text: str) -> Counter[str]:
    """Names do not count. The script that a message begins in counts double, since borrowed words seldom lead."""
    weights = Counter[str]()
    for script, letters in groupby(text, lambda letter: _script_of(letter) if letter.isalpha() else ""):
        word = "".join(letters)
        is_name = script == "LATIN" and not _in_lower_case(word, is_first=not weights)
        if script and not is_name:
            weights[script] += len(word) if script in _SYLLABIC else 1
    for first in list(weights)[:1]:
        weights[first] *= 2
    return weights


def _is_prose(text: str) -> bool:
    """One word alone is not, and neither is a product such as "iPhone Pro" or "4k ultra hd"."""
    words = _WORD.findall(text)
    plain = sum(word.isalpha() and _in_lower_case(word, is_first=not place) for place, word in enumerate(words))
    return plain - 2 * sum(any(map(str.isdigit, word)) for word in words) > 1


def _in_lower_case(word: str, *, is_first: bool) -> bool:
    return word.islower() or (is_first and word.istitle())


def _lacks(language: str, letter: str) -> bool:
    if language in _CHARSETS:
        return not letter.encode(_CHARSETS[language], "ignore")
    return letter in _TELLING_LETTERS and letter not in _OWN_LETTERS.get(language, "")
