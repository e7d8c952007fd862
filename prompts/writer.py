"""The parts of the writer's message that must stay within a length, however long an idea goes on."""

from collections.abc import Sequence
from typing import NamedTuple

HISTORY_LENGTH = 8_000
FIRST_REQUEST_LENGTH = 4_000
EXCHANGE_LENGTH = 1_000
_GAP = "(The requests in between are summed up in the intent.)"


class Entry(NamedTuple):
    """One version of an idea."""

    request: str
    exchange: str | None = None  # the one that it answers
    style: str = ""
    ratio: str = ""


def exchange(said: str, answer: str) -> str:
    """The shorter side leaves its room to the longer."""
    answer = answer[: max(EXCHANGE_LENGTH // 2, EXCHANGE_LENGTH - len(said))]
    return f"They said: {said[: EXCHANGE_LENGTH - len(answer)]}\nYou answered: {answer}"


def numbered(history: Sequence[Entry]) -> str:
    """A long history keeps its first request and its latest ones. The numbers stay those that /history shows."""
    if sum(map(_length, history)) <= HISTORY_LENGTH:
        return "\n".join(_written(history, place) for place in range(len(history)))
    room = HISTORY_LENGTH - min(_length(history[0]), FIRST_REQUEST_LENGTH) - _length(history[-1])
    oldest = max(1, len(history) - 1)
    while oldest > 1 and (room := room - _length(history[oldest - 1])) >= 0:
        oldest -= 1
    latest = (_written(history, place) for place in range(oldest, len(history)))
    return "\n".join([_written(history, 0, FIRST_REQUEST_LENGTH), *[_GAP] * (oldest > 1), *latest])


def in_context(entry: Entry) -> str:
    return f"{entry.request}\n(This came after an exchange. {entry.exchange})" if entry.exchange else entry.request


def _written(history: Sequence[Entry], place: int, length: int | None = None) -> str:
    entry = history[place]
    lines = [f"{place + 1}. {entry.request[:length]}"]
    if entry.exchange:
        lines.append(f"(This came after an exchange. {entry.exchange})")
    if entry.style and (not place or entry.style != history[place - 1].style):
        lines.append(f"(Style from here: {entry.style[:80]})")
    if place and entry.ratio != history[place - 1].ratio:
        lines.append(f"(Shape from here: {entry.ratio})")
    return "\n".join(lines)


def _length(entry: Entry) -> int:
    return len(entry.request) + len(entry.exchange or "")
