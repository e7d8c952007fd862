"""What the store hands out and takes in."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Self

Json = dict[str, Any]
IDS_PER_SECOND = 1_000_000  # an id is the microsecond in which its update arrived
IDS_PER_UPDATE = 32  # that id and the next ones, for the renders and pictures of one purchase


def time_of(record_id: int) -> datetime:
    return datetime.fromtimestamp(record_id / IDS_PER_SECOND, UTC)


@dataclass(frozen=True)
class Seat:
    """One person in one chat and topic. Topic 0 is the chat itself, or its General topic."""

    chat_id: int
    topic_id: int
    person_id: int

    @property
    def is_private(self) -> bool:
        return self.chat_id > 0


@dataclass(frozen=True, kw_only=True)
class Seated:
    id: int
    chat_id: int
    topic_id: int
    person_id: int

    @property
    def seat(self) -> Seat:
        return Seat(self.chat_id, self.topic_id, self.person_id)


@dataclass(frozen=True, kw_only=True)
class Draft(Seated):
    turn_id: int  # the turn that wrote the prompt, which a change of ratio keeps
    parent_id: int | None
    root_id: int
    depth: int  # how many requests the history holds
    request: str  # empty after a change of style or ratio
    heard: str | None = None
    intent: str | None = None
    prompt: str
    translation: str | None = None
    style: str
    ratio: str
    language: str
    exact: bool = False
    picture_ids: list[int] = field(default_factory=list)  # what Approve sends to the edits endpoint
    retouches: str | None = None  # what the picture being retouched shows; the prompt is then an instruction
    say: str | None = None  # the writer's words that head the card
    offers: list[str] = field(default_factory=list)
    exchange: str | None = None  # the talk that the request answers
    left_id: int | None = None  # the draft that was left for this one, by going back or starting anew
    enlarges: int | None = None  # the picture that Approve paints again at the largest size
    plan: Json | None = None  # of a set; the draft of its page N has an id N more than its own
    characters: list[str] = field(default_factory=list)  # the names of those among its references
    anchor_id: int | None = None  # the picture that it is to match, if the host can be shown one
    article_id: int | None = None  # the turn that found cover concepts for an article
    page_id: int | None = None  # the draft of the page whose place its pictures take

    def variant(self, new_id: int, seat: Seat, ratio: str) -> Self:
        """A new draft with the same prompt, which adds nothing to the history."""
        same = replace(self, id=new_id, **vars(seat), parent_id=self.id, left_id=None, enlarges=None, ratio=ratio)
        return replace(same, request="", exchange=None, intent=None, say=None, offers=[])

    @property
    def undo_id(self) -> int | None:
        return self.left_id or self.parent_id

    @property
    def scene(self) -> str:
        return f"{self.retouches}\nThen: {self.prompt}" if self.retouches else self.prompt


class Face(StrEnum):
    """What a card is showing."""

    DRAFT = "draft"
    STYLES = "styles"
    RATIOS = "ratios"
    WRITING = "writing"


@dataclass(frozen=True)
class Card:
    chat_id: int
    message_id: int
    draft_id: int
    face: str = Face.DRAFT
    page: int = 0


@dataclass(frozen=True)
class Opening:
    """What a person's next words are for. `kind` names the work, and `subject` is its purpose, as JSON."""

    kind: str = "prompt"
    parent_id: int | None = None
    style: str | None = None
    ratio: str | None = None
    subject: Json = field(default_factory=dict)
    aside: bool = False  # runs beside the person's drafting: nothing joins it
    card_id: int | None = None  # the message whose draft is the parent, whatever it shows when the words come


class Attachment(StrEnum):
    PHOTO = "photo"
    VOICE = "voice"
    FILE = "file"


@dataclass(frozen=True)
class Part:
    """One message of a request. `content` is what its attachment was found to hold."""

    id: int
    text: str = ""
    attachment: str | None = None
    source: str | None = None  # Telegram's file id
    content: str | None = None
    file_name: str | None = None
    album: str | None = None
    link: str | None = None  # the first one that is hidden behind a word


class TurnState(StrEnum):
    OPEN = "open"  # more words may join
    FAILED = "failed"
    CLOSED = "closed"  # the result is stored
    SHOWN = "shown"  # the card is out; translation and intent may be owed
    DONE = "done"
    CANCELLED = "cancelled"  # it is deleted once what it left in the chat is cleared away


@dataclass(frozen=True, kw_only=True)
class Turn(Seated):
    """A request on its way to an answer. It outlives the process."""

    opening: Opening
    once: str | None = None  # no two turns share this
    name: str
    language: str
    reply_to: int | None = None
    message_id: int | None = None
    state: str = TurnState.OPEN
    revision: int = 0  # rises with each join and retry
    outcome: Json | None = None
    parts: tuple[Part, ...] = ()
    may_talk: bool = False  # no button or command asked for a card, so words alone are an answer
    failed_parts: int = 0  # how many of the parts came before a failure
    is_joinable: bool = False  # it failed, and not because of its words
    stood_on: int | None = None  # the draft that was current before, and is again after an answer in words
    idea_id: int | None = None  # set if it made no card: the root of the idea that was talked about

    @property
    def awaits_more(self) -> bool:
        return self.state == TurnState.FAILED and self.is_joinable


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


class Kind(StrEnum):
    """What a render paints."""

    PICTURE = "picture"
    SKETCH = "sketch"
    FINISH = "finish"  # an edit of the sketch that is its source
    LARGE = "large"  # an edit of the picture that is its source


class Delay(StrEnum):
    """Why a render is late, as its card says."""

    NO_PAINTER = "no_painter"
    LINK = "link"
    OVER = "over"  # but a card may still be saying so


UNSENT = (RenderState.HELD, RenderState.APPROVED)
UNDER_WAY = (*UNSENT, RenderState.SENT)
PAINTED = (RenderState.STORED, RenderState.DELIVERED, RenderState.UNDELIVERABLE)
FRUITLESS = (RenderState.FAILED, RenderState.UNKNOWN)
FIRST_RENDER = 0  # what Approve follows


@dataclass(frozen=True, kw_only=True)
class Purchase(Seated):
    """What one approval bought. Its id is that of the approval's update."""

    draft_id: int  # the draft that was approved
    once: str | None  # no two purchases share this; one that is withdrawn gives it up
    counts_as: int = 1  # pictures of the day's quota


@dataclass(frozen=True)
class Order:
    """One request to the image model that a purchase asks for."""

    draft_id: int
    picture_count: int = 1
    follows: int = FIRST_RENDER  # the render that this one repeats
    kind: str = Kind.PICTURE
    source_id: int | None = None  # the picture that it works from, in place of the draft's references
    quality: str | None = None  # in place of the painter's own
    set_id: int | None = None  # the draft of the plan that it is a page of
    anchor_id: int | None = None  # a picture to match, which an earlier order of the purchase may have yet to paint
    model: str = ""
    dollars: float | None = None  # the listed price, which is reserved
    price: Json | None = None  # its rates, so that every painter works out the cost as the bot would


@dataclass(frozen=True, kw_only=True)
class Render(Seated):
    """An order on its way through the ledger."""

    draft_id: int
    follows: int
    reply_to: int | None
    day: str
    round: int
    state: str = RenderState.APPROVED
    sent_at: float | None = None
    cause: str | None = None
    detail: str | None = None
    revised_prompt: str | None = None
    file_id: str | None = None
    told: bool = False  # the picture or the failure notice has gone out
    settled: bool = False  # and the card has been redrawn
    purchase_id: int | None = None
    picture_count: int = 1  # as many as were ordered, and once they are stored, as many as came
    buyer: str | None = None  # the person's name, for a caption in a group
    link: Json | None = None  # to a picture that is paid for and not yet fetched
    delay: str | None = None
    told_after: int | None = None  # the id of the last update that had arrived when it was told
    price: Json | None = None
    kind: str = Kind.PICTURE
    source_id: int | None = None
    quality: str | None = None
    missed: list[str] | None = None  # what the check found, once it has looked
    to_check: int | None = None  # the message that shows it, while the check is owed
    set_id: int | None = None
    anchor_id: int | None = None
    message_id: int | None = None  # of a page in an album, which has no buttons to tell it by

    @property
    def card_draft_id(self) -> int:
        """The draft on the card that shows how it stands."""
        return self.set_id or self.draft_id

    @property
    def page(self) -> int:
        """Its number in the set that it was bought with."""
        return self.draft_id - self.card_draft_id

    def was_told_before(self, update_id: int) -> bool:
        """By the update's arrival, since a restart may handle it again much later."""
        return self.told and (self.told_after or 0) < update_id

    @property
    def picture_ids(self) -> range:
        return range(self.id, self.id + self.picture_count)


@dataclass(frozen=True, kw_only=True)
class Charge:
    """One call to a model. It holds none of people's words, and outlives /forget."""

    id: str  # a render's is the render's own
    day: str
    person_id: int
    chat_id: int
    service: str
    purpose: str
    model: str
    tokens: int = 0
    dollars: float | None  # None if the price is unknown


@dataclass(frozen=True)
class Invitation:
    id: int
    code: str
    admin_id: int
    pictures: int | None  # a day, in place of the default


@dataclass(frozen=True)
class Original:
    """A picture as the image model gave it."""

    data: bytes
    edit_state: str | None = None


@dataclass(frozen=True)
class Picture:
    """An original, under one of its render's `picture_ids`, or a reference photo, under its part's."""

    id: int
    chat_id: int
    data: bytes
    edit_state: str | None = None


@dataclass(frozen=True)
class Template:
    id: int
    chat_id: int
    person_id: int
    name: str
    text: str


@dataclass(frozen=True)
class Character:
    id: int
    chat_id: int
    person_id: int
    name: str
    picture_id: int
