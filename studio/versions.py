"""The numbered versions of an idea, and the pictures that each has."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from prompts import writer
from storage.drafts import Ancestor
from storage.records import DEFAULT_MODEL, Draft, Enlargement
from storage.renders import FRUITLESS, PAINTED, Large, Render, Single, paintings_among
from storage.store import Store


class Change(Enum):
    WORDS = auto()
    SHAPE = auto()
    STYLE = auto()
    REPAINT = auto()
    SIZE = auto()
    LETTERING = auto()
    MODEL = auto()


_FOR_A_MODEL = {
    Change.SHAPE: "(The shape changed.)",
    Change.STYLE: "(The style changed.)",
    Change.REPAINT: "(The prompt was written afresh.)",
    Change.SIZE: "(The same picture, larger.)",
    Change.LETTERING: "(The lettering changed.)",
    Change.MODEL: "(The image model changed.)",
}


@dataclass(frozen=True)
class Version:
    number: int
    draft: Ancestor
    change: Change


def along(line: Sequence[Ancestor]) -> list[Version]:
    """Going back makes a draft, so that it can be undone, but no version."""
    changes = [(each, _change(before, each)) for before, each in zip([None, *line], line, strict=False)]
    made = [(each, change) for each, change in changes if change]
    return [Version(number, *each) for number, each in enumerate(made, 1)]


async def gone_back_from(store: Store, line: Sequence[Ancestor]) -> list[Version]:
    """The later versions. They keep their numbers until the next change takes the first of them."""
    here, last = along(line), line[-1] if line else None
    if not last or not last.left_id or last.id == here[-1].draft.id:
        return []
    there = along(await store.drafts.line(last.left_id))
    return there[len(here) :] if there[: len(here)] == here else []


def for_a_model(line: Sequence[Ancestor]) -> list[writer.Entry]:
    return [
        writer.Entry(
            _FOR_A_MODEL.get(each.change, each.draft.text), each.draft.exchange, each.draft.style, each.draft.ratio
        )
        for each in along(line)
    ]


async def painted_among(store: Store, versions: Sequence[Version]) -> list[int]:
    """Their numbers."""
    painted = await store.renders.painted_prompts({each.draft.turn_id for each in versions})
    return [
        each.number
        for each in versions
        if (each.draft.turn_id, each.draft.ratio, each.draft.model, each.change is Change.SIZE) in painted
    ]


@dataclass(frozen=True)
class Bought:
    """What has been bought of a draft's prompt, from any card. Each list is oldest first."""

    of_the_version: list[Render]  # which is that prompt in that shape, by that model
    pictures: list[Render]  # the finished ones, the one that suits the draft best last
    in_other_shapes: list[Render]  # likewise

    @property
    def to_show(self) -> Render | None:
        """The version's own picture."""
        return next((each for each in reversed(self.pictures) if each in self.of_the_version), None)

    @property
    def to_crop(self) -> Render | None:
        """One in another shape, while the version has none of its own."""
        return self.in_other_shapes[-1] if self.in_other_shapes and not self.to_show else None


async def bought_for(store: Store, draft: Draft) -> Bought:
    shaped = await store.renders.of_prompt(draft.turn_id)
    kinds = {render.id: render.kind for render, _ratio in shaped}
    large = Large(draft.subject.picture_id) if isinstance(draft.subject, Enlargement) else None

    def is_its_own(render: Render, ratio: str) -> bool:
        kind = kinds.get(render.clean_id)
        is_alike = ratio == draft.request.ratio and large == (kind if isinstance(kind, Large) else None)
        is_alike &= render.order.queue == (draft.request.model or DEFAULT_MODEL)
        return render.draft_id == draft.id or (is_alike and render.state not in FRUITLESS)

    def fitness(render: Render) -> tuple[bool, ...]:
        return render.clean_id in named, render.draft_id == draft.id, render in own, render.kind == Single()

    own = [render for render, ratio in shaped if is_its_own(render, ratio)]
    finished = [each for each, _ratio in shaped if each.state in PAINTED]
    newest_id = max((each.clean_id for each in finished if each.draft_id == draft.id), default=0)
    named = {each.clean_id for each in finished if each.id == draft.picture_id and each.id >= newest_id}
    pictures, ratios = sorted(paintings_among(finished), key=fitness), {each.id: ratio for each, ratio in shaped}
    return Bought(own, pictures, [each for each in pictures if ratios[each.id] != draft.request.ratio])


def paint_alike(one: Draft, other: Draft) -> bool:
    """Whether they have the same prompt, shape and model."""
    return len({(each.turn_id, each.request.ratio, each.request.model) for each in (one, other)}) == 1


def _change(before: Ancestor | None, draft: Ancestor) -> Change | None:
    if not before or draft.text:
        return Change.WORDS
    if draft.turn_id != before.turn_id:
        return Change.STYLE if draft.style != before.style else Change.REPAINT
    if draft.ratio != before.ratio:
        return Change.SHAPE
    if draft.model != before.model:
        return Change.MODEL
    if draft.lettering != before.lettering:
        return Change.LETTERING
    return Change.SIZE if draft.left_id is None else None
