"""The JSON objects that some calls must return."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core.core_schema import ValidationInfo

from prompts.templates import as_variable, variables_of

Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Sentences = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=600)]
Shape = TypeVar("Shape", bound=BaseModel)
CAPTION_LENGTH, FEWEST_PAGES, MOST_PAGES = 300, 2, 20


_Remark = Annotated[str, BeforeValidator(lambda words: words or ""), StringConstraints(strip_whitespace=True)]
_Flag = Annotated[bool, BeforeValidator(lambda flag: flag or False)]


class Remarks(BaseModel):
    """What a reply may hold beside its content, or in its place. The fields mean what the writer's tags mean."""

    say: _Remark = ""
    ratio: _Remark = ""
    style: _Remark = ""
    back: _Remark = Field(default="", coerce_numbers_to_str=True)
    undo: _Flag = False
    elsewhere: _Flag = False  # the words are for the writer


class Ideas(Remarks):
    question: Sentences
    answers: list[Label] = Field(min_length=3, max_length=3)

    @field_validator("answers")
    @classmethod
    def _differ(cls, answers: list[str]) -> list[str]:
        if len(set(answers)) < len(answers):
            raise ValueError("the answers must differ")
        return answers


class Concept(BaseModel):
    title: Label
    scene: Sentences
    why: Sentences


class Covers(Remarks):
    concepts: list[Concept] = Field(min_length=3, max_length=3)


class Page(BaseModel):
    keep: int | None = None  # the number of a present page, which gives whatever is left out here
    caption: _Remark = Field(default="", max_length=CAPTION_LENGTH)
    prompt: _Remark = Field(default="", max_length=3000)
    after: _Remark = ""

    @field_validator("keep", mode="before")
    @classmethod
    def _is_no_flag(cls, keep: object) -> object:
        if keep is True:  # which would pass for 1
            raise ValueError("must be the number of a page")
        return None if keep is False else keep

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.keep is None and not (self.caption and self.prompt):
            raise ValueError("a new page needs a caption and a prompt")
        return self


class Plan(Remarks):
    """A revision may leave out its title or its pages."""

    title: _Remark = Field(default="", max_length=200)
    pages: list[Page] | None = None
    instruction: _Remark = ""  # the words in the text that are meant for the bot

    def check_against(self, present_pages: int) -> None:
        """Raises ValueError with what to tell the model."""
        if not (any if present_pages else all)([self.title, self.pages]):
            raise ValueError('it needs "title" and "pages"')
        if self.pages and len(self.pages) < FEWEST_PAGES and not present_pages:
            raise ValueError(f"a set has at least {FEWEST_PAGES} pages")
        for page in self.pages or ():
            if page.keep is not None and not 1 <= page.keep <= present_pages:
                raise ValueError(f"there is no page {page.keep} to keep, since the plan has {present_pages}")


class Findings(BaseModel):
    missed: list[str]


class Notes(BaseModel):
    """What a template interview has learned. None is not yet known; an empty list is "none"."""

    goal: Annotated[str, StringConstraints(strip_whitespace=True)] | None
    variables: list[str] | None
    constraints: list[str] | None
    requirements: list[str] | None

    @classmethod
    def blank(cls) -> Self:
        return cls(goal=None, variables=None, constraints=None, requirements=None)

    @field_validator("variables")
    @classmethod
    def _fit_in_braces(cls, names: list[str] | None) -> list[str] | None:
        return names and list(filter(None, map(as_variable, names)))

    @property
    def missing(self) -> list[str]:
        return [part for part, value in self if value in (None, "")]

    def updated(self, news: "Notes") -> Self:
        """A model that forgets a part must not make the interview ask for it again."""
        return self.model_copy(update={part: value for part, value in news if part not in news.missing})


class WrittenTemplate(BaseModel):
    name: Label
    template: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

    @model_validator(mode="after")
    def _has_every_variable(self, info: ValidationInfo) -> Self:
        if absent := [name for name in info.context or () if name not in variables_of(self.template)]:
            raise ValueError(f"the template lacks {{{absent[0]}}}")
        return self


def parse(shape: type[Shape], reply: str, variables: Sequence[str] = ()) -> Shape:
    """Raises ValueError with what to tell the model."""
    try:
        return shape.model_validate_json(_object_in(reply), context=variables)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc'])) or 'the object'}: {each['msg']}" for each in error.errors())
        raise ValueError("; ".join(problems)) from None


def remarks_alone(shape: type[Remarks], reply: str) -> Remarks | None:
    """None if the reply has some of the shape's own content, or nothing at all."""
    with suppress(ValueError, RecursionError):
        given = json.loads(_object_in(reply))
        remarks, own = Remarks.model_validate(given), shape.model_fields.keys() - Remarks.model_fields.keys()
        if remarks != Remarks() and not any(map(given.get, own)):
            return remarks
    return None


def _object_in(reply: str) -> str:
    """A server that ignores `response_format` lets the model wrap its object in talk, which may name {variables}."""
    start = re.search(r'\{\s*"', reply)
    rest = reply[start.start() :] if start else reply
    try:
        return rest[: json.JSONDecoder().raw_decode(rest)[1]]
    except (ValueError, RecursionError):
        return rest  # validation says what is wrong with it
