"""Breaks words where a reader would pause: a title into lines, and a poem into columns."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

MOST_LINES = 8
_HAN_OR_KANA = "\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
# A word with its space, or one sign of a script that has no spaces, with the punctuation that clings to it.
_PIECE = re.compile(
    r"(?=[!-~]{32})(?:[!-~]{8,27}[/_-]|[!-~]{28})|"  # such as an address, which would otherwise shrink all the rest
    rf"[“‘「『（《【(]*(?:[{_HAN_OR_KANA}]|[^\s{_HAN_OR_KANA}“‘「『（《【]+)"
    r"[，。、！？：；”’」』）》】…ー,.!?:;)]* *|\S *"
)
_PAUSE = re.compile(r"[,.:;!?—–，。、：；！？،؟؛।…][”’\"」』）》)]? *$|^- $")
_LINKING = "of|to|in|on|at|by|for|with|from|and|or|but|is|are"
_LEANS_ON_THE_NEXT = re.compile(
    rf"{_LINKING}|an?|the|my|y?our|his|her|its|their|not?|i|l[ae]s?|une?|d[eu]s?|el|los|[yo]|der|die|das|und"
    "|[виско]|на|في|من|على|إلى"
)
_OPENS_A_PHRASE = re.compile(rf"{_LINKING}|that|who|when|how|why|[在与和从]")
_ENDS_A_PHRASE = "的了之のはをにが"
LONGEST_NAME = 3
# A dash, a work's name, "written at", ", at", "given by", or a date.
_OF_A_SIGNATURE = re.compile(
    r"^[—-]|《|[写寫书書题題录錄赠贈](?:[于於。]|$)|，[于於](?![是我你他她])|"
    r"[甲乙丙丁戊己庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]|\d{4}|\d[./月]\d|[〇一二三四五六七八九]{4}年"
)
_BETWEEN_VERSES = re.compile(r"(?!(?<=\d)\S\d)[\s，。、；：！？,.;:!?/|…—]+")


def runs_in_columns(text: str) -> bool:
    letters = [each for each in text if each.isalpha()]
    return len(re.findall(f"[{_HAN_OR_KANA}]", "".join(letters))) > 0.7 * len(letters)


def width_of(text: str) -> float:
    """A guess, in ems."""
    return sum(1 if unicodedata.east_asian_width(each) in "WF" else 0.54 for each in text if not _is_a_mark(each))


def signs_of(text: str) -> list[str]:
    """Each letter with its marks."""
    signs: list[str] = []
    for each in unicodedata.normalize("NFC", text):
        if signs and (_is_a_mark(each) or signs[-1].endswith("\u200d")):
            signs[-1] += each
        else:
            signs.append(each)
    return signs


def in_lines(text: str, count: int) -> tuple[list[str], float]:
    """At most that many, of nearly one length, and how awkwardly they are broken, which is 1 for one bad break."""
    pieces = _PIECE.findall(text)
    count, widths = min(count, len(pieces)), [width_of(each) for each in pieces]
    even = sum(widths) / max(1, count) or 1

    @cache
    def best(start: int, lines: int) -> tuple[float, tuple[int, ...]]:
        if lines == 1:
            return (sum(widths[start:]) / even - 1) ** 2, (len(pieces),)
        ways = []
        for end in range(start + 1, len(pieces) - lines + 2):
            cost, ends = best(end, lines - 1)
            own = (sum(widths[start:end]) / even - 1) ** 2 + _awkwardness(pieces[end - 1], pieces[end]) / 2
            ways.append((cost + own, (end, *ends)))
            if sum(widths[start:end]) > 2 * even:
                break
        return min(ways)

    ends = best(0, count)[1] if pieces else ()
    lines = ["".join(pieces[start:end]).strip() for start, end in zip((0, *ends), ends, strict=False)]
    worst = max((_awkwardness(pieces[end - 1], pieces[end]) for end in ends[:-1]), default=0)
    return lines, worst + (sum(map(_is_stranded, lines)) / 2 if len(pieces) > 3 and count > 1 else 0)


def within(text: str, ems: float) -> list[str]:
    return in_lines(text, -int(-width_of(text) // ems) or 1)[0]


def in_columns(text: str, longest: int, *, is_spaced: bool = False) -> list[list[str]]:
    """With no punctuation. A column ends where a verse does, unless one verse is longer than a column."""
    columns, gap = list[list[str]](), [" "] * is_spaced
    for line in text.splitlines():
        is_open = False  # so that a line of its own, such as a signature, has a column of its own
        for verse in filter(None, map(_bare_signs, _BETWEEN_VERSES.split(line))):
            if is_open and len(columns[-1] + gap + verse) <= longest:
                columns[-1] += gap + verse
            else:
                height = -(-len(verse) // -(-len(verse) // longest))
                columns += [verse[start : start + height] for start in range(0, len(verse), height)]
            is_open = True
    return columns


def apart_from_its_signature(text: str) -> tuple[str, str]:
    """That is a last line which does not keep the measure of the verses before it, and is no sentence of the poem."""
    poem, _break, last = text.rpartition("\n")
    verses = verse_lengths(poem)
    is_signed = len(verses) > 1 and len({*verses}) == 1 and {*verse_lengths(last)} - {*verses}
    if not is_signed:
        return text, ""
    parts = last.split("，")
    is_a_time_and_a_name = len(parts) == len({*parts}) == 2 and max(map(len, parts)) <= LONGEST_NAME
    is_a_sentence = re.search("[。！？…]|[了吧啊呀吗嗎呢]$", last) or (len(parts) > 1 and not is_a_time_and_a_name)
    return (text, "") if is_a_sentence and not _OF_A_SIGNATURE.search(last) else (poem, last)


def verse_lengths(text: str) -> Sequence[int]:
    return [len(verse) for verse in map(_bare_signs, _BETWEEN_VERSES.split(text)) if verse]


def _bare_signs(verse: str) -> list[str]:
    """What parts the numbers of a date is no punctuation."""
    parts = re.split(r"(?<=\d)[^\w\s](?=\d)", verse)
    bare = ("".join(each for each in part if not unicodedata.category(each).startswith("P")) for part in parts)
    return signs_of("·".join(bare))


def _is_a_mark(letter: str) -> bool:
    return unicodedata.category(letter) in ("Mn", "Mc", "Me", "Cf")


def _is_stranded(line: str) -> bool:
    """A lone word, or a line of nothing but small ones."""
    words = line.lower().split()
    is_lone = len(words) == 1 and not runs_in_columns(line)
    return is_lone or all(_LEANS_ON_THE_NEXT.fullmatch(each) or _OPENS_A_PHRASE.fullmatch(each) for each in words)


def _awkwardness(before: str, after: str) -> float:
    if _PAUSE.search(before):
        return 0
    if _LEANS_ON_THE_NEXT.fullmatch(before.strip().lower()):
        return 1
    if _OPENS_A_PHRASE.fullmatch(after.strip().lower()) or before[-1] in _ENDS_A_PHRASE:
        return 0.15
    return 0.35 if before.endswith(" ") else 1  # with no space, it may be the middle of a word
