"""The parts of the hosts' replies that are read. A reply that does not fit is the host's fault, and nothing else is."""

from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from providers.prices import Dollars, Used


def _or_nothing(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


# For what a reply can do without. A picture that is paid for must not be lost to an odd remark beside it.
DISPENSABLE = WrapValidator(_or_nothing)
OR_EMPTY = BeforeValidator(lambda value: value or None)  # some servers write every empty thing as []


Count = Annotated[Annotated[int, Field(ge=0, le=10**9)] | None, DISPENSABLE]


class TokenDetails(BaseModel):
    cached_tokens: Count = None
    image_tokens: Count = None


class Usage(BaseModel):
    read: Count = Field(None, validation_alias=AliasChoices("prompt_tokens", "input_tokens"))
    written: Count = Field(None, validation_alias=AliasChoices("completion_tokens", "output_tokens"))
    total: Count = Field(None, validation_alias="total_tokens")
    details: Annotated[TokenDetails | None, DISPENSABLE] = Field(
        None, validation_alias=AliasChoices("prompt_tokens_details", "input_tokens_details")
    )
    prompt_cache_hit_tokens: Count = None
    seconds: Annotated[Annotated[float, Field(ge=0, le=10**6)] | None, DISPENSABLE] = None
    cost: Annotated[Dollars | None, DISPENSABLE] = None
    is_byok: Annotated[bool | None, DISPENSABLE] = None
    upstream_cost: Annotated[Dollars | None, DISPENSABLE] = Field(
        None, validation_alias=AliasPath("cost_details", "upstream_inference_cost")
    )

    @property
    def dollars(self) -> float | None:
        """With the owner's own key for the provider, OpenRouter's `cost` is only its fee."""
        is_billed_apart = self.upstream_cost and (self.is_byok or not self.cost)
        return (self.cost or 0) + (self.upstream_cost or 0) if is_billed_apart else self.cost


class Answer(BaseModel):
    """What any reply may have beside its content."""

    usage: Annotated[Usage | None, DISPENSABLE] = None
    error: Any = None

    @property
    def used(self) -> Used:
        if not (usage := self.usage):
            return Used()
        read, details = usage.read or 0, usage.details or TokenDetails()
        return Used(
            input_tokens=read,
            output_tokens=max(usage.written or 0, (usage.total or 0) - read),  # some count reasoning only in the total
            cached_tokens=details.cached_tokens or usage.prompt_cache_hit_tokens or 0,
            picture_tokens=details.image_tokens or 0,
            seconds=usage.seconds or 0,
            dollars=usage.dollars,
        )


class ContentPart(BaseModel):
    type: str = "text"
    text: Annotated[str | None, DISPENSABLE] = None
    thought: Annotated[bool | None, DISPENSABLE] = None


class Delta(BaseModel):
    content: Annotated[str | list[ContentPart | str] | None, OR_EMPTY] = None

    @property
    def words(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        parts = [ContentPart(text=each) if isinstance(each, str) else each for each in self.content]
        return "".join(each.text or "" for each in parts if each.type in ("text", "output_text") and not each.thought)


class Choice(BaseModel):
    delta: Annotated[Delta | None, OR_EMPTY] = None
    message: Annotated[Delta | None, OR_EMPTY] = None
    finish_reason: str | None = None
    error: Any = None


class Chunk(Answer):
    choices: list[Choice] | None = None


class Image(BaseModel):
    b64_json: str | None = None
    url: Annotated[str | None, DISPENSABLE] = None
    revised_prompt: Annotated[str | None, DISPENSABLE] = None
    encrypted_edit_state: Annotated[str | None, DISPENSABLE] = None


class Images(Answer):
    data: list[Image] | None = None
    images: Annotated[list[Image] | None, DISPENSABLE] = None


class Transcript(Answer):
    text: str = ""


class Model(BaseModel):
    id: str


class Models(BaseModel):
    data: list[Model]
