"""The kinds of value that a setting can be, and what all settings share: they are read as people write them."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    field_validator,
    model_validator,
)

from providers.prices import Dollars, Price

_EMPTY_MEANS_OFF = ("image_quality", "sketch_quality", "speech_model", "vision_model")


class Given(BaseModel):
    model_config = ConfigDict(
        extra="ignore", hide_input_in_errors=True, use_attribute_docstrings=True, validate_default=True
    )

    @property
    def secrets(self) -> set[str]:
        """What must never be logged."""
        values = {name: value for name, value in self if isinstance(value, str)}
        keys = {value for name, value in values.items() if name.endswith(("_key", "_secret", "metrics_token"))}
        keys.add(values.get("telegram_bot_token", "").partition(":")[2])  # a URL may spell its colon otherwise
        passwords = {found[1] for value in values.values() if (found := re.search(r"://[^:/@]*:(.+)@", value))}
        return keys | passwords | set(map(unquote, passwords))

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: dict[str, Any]) -> dict[str, Any]:
        return cls._completed(tidied(given))

    @classmethod
    def _completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        """With what follows from them. One that cannot stand is replaced by its ValueError."""
        return given

    @field_validator("*", mode="before")
    @classmethod
    def _may_stand(cls, value: object) -> object:
        if isinstance(value, ValueError):
            raise value
        return value


def tidied(given: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: unquoted(value) if isinstance(value, str) else value for name, value in given.items()}
    return {name: value for name, value in values.items() if _is_given(name, value)}


def _is_given(name: str, value: object) -> bool:
    """An empty value means the default. Zero is a value."""
    return bool(value) or value == 0 or (value == "" and name.endswith(_EMPTY_MEANS_OFF))


def problems_in(error: ValidationError) -> dict[str, str]:
    """By the name of the setting."""
    problems = {
        str(each["loc"][0]).upper(): "is missing"
        if each["type"] == "missing"
        else each["msg"].removeprefix("Value error, ").removeprefix("Input ")
        for each in error.errors()
    }
    if problems.keys() & {"PROVIDER", "PROVIDER_URL", "API_KEY"}:  # what follows from them is no news
        return {name: each for name, each in problems.items() if not name.endswith(("_API_KEY", "_BASE_URL"))}
    return problems


@dataclass(frozen=True)
class Ids:
    listed: frozenset[int] = frozenset()
    everyone: bool = False

    def __contains__(self, candidate: object) -> bool:
        return self.everyone or candidate in self.listed


def unquoted(value: str) -> str:
    """`docker --env-file` keeps the quotes, and a document may have curled them."""
    value = value.strip()
    return value[1:-1].strip() if len(value) > 1 and value[0] + value[-1] in ('""', "''", "“”") else value


def _ids(text: str) -> Ids:
    words = [word for word in re.split(r"[\s,，]+", text) if word]
    if not all(re.fullmatch(r"\*|-?[0-9]{1,18}", word) for word in words):
        raise ValueError("must be numeric Telegram ids, not names, separated by commas or spaces")
    return Ids(frozenset(int(word) for word in words if word != "*"), everyone="*" in words)


def _people(text: str) -> Ids:
    ids = _ids(text)
    if ids.everyone or min(ids.listed, default=1) <= 0:
        raise ValueError("must be the ids of people, so neither * nor a group's negative id")
    return ids


def _address(text: str, schemes: tuple[str, ...]) -> str:
    try:
        parts = urlsplit(text)
        is_right = parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s", text)
    except ValueError:
        is_right = False
    if not is_right:
        raise ValueError(f"must be an address that starts with {' or '.join(f'{each}://' for each in schemes)}")
    return text


def _proxy(text: str) -> str:
    return _address(re.sub(r"^socks://", "socks5://", text), ("http", "https", "socks5", "socks5h"))


def _json_object(text: str) -> Any:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise ValueError(f"must be a JSON object, with double quotes: {error}") from None
    if not isinstance(value, dict):
        raise ValueError("must be a JSON object, in braces")
    return value


def _prices(text: str) -> dict[str, Price]:
    prices = {}
    for model, entry in _json_object(text).items():
        try:
            prices[model] = price = Price.model_validate(entry)
        except ValidationError:
            price = Price()
        if price == Price() or (price.input is None) != (price.output is None):
            examples = '{"input": 0.3, "output": 1.2} for a million tokens, or {"picture": 0.04}'
            raise ValueError(f"the price of {model} must be in dollars, as in {examples}")
    return prices


def _dollars(typed: object) -> object:
    if not isinstance(typed, str):
        return typed
    if typed.lower() == "off":
        return None
    try:
        return float(typed.strip("$ "))
    except ValueError:
        raise ValueError("must be a number of dollars, such as 2.50, or off") from None


def one_of(names: Collection[str]) -> AfterValidator:
    def check(text: str) -> str:
        if text.lower() not in names:
            raise ValueError(f"must be one of {', '.join(names)}")
        return text.lower()

    return AfterValidator(check)


def _key(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("holds a space or a character that no key has: copy it again")
    return text


def _token(text: str) -> str:
    if not re.fullmatch(r"[0-9]+:[\w-]+", text, re.ASCII):
        raise ValueError("must be the token from @BotFather: digits, a colon, then letters")
    return text


IdList = Annotated[Ids, PlainValidator(lambda value: value if isinstance(value, Ids) else _ids(value))]
People = Annotated[Ids, PlainValidator(lambda value: value if isinstance(value, Ids) else _people(value))]
Url = Annotated[str, AfterValidator(lambda text: _address(text, ("https", "http")))]
BaseUrl = Annotated[Url, AfterValidator(lambda text: text.rstrip("/"))]
Proxy = Annotated[str, AfterValidator(_proxy)]
Key = Annotated[str, AfterValidator(_key)]
Token = Annotated[str, AfterValidator(_token)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(_json_object)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
PriceList = Annotated[dict[str, Price], BeforeValidator(_prices)]
Budget = Annotated[Dollars | None, BeforeValidator(_dollars)]
