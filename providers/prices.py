"""What a model call used, and what that costs in dollars."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field

Dollars = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
BYTES_PER_TOKEN = 4
REFERENCE_TOKENS = 1500  # about what a host counts for a picture of the usual size
USUAL_PROMPT_TOKENS = 300  # which a picture's listed price covers


@dataclass(frozen=True)
class Used:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0  # of the input
    picture_tokens: int = 0  # of the input
    text_tokens: int = 0  # of an image model's output: its thinking and its remarks
    pictures: int = 0
    seconds: float = 0
    dollars: float | None = None  # the host's own figure

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def is_billable(self) -> bool:
        return bool(self.tokens or self.pictures if self.dollars is None else self.dollars)


class Price(BaseModel):
    """Dollars for a million tokens, for one picture, or for a minute of speech."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Dollars | None = None
    cached: Dollars | None = None
    picture_input: Dollars | None = None
    output: Dollars | None = None
    text_output: Dollars | None = None
    picture: Dollars | None = None
    sketch: Dollars | None = None
    large: Dollars | None = None
    minute: Dollars | None = None

    @property
    def covers_tokens(self) -> bool:
        return self.input is not None and self.output is not None

    @property
    def for_sketches(self) -> Self:
        return self if self.sketch is None else self.model_copy(update={"picture": self.sketch})

    def for_large(self, times_the_pixels: float) -> Self:
        by_pixels = self.picture and self.picture * times_the_pixels
        return self.model_copy(update={"picture": by_pixels if self.large is None else self.large})

    def sending(self, prompt: str, references: int, pictures: int = 1) -> Self:
        """With each picture's share of what its request carries, beyond a usual prompt."""
        if self.picture is None:
            return self
        shown, said = references * REFERENCE_TOKENS, max(0, guess_tokens(prompt) - USUAL_PROMPT_TOKENS)
        carried = self.of(Used(input_tokens=shown + said, picture_tokens=shown)) or 0
        return self.model_copy(update={"picture": self.picture + carried / pictures})

    def of(self, used: Used) -> float | None:
        """By the most exact measure that there is. None if the price is unknown."""
        if used.dollars is not None:
            return used.dollars
        if used.seconds and self.minute is not None:
            return self.minute * used.seconds / 60
        if used.tokens and self.input is not None and self.output is not None:
            shares = ((self.cached, used.cached_tokens), (self.picture_input, used.picture_tokens))
            surcharge = sum((rate - self.input) * tokens for rate, tokens in shares if rate is not None)
            if self.text_output is not None:
                surcharge += (self.text_output - self.output) * used.text_tokens
            return max(0, self.input * used.input_tokens + surcharge + self.output * used.output_tokens) / 10**6
        return self.picture * used.pictures if used.pictures and self.picture is not None else None


FREE = Price(picture=0, sketch=0)


@dataclass(frozen=True)
class Prices:
    table: Mapping[str, Price] = field(default_factory=dict)

    def __getitem__(self, model: str) -> Price:
        return self.table.get(model) or self.table.get(plain_name(model)) or Price()


def plain_name(model: str) -> str:
    """A gateway puts the maker's name and a slash before a model's."""
    return model.rpartition("/")[2]


def is_gpt_image(model: str) -> bool:
    return plain_name(model).startswith("gpt-image")


def guess_tokens(*texts: str) -> int:
    """For a call whose host has given no count, or not yet."""
    return -(-sum(len(text.encode(errors="replace")) for text in texts) // BYTES_PER_TOKEN)
