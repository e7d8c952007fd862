"""The parts of the hosts' replies that are read. A reply that does not fit is the host's fault, and nothing else is."""

from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)


def _or_nothing(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


# For what a reply can do without. A picture that is paid for must not be lost to an odd remark beside it.
DISPENSABLE = WrapValidator(_or_nothing)
OR_EMPTY = BeforeValidator(lambda value: value or None)  # some servers write every empty thing as []


class Usage(BaseModel):
    total_tokens: int | None = None


class Metered(BaseModel):
    usage: Annotated[Usage | None, DISPENSABLE] = None

    @property
    def tokens(self) -> int:
        return (self.usage.total_tokens or 0) if self.usage else 0


class Delta(BaseModel):
    content: Annotated[str | None, OR_EMPTY] = None


class Choice(BaseModel):
    delta: Annotated[Delta | None, OR_EMPTY] = Field(None, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None


class Chunk(Metered):
    choices: list[Choice] | None = None


class Image(BaseModel):
    b64_json: str | None = None
    url: Annotated[str | None, DISPENSABLE] = None
    revised_prompt: Annotated[str | None, DISPENSABLE] = None
    encrypted_edit_state: Annotated[str | None, DISPENSABLE] = None


class Images(Metered):
    data: list[Image] | None = None
    images: Annotated[list[Image] | None, DISPENSABLE] = None


class Transcript(BaseModel):
    text: str


class Model(BaseModel):
    id: str


class Models(BaseModel):
    data: list[Model]
