"""What a turn is for, and what came of it. Both are typed here and stored as JSON."""

from contextlib import suppress
from typing import ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from storage.records import Opening, Turn

Outcome = TypeVar("Outcome", bound=BaseModel)


class Purpose(BaseModel):
    """Each kind of turn has a subclass. Its `kind` and fields are stored, so add fields only with defaults."""

    model_config = ConfigDict(frozen=True)
    kind: ClassVar[str]
    is_aside: ClassVar[bool] = False  # it runs beside the person's drafting, and no words join it

    @classmethod
    def of(cls, opening: Opening) -> Self:
        return cls.model_validate(opening.subject)

    def opening(self, parent_id: int | None = None, *, style: str | None = None, ratio: str | None = None) -> Opening:
        return Opening(self.kind, parent_id, style, ratio, self.model_dump(exclude_defaults=True), self.is_aside)


def outcome_of(turn: Turn, *shapes: type[Outcome]) -> Outcome | None:
    """The turn's stored outcome, as the first of these shapes that fits it."""
    for shape in shapes:
        with suppress(ValidationError):
            return shape.model_validate(turn.outcome)
    return None
