"""What plain words are for, and what is stored when they make no card."""

from pydantic import BaseModel, Field

from handlers.context.purpose import Purpose
from prompts import writer
from storage.records import Opening


class ForPrompt(Purpose):
    kind = Opening.kind
    exact: bool = False  # the request is the prompt
    series: str = ""  # the prompt of the picture that this one follows
    retouches: str = ""  # what the picture to be retouched shows
    photos: list[int] = Field(default=[])  # pictures that came before the words
    refines: bool = False  # Refine was pressed, which begins no retouch
    picture: int | None = None  # the one that was replied to
    answers: int | None = None  # the turn whose answer in words came just before
    failed: str = ""  # a request that met a fault before that answer
    anchor: int | None = None  # the first picture of the series
    article: int | None = None  # the turn whose concept this is

    @property
    def is_special(self) -> bool:
        """Whether the words are for more than going on from a draft."""
        return bool(self.exact or self.series or self.retouches or self.photos or self.failed)


class ForOffer(Purpose):
    """A link or a document that came with no command."""

    kind = "offer"
    is_aside = True


class ForSet(Purpose):
    kind = "illustrate"
    anchor: int | None = None  # a cover, which every page is to match
    article: int | None = None  # the turn that found concepts for it


class Answer(BaseModel):
    said: str
    say: str
    offers: list[str]
    draft_id: int | None  # that was talked about
    ratio: str = ""  # asked for before there was a draft

    @property
    def exchange(self) -> str:
        return writer.exchange(self.said, self.say)


def is_question(asked: Opening | None) -> bool:
    """An answer in words leaves an opening too, but it asks for nothing."""
    return asked is not None and (asked.kind != ForPrompt.kind or ForPrompt.of(asked).answers is None)
