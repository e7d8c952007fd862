"""Settings, from the environment and `.env`. Each command reads only the class that it needs."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot import hosting, presets
from bot.presets import IMAGE_APIS, KINDS, PRESETS, Kind
from bot.values import (
    BaseUrl,
    Budget,
    IdList,
    Ids,
    JsonObject,
    Key,
    People,
    PriceList,
    Proxy,
    Seconds,
    Token,
    Url,
    one_of,
    unquoted,
)
from prompts.styles import Styles
from providers.prices import FREE, Price, Prices, is_gpt_image
from storage.database import parse_url
from studio.ratios import RATIOS

if TYPE_CHECKING:
    from providers.image_apis.base import Abilities, ImageApi

TELEGRAM, DEEPSEEK, OPENAI = "https://api.telegram.org", "https://api.deepseek.com", "https://api.openai.com/v1"
ENV_FILE = Path(".env")
_LINE_RULE = "must be NAME=value, with every quote closed, and JSON in single quotes or in none"
_NO_SUCH_LIMIT = "is no setting, so its limit would not hold. The budget is DAILY_BUDGET, and the manual lists the rest"
_EMPTY_MEANS_OFF = {"image_quality", "sketch_quality", "speech_model", "vision_model"}


class SetupError(Exception):
    """Something that the operator has to mend. The message names the setting."""


def is_on_host(url: str | None, default: str) -> bool:
    return url is not None and urlsplit(url).hostname == urlsplit(default).hostname


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


class StoreSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_file_encoding="utf-8-sig",
        extra="ignore",
        enable_decoding=False,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    dyno: str | None = None
    """Heroku sets this. The bot then refuses SQLite, because Heroku wipes the disk daily."""
    database_url: str = "sqlite:///inkbot.db"
    """The bot keeps its data here. Name a SQLite file, or a `postgres://…` or `postgresql://…` address."""
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"], BeforeValidator(str.upper)] = "INFO"
    """Choose `DEBUG`, `INFO`, `WARNING` or `ERROR`. No level logs a token or a key."""

    @classmethod
    def load(cls, file: Path = ENV_FILE, /, **overrides: Any) -> Self:
        """Raises SetupError, naming every wrong or missing setting."""
        try:
            problems = {f"{file}, line {number}": _LINE_RULE for number in _unreadable_lines(file)}
            problems |= dict.fromkeys(_misspelt_limits(file), _NO_SUCH_LIMIT)
            settings = cls(_env_file=file, **overrides)
        except ValidationError as error:
            problems |= {str(each["loc"][0]).upper(): _wording(each["type"], each["msg"]) for each in error.errors()}
        except UnicodeDecodeError:
            raise SetupError(f"{file} is not UTF-8 (it may be UTF-16): save it again with the encoding UTF-8") from None
        except OSError as error:
            raise SetupError(f"{file} cannot be read: {error.strerror}") from None
        if problems.keys() & {"PROVIDER", "PROVIDER_URL", "API_KEY"}:  # what follows from them is no news
            problems = {name: each for name, each in problems.items() if not name.endswith(("_API_KEY", "_BASE_URL"))}
        if problems:
            listed = "".join(f"\n  {name}: {problem}" for name, problem in problems.items())
            raise SetupError(f"Please mend these settings, in {file} or in the environment:{listed}")
        return settings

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
        values = {name: unquoted(value) if isinstance(value, str) else value for name, value in given.items()}
        return cls._completed({name: value for name, value in values.items() if _is_given(name, value)})

    @classmethod
    def _completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given

    @field_validator("database_url")
    @classmethod
    def _keeps_its_data(cls, url: str, info: ValidationInfo) -> str:
        if parse_url(url).get_backend_name() == "sqlite" and info.data.get("dyno") and not hosting.is_dokku():
            raise ValueError(
                "must be a PostgreSQL address here: DYNO is set, and such a host wipes a SQLite file daily"
            )
        return url


class PainterSettings(StoreSettings):
    provider: Annotated[str, one_of(PRESETS)] | None = Field(
        None,
        description="This names a [preset](providers.md), which gives the settings of all the models: "
        f"{_listed(PRESETS)}. Any single setting overrides it.",
    )
    provider_url: Url | None = None
    """This replaces the scheme, name and port of the preset's host, for a mirror. The paths stay."""
    api_key: Key | None = None
    """This is the key for the preset's host. It is sent to no other."""
    model_proxy: Proxy | None = None
    """The chat, image and speech models are called through this HTTP or SOCKS5 proxy."""
    image_base_url: BaseUrl = OPENAI
    """Pictures are requested from this address."""
    image_api: Annotated[str, one_of(IMAGE_APIS)] | None = Field(
        None,
        description=f"The image host speaks this API: {_listed(IMAGE_APIS)}. "
        "If unset, it is `openai` on OpenAI's host and `compatible` on any other.",
    )
    image_edits: bool = True
    """Set this `off` for a host that cannot edit. The bot then offers no Retouch and takes no photos. With `sdcpp`
    it is off unless you set it."""
    image_api_key: Key | None = None
    """This is the image host's key. It is required only for OpenAI."""
    image_model: str = "gpt-image-2.6-flare"
    """This model paints the pictures."""
    image_quality: str = "high"
    """The image model is asked for this quality. If you set it empty, none is sent."""
    image_sizes: JsonObject | None = None
    """This JSON gives the size to request for a ratio, as in `{"16:9": "1344x768"}`. A null sends no size."""
    image_size_field: str = "size"
    """The size is sent in this field of an image request."""
    image_extra_body: JsonObject | None = None
    """This JSON is merged into each image request. A field that is set to null is left out."""
    image_prompt_prefix: str = ""
    """This text is put before each image prompt, for hosts that rewrite prompts unless told not to."""
    image_timeout: Seconds = 300
    """One request to the image model may take this many seconds."""
    image_concurrency: PositiveInt = 4
    """This process paints at most this many pictures at once, and chats take turns. With `a1111` and `sdcpp`
    it is 1 unless you set it."""
    shutdown_grace: Annotated[float, Field(ge=0)] = 25
    """When the process is stopped, it waits up to this many seconds for pictures that are being painted."""

    @property
    def api(self) -> "type[ImageApi]":
        return _api_named(self.image_api or ("openai" if is_on_host(self.image_base_url, OPENAI) else "compatible"))

    @property
    def abilities(self) -> "Abilities":
        can = self.api.abilities(self.image_model)
        return can if self.image_edits else replace(can, edits=False, references=0)

    @property
    def sizes(self) -> dict[str, str | None]:
        return {**RATIOS, **self.api.sizes, **(self.image_sizes or {})}

    @property
    def instead(self) -> dict[str, str]:
        """The settings that a preset has given, and the one to mend in place of each."""
        names = {}
        for kind in KINDS:
            if presets.is_provided(dict(self), kind) and getattr(self, f"{kind}_api_key") == self.api_key:
                names[f"{kind.upper()}_API_KEY"] = "API_KEY"
                names[f"{kind.upper()}_BASE_URL"] = "PROVIDER_URL"
        return names

    @classmethod
    def _completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return presets.applied(given)

    @field_validator("*", mode="before")
    @classmethod
    def _may_stand(cls, value: object) -> object:
        if isinstance(value, ValueError):
            raise value
        return value

    @field_validator("api_key")
    @classmethod
    def _is_there_if_needed(cls, key: str | None, info: ValidationInfo) -> str | None:
        preset = PRESETS.get(info.data.get("provider") or "")
        if preset and preset.keys_at and not key:
            raise ValueError(f"is missing: make a key for {preset.title} at {preset.keys_at}")
        return key

    @field_validator("image_api_key")
    @classmethod
    def _has_image_key(cls, key: str | None, info: ValidationInfo) -> str | None:
        if not key:
            _refuse_if_needed("image", OPENAI, "an OpenAI key", info.data)
        return key

    @field_validator("image_sizes")
    @classmethod
    def _maps_ratios(cls, sizes: dict[str, Any] | None) -> dict[str, Any] | None:
        if any(ratio not in RATIOS or not isinstance(size, str | None) for ratio, size in (sizes or {}).items()):
            raise ValueError(f'must map ratios ({", ".join(RATIOS)}) to sizes such as "1024x1024", or to null')
        return sizes


class StudioSettings(PainterSettings):
    chat_base_url: BaseUrl = DEEPSEEK
    """Prompts are requested from this OpenAI-compatible chat endpoint."""
    chat_api_key: Key | None = None
    """This is the chat host's key. It is required only for DeepSeek."""
    chat_model: str = "deepseek-flash"
    """This model writes the prompts."""
    chat_extra_body: JsonObject | None = None
    """This JSON is merged into each chat request. A field that is set to null is left out. If this is unset, the bot
    turns thinking off on DeepSeek's host."""
    chat_timeout: Seconds = 60
    """One whole chat reply, or one transcription, may take this many seconds."""
    speech_model: str = "gpt-transcribe"
    """This model, on the image host, transcribes voice notes. Set it empty to turn voice notes off."""
    vision_model: str = ""
    """This model, on the chat host, looks at each finished picture for what it missed. Presets set it. Set it empty to
    turn the check off."""
    sketch_quality: str | None = None
    """Sketches are painted at this quality, and four count as one picture. If unset, it is `low` for `gpt-image`
    models. With none, or if you set it empty, sketches are full pictures and count as four."""
    prices: PriceList | None = None
    """This JSON adds to the [table of prices](providers.md#money), as in `{"a-writer": {"input": 0.3, "output": 1.2},
    "a-painter": {"picture": 0.04}}`."""
    daily_budget: Budget = Field(10, validate_default=False)
    """The whole bot, admins too, may spend this many dollars in a day (UTC), and `off` lifts that. The default counts
    whatever has a price. If you set a figure, the chat and image models must have prices."""
    styles_dir: Path | None = None
    """The style files in this folder are added to the built-in styles."""
    fonts_dir: Path | None = None
    """The fonts in this folder are used for letters that the built-in fonts and the machine's own lack."""
    keep_originals_days: Annotated[float, Field(ge=0, le=36_500)] | None = None
    """Original pictures and reference photos are dropped after this many days. If unset, they are kept."""

    @property
    def rough_quality(self) -> str | None:
        """SKETCH_QUALITY, if it can reach the host."""
        if not self.abilities.has_qualities or "quality" in (self.image_extra_body or {}):
            return None
        usual = "low" if is_gpt_image(self.image_model) else None
        return usual if self.sketch_quality is None else self.sketch_quality or None

    @property
    def models(self) -> list[str]:
        return [name for setting, name in self if setting.endswith("_model") and name]

    @property
    def price_table(self) -> Prices:
        return _price_table(self.prices, self.image_model, self.image_api)

    @field_validator("chat_api_key")
    @classmethod
    def _has_chat_key(cls, key: str | None, info: ValidationInfo) -> str | None:
        if not key:
            _refuse_if_needed("chat", DEEPSEEK, "a DeepSeek key", info.data)
        return key

    @field_validator("daily_budget")
    @classmethod
    def _can_be_kept(cls, budget: float | None, info: ValidationInfo) -> float | None:
        known = info.data
        if budget is not None and {"prices", "chat_model", "image_model", "image_api"} <= known.keys():
            prices = _price_table(known["prices"], known["image_model"], known["image_api"])
            for model in filter(None, (known["chat_model"], known.get("vision_model"))):
                if not prices[model].covers_tokens:
                    raise ValueError(_unpriced(model, {"input": 0.3, "output": 1.2}))
            if prices[model := known["image_model"]].picture is None:
                raise ValueError(_unpriced(model, {"picture": 0.04}))
        return budget

    @field_validator("styles_dir", "fonts_dir")
    @classmethod
    def _is_a_folder(cls, folder: Path | None) -> Path | None:
        if folder and not (folder := folder.expanduser()).is_dir():
            raise ValueError("is not a folder")
        return folder

    @field_validator("styles_dir")
    @classmethod
    def _holds_styles(cls, folder: Path | None) -> Path | None:
        Styles(folder)
        return folder


class Settings(StudioSettings):
    telegram_bot_token: Token
    """This is the token that @BotFather gave you for the bot."""
    telegram_api_url: BaseUrl = TELEGRAM
    """The bot uses the Bot API server at this root address."""
    telegram_proxy: Proxy | None = None
    """Telegram is called through this HTTP or SOCKS5 proxy."""
    admin_ids: People = Ids()
    """These user ids are the bot's admins. While it has no admin, it prints a link at start-up, and the first person to
    open that link becomes one."""
    allowed_users: IdList = Ids()
    """The people with these ids may use the bot in private. `*` allows everyone."""
    allowed_chats: IdList = Ids()
    """Members of the groups with these ids may use the bot there. `*` allows every group."""
    daily_pictures_per_user: NonNegativeInt = 20
    """One person may buy this many pictures in a day (UTC). The bot's admins are exempt."""
    daily_pictures_per_chat: NonNegativeInt = 50
    """One chat, group or private, may buy this many pictures in a day (UTC). The bot's admins are exempt."""
    daily_pictures_total: NonNegativeInt = 200
    """The whole bot may buy this many pictures in a day (UTC). This limit applies to its admins too."""
    requests_per_minute: PositiveInt = 30
    """One person may make this many requests in a minute. They may send three times as many messages and presses, and
    at least 90."""
    daily_requests_per_user: NonNegativeInt = 500
    """One person may make this many requests in a day (UTC). This caps what prompts and voice notes cost."""
    daily_requests_total: NonNegativeInt = 5000
    """The whole bot takes this many requests in a day (UTC). This limit applies to its admins too."""
    allow_unmounted_database: bool = False
    """The bot refuses to keep SQLite on a disk that [the next deploy wipes](deploying.md#data). Set this `on` if
    yours lasts, or if you want no data kept."""
    metrics_token: Key | None = None
    """`/metrics` answers only to this, given as a bearer token. If unset, it answers nobody."""
    webhook_url: Url | None = None
    """Telegram sends updates to this address, which must lead to `PORT`. If unset, the bot polls for them."""
    webhook_secret: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,256}$")] | None = None
    """Telegram sends this secret with each webhook call. If unset, the bot derives one from its token."""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """The bot serves `/healthz`, `/metrics` and the webhook on this port."""
    painters: Annotated[Literal["local", "remote"], BeforeValidator(str.lower)] = "local"
    """With `local`, the bot calls the image model itself. With `remote`, it leaves that to `inkbot painter` processes,
    which needs PostgreSQL."""

    @field_validator("webhook_url")
    @classmethod
    def _is_reachable_by_telegram(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url and urlsplit(url).scheme != "https" and is_on_host(info.data.get("telegram_api_url"), TELEGRAM):
            raise ValueError("must start with https://, unless TELEGRAM_API_URL is a server of your own")
        return url

    @field_validator("port")
    @classmethod
    def _serves_the_webhook(cls, port: int | None, info: ValidationInfo) -> int | None:
        if not port and info.data.get("webhook_url"):
            raise ValueError("is missing: WEBHOOK_URL needs a port to listen on")
        return port

    @field_validator("painters")
    @classmethod
    def _have_a_queue(cls, painters: str, info: ValidationInfo) -> str:
        if painters == "remote" and info.data.get("database_url", "").startswith("sqlite"):
            raise ValueError("remote needs a PostgreSQL address in DATABASE_URL")
        return painters


def _api_named(name: str) -> "type[ImageApi]":
    from providers.image_apis import APIS  # which takes a second to import

    return APIS[name]


def _refuse_if_needed(kind: Kind, default_url: str, wanted: str, known: dict[str, Any]) -> None:
    if is_on_host(known.get(f"{kind}_base_url"), default_url) and not presets.is_provided(known, kind):
        one_key = "" if known.get("provider") else ", or set PROVIDER and API_KEY"
        raise ValueError(f"is missing: give {wanted}, or set {kind.upper()}_BASE_URL to another host{one_key}")


def _price_table(own: dict[str, Price] | None, image_model: str, image_api: str | None) -> Prices:
    free = {} if not image_api or _api_named(image_api).is_billed else {image_model: FREE}
    return Prices(presets.PRICES | free | (own or {}))


def _unpriced(model: str, example: dict[str, float]) -> str:
    return f"needs the price of {model}, which is unknown: give it in PRICES, as in {json.dumps({model: example})}"


def _is_given(name: str, value: object) -> bool:
    """An empty value means the default. Zero is a value."""
    return bool(value) or value == 0 or (value == "" and name in _EMPTY_MEANS_OFF)


def _unreadable_lines(path: Path) -> list[int]:
    """The library skips them, so a spending limit with a slip in it would give way to the default."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig") as file:
        skipped = [each.original for each in parse_stream(file) if each.error or (each.key and each.value is None)]
    # An entry starts with the blank lines before it.
    return [start + text.removesuffix(text.lstrip()).count("\n") for text, start in skipped]


def _misspelt_limits(path: Path) -> list[str]:
    """Other unknown names may be another program's."""
    names = (
        [name for name, value in dotenv_values(path, encoding="utf-8-sig").items() if value] if path.is_file() else []
    )
    return [
        name
        for name in names
        if re.search("^daily|budget$", name.lower()) and name.lower() not in Settings.model_fields
    ]


def _wording(kind: str, message: str) -> str:
    return "is missing" if kind == "missing" else message.removeprefix("Value error, ").removeprefix("Input ")
