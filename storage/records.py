"""What the store holds of a conversation: requests, drafts, cards and turns. What was bought is in `renders`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Literal, Self, assert_never

Json = dict[str, Any]
IDS_PER_SECOND = 1_000_000  # an id is the microsecond in which its update arrived
IDS_PER_DAY = 86_400 * IDS_PER_SECOND
IDS_PER_UPDATE = 32  # that id and the next ones, for the renders and pictures of one purchase
BESIDE = 1  # from a turn's id to that of a second draft, or a free render, that it makes
DEFAULT_MODEL = "default"  # the name of the image model whose settings have no prefix


def time_of(record_id: int) -> datetime:
    return datetime.fromtimestamp(record_id / IDS_PER_SECOND, UTC)


def columns_of(record: type[Any], row: Json) -> Json:
    """Takes the fields of that record out of a row that holds several."""
    return {each.name: row.pop(each.name) for each in fields(record)}


@dataclass(frozen=True)
class Seat:
    """One person in one chat and topic. Topic 0 is the chat itself, or its General topic."""

    chat_id: int
    topic_id: int
    person_id: int

    @property
    def of_the_chat(self) -> "Seat":
        """The chat as a person, which is how an anonymous admin writes."""
        return replace(self, person_id=self.chat_id)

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


class Attachment(StrEnum):
    PHOTO = "photo"
    VOICE = "voice"
    FILE = "file"


@dataclass(frozen=True)
class Manuscript:
    """A text as it is to be published, where that differs from what a model reads."""

    text: str
    form: Literal["pasted", "plain", "markdown", "pdf"] = "pasted"
    encoding: str = "utf-8"
    name: str = ""  # of its file, with no suffix
    skipped: tuple[str, ...] = ()  # the kinds of thing that could not be read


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
    message_id: int | None = None  # so that an edit of it can be told
    manuscript: Manuscript | None = None  # of its document, or else of its text


@dataclass(frozen=True)
class Lettering:
    """Words that are set on a picture after it is painted."""

    title: str = ""
    inscription: str = ""
    seal: str = ""
    title_place: str = ""  # where none is named, the emptiest
    inscription_place: str = ""  # or the seal's, if it stands alone
    moves: int = 0  # how often Move has gone on from there, on this one picture
    seal_follows: bool = False  # it is a person's saved one, which comes and goes with their inscription

    @property
    def words(self) -> list[str]:
        return [each for each in (self.title, self.inscription, self.seal) if each]


@dataclass(frozen=True)
class Request:
    """All that a person asks for. It passes whole from a question to a turn, to a draft, and on to the next draft."""

    text: str = ""
    heard: str | None = None  # as much of the text as was spoken
    exchange: str | None = None  # the talk that the text answers
    wishes: tuple[str, ...] = ()  # what was said beside an article
    photos: tuple[int, ...] = ()
    characters: tuple[str, ...] = ()  # the names of the saved ones among its photos
    portraits: tuple[int, ...] = ()  # and their pictures, as they were saved then
    style: str = ""
    ratio: str = ""
    anchor_id: int | None = None  # the picture to match, if the host can be shown one
    article_id: int | None = None  # the turn that found cover concepts for an article
    page_id: int | None = None  # the page whose place its pictures take
    look_id: int | None = None  # the picture whose manner it takes, for as long as it has no style
    lettering: Lettering | None = None
    model: str = ""  # by the name that the owner gave it

    @classmethod
    def of(cls, parts: Sequence[Part]) -> Self:
        text = "\n".join(filter(None, (words for part in parts for words in (part.text, part.content))))
        heard = " ".join(part.content or "" for part in parts if part.attachment == Attachment.VOICE)
        photos = tuple(part.id for part in parts if part.attachment == Attachment.PHOTO)
        return cls(text, heard or None, photos=photos)

    @property
    def without_words(self) -> Self:
        """What lasts from one draft to the next."""
        return replace(self, text="", heard=None, exchange=None)

    @property
    def cast(self) -> dict[str, int]:
        """Each character's portrait, by name."""
        return dict(zip(self.characters, self.portraits, strict=False))

    @property
    def names_by_portrait(self) -> dict[int, str]:
        return {each: name for name, each in self.cast.items()}

    def then(self, later: "Request") -> Self:
        """Words, wishes and photos add up. Of the rest, what comes later holds."""
        added: Json = {
            "text": "\n".join(filter(None, [self.text, later.text])),
            "wishes": tuple(dict.fromkeys(self.wishes + later.wishes)),
            "photos": tuple(dict.fromkeys(self.photos + later.photos)),
        }
        return replace(self, **{name: value for name, value in vars(later).items() if value} | added)


# The subject of a draft is what approving it paints. Each `kind` is stored.


@dataclass(frozen=True)
class Prompt:
    """A picture from the prompt and the request's photos."""

    is_exact: bool = False  # the prompt is the person's own words
    kind: Literal["prompt"] = "prompt"


@dataclass(frozen=True)
class Retouch:
    """A change to a picture. The prompt is the instruction."""

    picture_ids: tuple[int, ...]  # the picture, and then the photos that came with the instruction
    shows: str
    kind: Literal["retouch"] = "retouch"


@dataclass(frozen=True)
class Enlargement:
    """A picture painted again, at the host's largest size."""

    picture_id: int
    of: Prompt | Retouch
    kind: Literal["enlargement"] = "enlargement"


@dataclass(frozen=True)
class Page:
    caption: str
    prompt: str
    after: str = ""  # a few words of the passage that it belongs to
    id: int = 0  # which its pictures are found by. It lasts through revisions, until its prompt or the style changes


@dataclass(frozen=True)
class Plan:
    """One version of a set. If it buys page N, that page's draft has an id N more than its own."""

    title: str
    pages: tuple[Page, ...]
    text: str = ""  # the article or the story
    set_id: int = 0  # the draft of the set's first plan
    manuscript: Manuscript | None = None
    lacking: str = ""  # the letters in its title and captions that no font has
    kind: Literal["plan"] = "plan"

    @property
    def by_number(self) -> dict[int, Page]:
        return dict(enumerate(self.pages, 1))

    @property
    def name(self) -> str:
        """Its title, without a dedication."""
        return self.title.partition("\n")[0]


Subject = Prompt | Retouch | Enlargement | Plan
NO_DRAFT = 0  # as a `left_id`: there is nothing more to undo


@dataclass(frozen=True, kw_only=True)
class Draft(Seated):
    """One step of an idea. Once a card shows it, it changes only by gaining its translation and intent."""

    turn_id: int  # the turn that wrote the prompt, which a change of ratio keeps
    parent_id: int | None
    root_id: int
    left_id: int | None = None  # the draft that was left for this one, by going back or starting anew
    picture_id: int | None = None  # of several with its prompt, the one whose shape was to change
    depth: int  # how many requests the history holds
    request: Request  # with no text after a change of style or ratio
    subject: Subject
    prompt: str
    language: str
    translation: str | None = None
    intent: str | None = None
    say: str | None = None  # the words that head the card
    offers: tuple[str, ...] = ()

    @classmethod
    def from_row(cls, **row: Any) -> Self:
        request = Request(**columns_of(Request, row))
        return cls(request=request, **row)

    @property
    def row(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "request"} | vars(self.request)

    @property
    def undo_id(self) -> int | None:
        return self.parent_id if self.left_id is None else (self.left_id or None)

    @property
    def usual_subject(self) -> Prompt | Retouch | Plan:
        """At the usual size."""
        return self.subject.of if isinstance(self.subject, Enlargement) else self.subject

    @property
    def scene(self) -> str:
        """All that its picture shows."""
        subject = self.usual_subject
        return f"{subject.shows}\nThen: {self.prompt}" if isinstance(subject, Retouch) else self.prompt

    @property
    def references(self) -> tuple[int, ...]:
        """The pictures that the image model is shown, apart from an anchor."""
        match self.subject:
            case Prompt() | Plan():
                return self.request.photos
            case Retouch(picture_ids):
                return picture_ids
            case Enlargement(picture_id):
                return (picture_id,)
            case _:
                assert_never(self.subject)


class Face(StrEnum):
    """What a card is showing."""

    DRAFT = "draft"
    MORE = "more"
    STYLES = "styles"
    RATIOS = "ratios"
    MODELS = "models"
    WRITING = "writing"
    # A set's closing message, which is recorded as a card of its first plan.
    CLOSING = "closing"
    CLOSED = "closed"  # later ones have followed, so it says nothing that could go out of date


@dataclass(frozen=True)
class Card:
    chat_id: int
    message_id: int
    draft_id: int
    face: str = Face.DRAFT
    page: int = 0


# The aim of an opening is how its words are to become a draft. Each `kind` is stored.


@dataclass(frozen=True)
class ToGoOn:
    """The writer chooses between a whole prompt and a retouch."""

    picture_id: int | None = None  # the one that was replied to
    kind: Literal["go_on"] = "go_on"


@dataclass(frozen=True)
class ToRefine:
    """The same, but a retouch that awaits approval is amended."""

    kind: Literal["refine"] = "refine"


@dataclass(frozen=True)
class ToRetouch:
    picture_id: int
    kind: Literal["retouch"] = "retouch"


@dataclass(frozen=True)
class ToFollow:
    """The words are the next scene of a series."""

    scene: str  # the one before
    kind: Literal["follow"] = "follow"


@dataclass(frozen=True)
class ToCopy:
    """The words are the prompt."""

    kind: Literal["copy"] = "copy"


@dataclass(frozen=True)
class ToLetter:
    """The words are the title. With none, the lettering moves."""

    picture_id: int | None = None
    kind: Literal["letter"] = "letter"


Aim = ToGoOn | ToRefine | ToRetouch | ToFollow | ToCopy | ToLetter


@dataclass(frozen=True)
class Opening:
    """What a person's next words are for. `kind` names the work, and `subject` is its purpose, as JSON."""

    kind: str = "prompt"
    parent_id: int | None = None
    style: str | None = None  # a choice that overrules the parent's and the request's, as `ratio` does
    ratio: str | None = None
    subject: Json = field(default_factory=dict)
    aside: bool = False  # runs beside the person's drafting: nothing joins it
    card_id: int | None = None  # the message whose draft is the parent, whatever it shows when the words come
    aim: Aim = field(default_factory=ToGoOn)
    request: Request = field(default_factory=Request)  # what was asked before, and waits for these words
    answer_id: int | None = None  # the turn whose answer in words came just before
    wants_an_article: bool = False  # in place of one that could not be read, so a few words are something else
    author_id: int | None = None  # whose draft it makes, if somebody else's press on their card began it

    @property
    def look(self) -> Request:
        return Request(style=self.style or "", ratio=self.ratio or "")

    @property
    def is_for_a_prompt(self) -> bool:
        return self.kind == Opening.kind

    @property
    def takes_the_seat(self) -> bool:
        """Whether its person's next words join it, and its draft becomes their current one."""
        return not self.aside and not self.author_id

    @property
    def is_question(self) -> bool:
        """An answer in words leaves an opening too, but it asks for nothing."""
        return self.answer_id is None

    @property
    def only_goes_on(self) -> bool:
        """From its parent, with nothing that waits for the words."""
        is_waiting = self.request.text or self.request.photos
        return self.is_for_a_prompt and isinstance(self.aim, ToGoOn | ToRefine) and not is_waiting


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
    stood_on: int | None = None  # the draft that was current before, to which an answer in words or Undo returns
    idea_id: int | None = None  # set if it made no card: the root of the idea that was talked about

    @property
    def awaits_more(self) -> bool:
        return self.state == TurnState.FAILED and self.is_joinable
