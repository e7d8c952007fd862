"""What the store holds of a purchase: its orders, and how far each has come."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, ClassVar, Self, get_args

from storage.records import DEFAULT_MODEL, Json, Seated, columns_of

NO_PURCHASE = 0  # what the first Approve of a draft follows


@dataclass(frozen=True, kw_only=True)
class Purchase(Seated):
    """What one approval bought. Its id is that of the approval's update."""

    draft_id: int  # the draft that was approved
    once: str | None  # no two purchases share this; one that is withdrawn gives it up
    counts_as: int = 1  # pictures of the day's quota


# The kind of an order is how it is painted. Each `name` is stored, and each field is a column.


@dataclass(frozen=True)
class Single:
    name: ClassVar = "picture"
    anchor_id: int | None = None


@dataclass(frozen=True)
class SetPage:
    name: ClassVar = "page"
    set_id: int  # the draft of its plan
    anchor_id: int | None = None  # which an earlier order of the purchase may have yet to paint


@dataclass(frozen=True)
class Sketches:
    name: ClassVar = "sketch"
    quality: str | None = None  # a rough one, in place of the painter's own
    anchor_id: int | None = None


@dataclass(frozen=True)
class Finish:
    name: ClassVar = "finish"
    source_id: int  # the sketch


@dataclass(frozen=True)
class Large:
    name: ClassVar = "large"
    source_id: int


@dataclass(frozen=True)
class Lettered:
    """Nothing is painted. It shows another render's picture, with its own draft's lettering."""

    name: ClassVar = "lettered"
    source_id: int


Kind = Single | SetPage | Sketches | Finish | Large | Lettered
KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in get_args(Kind)}
_OF_KINDS = ("set_id", "anchor_id", "quality", "source_id")


def source_of(kind: Kind) -> int | None:
    """The picture that is painted anew, in place of the draft's references."""
    return kind.source_id if isinstance(kind, Finish | Large) else None


@dataclass(frozen=True)
class Order:
    """One request to the image model that a purchase asks for."""

    draft_id: int
    kind: Kind = field(default_factory=Single)
    picture_count: int = 1  # as many as are ordered, and once they are stored, as many as came
    follows: int = NO_PURCHASE  # the purchase that this one repeats
    model: str = ""  # as its host names it
    queue: str = DEFAULT_MODEL  # and as the owner does
    price: Json | None = None  # its rates, so that every painter works out the cost as the bot would

    @property
    def listed_dollars(self) -> float | None:
        each = (self.price or {}).get("picture")
        return None if each is None else each * self.picture_count

    @property
    def anchor_id(self) -> int | None:
        return None if isinstance(self.kind, Finish | Large | Lettered) else self.kind.anchor_id


class RenderState(StrEnum):
    HELD = "held"  # until its anchor is painted
    APPROVED = "approved"
    SENT = "sent"
    STORED = "stored"
    DELIVERED = "delivered"
    UNDELIVERABLE = "undeliverable"
    FAILED = "failed"
    UNKNOWN = "unknown"
    CANCELLED = "cancelled"


UNSENT = (RenderState.HELD, RenderState.APPROVED)
UNDER_WAY = (*UNSENT, RenderState.SENT)
PAINTED = (RenderState.STORED, RenderState.DELIVERED, RenderState.UNDELIVERABLE)
FRUITLESS = (RenderState.FAILED, RenderState.UNKNOWN)


class Delay(StrEnum):
    """Why a render is late, as its card says."""

    NO_PAINTER = "no_painter"
    RATE_LIMIT = "rate_limit"
    LINK = "link"
    OVER = "over"  # but a card may still be saying so


@dataclass(frozen=True)
class Progress:
    round: int  # of the queue
    sent_at: float | None = None
    link: Json | None = None  # to a picture that is paid for and not yet fetched
    delay: str | None = None
    job_id: str | None = None  # by which the host can be asked about it


class Billed(StrEnum):
    """What became of the person's picture, after a refusal that the host billed."""

    EXCUSED = "excused"
    COUNTED = "counted"


@dataclass(frozen=True)
class Outcome:
    """What the host said beside its pictures, or in their place."""

    revised_prompt: str | None = None
    cause: str | None = None
    detail: str | None = None
    billed: str | None = None
    lacks_its_anchor: bool = False  # it was to match one, and had to be painted without


@dataclass(frozen=True)
class Delivery:
    reply_to: int | None = None
    buyer: str | None = None  # the person's name, for a caption in a group
    post: str | None = None  # the path of the file that `inkbot illustrate` adds it to
    told: bool = False  # the picture or the failure notice has gone out
    told_after: int | None = None  # the id of the last update that had arrived by then
    settled: bool = False  # and the card has been redrawn
    file_id: str | None = None
    message_id: int | None = None  # of a page in an album, which has no buttons to tell it by
    to_check: int | None = None  # the message that shows it, while the check is owed
    missed: list[str] | None = None  # what the check found, once it has looked
    is_replaced: bool = False  # its picture has since been shown with other lettering


@dataclass(frozen=True, kw_only=True)
class Render(Seated):
    """An order on its way through the ledger."""

    purchase_id: int
    day: str
    state: str
    order: Order
    progress: Progress
    outcome: Outcome = field(default_factory=Outcome)
    delivery: Delivery = field(default_factory=Delivery)

    @classmethod
    def from_row(cls, **row: Any) -> Self:
        details, kind = {name: row.pop(name) for name in _OF_KINDS}, KINDS[row["kind"]]
        row["kind"] = kind(**columns_of(kind, details))
        parts = {name: part(**columns_of(part, row)) for name, part in _PARTS.items()}
        return cls(**parts, **row)

    @property
    def row(self) -> Json:
        own = {name: value for name, value in vars(self).items() if name not in _PARTS}
        parts = {column: value for name in _PARTS for column, value in vars(getattr(self, name)).items()}
        return own | parts | dict.fromkeys(_OF_KINDS) | vars(self.kind) | {"kind": self.kind.name}

    @property
    def kind(self) -> Kind:
        return self.order.kind

    @property
    def draft_id(self) -> int:
        return self.order.draft_id

    @property
    def card_draft_id(self) -> int:
        """The draft on the card that shows how it stands."""
        return self.kind.set_id if isinstance(self.kind, SetPage) else self.draft_id

    @property
    def clean_id(self) -> int:
        """Of the picture as it was painted."""
        return self.kind.source_id if isinstance(self.kind, Lettered) else self.id

    @property
    def picture_ids(self) -> range:
        return range(self.id, self.id + self.order.picture_count)

    def was_told_before(self, update_id: int) -> bool:
        """By the update's arrival, since a restart may handle it again much later."""
        return self.delivery.told and (self.delivery.told_after or 0) < update_id

    def shown_as(self, **message: Any) -> Self:
        return replace(self, delivery=replace(self.delivery, **message))


def paintings_among(renders: Sequence[Render]) -> list[Render]:
    return [render for render in renders if not isinstance(render.kind, Sketches)]


_PARTS: dict[str, type[Any]] = {"order": Order, "progress": Progress, "outcome": Outcome, "delivery": Delivery}
