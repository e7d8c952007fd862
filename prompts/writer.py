"""What the writer is given. The history follows what never changes and grows only at its end, so hosts can cache it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from prompts.messages import SUMMARY_LENGTH, Messages, call
from prompts.styles import Style

HISTORY_LENGTH = 8_000
FIRST_REQUEST_LENGTH = 4_000
EXCHANGE_LENGTH = 1_000
ARTICLE_LENGTH = 1_500  # its title and its opening
_GAP = "(The requests in between are summed up in the intent.)"


@dataclass(frozen=True)
class Entry:
    """One request of a history."""

    request: str
    exchange: str | None = None  # the one that it answers
    style: str = ""  # of the draft that it made


@dataclass(frozen=True, kw_only=True)
class Situation:
    styles: Iterable[Style] = ()
    ratios: Iterable[str] = ()
    history: Sequence[Entry] = ()
    intent: str = ""
    style: str = ""  # a key, or a person's own words
    ratio: str = ""
    series: str = ""
    article: str = ""  # that the picture is a cover for
    characters: Sequence[str] = ()
    photos: int = 0
    previous_prompt: str = ""
    has_picture: bool = False
    waiting_edit: str = ""  # the instruction of a retouch that is not yet painted
    exchanges: Sequence[str] = ()
    language: str = ""
    button_labels: Mapping[str, str] = field(default_factory=dict)  # by English name, where the person sees another
    failed_request: str = ""
    request: str = ""
    wants_prompt: bool = True


def write(situation: Situation) -> Messages:
    picture = "Painted, and it can be retouched." if situation.has_picture else "None to retouch."
    if situation.waiting_edit:
        picture += f" This retouch of it awaits approval: {situation.waiting_edit}"
    return call(
        "writer",
        styles="\n".join(
            f"{each.key} ({each.name}): {each.description or 'No set manner.'}" for each in situation.styles
        ),
        ratios=", ".join(situation.ratios),
        history=_numbered(situation.history),
        intent=situation.intent[:SUMMARY_LENGTH],
        current_style=situation.style,
        current_ratio=situation.ratio,
        series=situation.series,
        article=situation.article[:ARTICLE_LENGTH],
        characters=", ".join(situation.characters),
        reference_photos=str(situation.photos or ""),
        previous_prompt=situation.previous_prompt,
        picture=picture if situation.previous_prompt else "",
        exchanges="\n\n".join(situation.exchanges),
        language=situation.language,
        button_labels=", ".join(f"{name} = {label}" for name, label in situation.button_labels.items()),
        failed_request=situation.failed_request,
        new_request=situation.request,
        wanted="A prompt. Words alone will not do this time." if situation.wants_prompt else "",
    )


def exchange(said: str, answer: str) -> str:
    """The shorter side leaves its room to the longer."""
    answer = answer[: max(EXCHANGE_LENGTH // 2, EXCHANGE_LENGTH - len(said))]
    return f"They said: {said[: EXCHANGE_LENGTH - len(answer)]}\nYou answered: {answer}"


def _numbered(history: Sequence[Entry]) -> str:
    """A long history keeps its first request and its latest ones. The numbers stay those that /history shows."""
    if sum(map(_length, history)) <= HISTORY_LENGTH:
        return "\n".join(_written(history, place) for place in range(len(history)))
    room = HISTORY_LENGTH - min(_length(history[0]), FIRST_REQUEST_LENGTH) - _length(history[-1])
    oldest = max(1, len(history) - 1)
    while oldest > 1 and (room := room - _length(history[oldest - 1])) >= 0:
        oldest -= 1
    latest = (_written(history, place) for place in range(oldest, len(history)))
    return "\n".join([_written(history, 0, FIRST_REQUEST_LENGTH), *[_GAP] * (oldest > 1), *latest])


def _written(history: Sequence[Entry], place: int, length: int | None = None) -> str:
    entry = history[place]
    lines = [f"{place + 1}. {entry.request[:length]}"]
    if entry.exchange:
        lines.append(f"(This came after an exchange. {entry.exchange})")
    if entry.style and (not place or entry.style != history[place - 1].style):
        lines.append(f"(Style from here: {entry.style[:80]})")
    return "\n".join(lines)


def _length(entry: Entry) -> int:
    return len(entry.request) + len(entry.exchange or "")
