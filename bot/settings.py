"""Settings, from the environment and `.env`. Each command reads only the class that it needs."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import (
    BeforeValidator,
    Field,
    InstanceOf,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot import hosting, presets
from bot.image_settings import ImageSettings, is_on_host, listed_price, named_in, refuse_if_needed
from bot.values import (
    BaseUrl,
    Budget,
    Given,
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
    problems_in,
    tidied,
)
from prompts.styles import Styles
from providers.prices import Prices
from storage.database import parse_url
from storage.records import DEFAULT_MODEL

TELEGRAM, DEEPSEEK = "https://api.telegram.org", "https://api.deepseek.com"
ENV_FILE = Path(".env")
_LINE_RULE = "must be NAME=value, with every quote closed, and JSON in single quotes or in none"
_NO_SUCH_LIMIT = "is no setting, so its limit would not hold. The budget is DAILY_BUDGET, and the manual lists the rest"


class SetupError(Exception):
    """Something that the operator has to mend. The message names the setting."""


class StoreSettings(Given, BaseSettings):
    model_config = SettingsConfigDict(env_file_encoding="utf-8-sig", extra="ignore", enable_decoding=False)

    dyno: str | None = None
    """Heroku sets this. The bot then refuses SQLite, because Heroku wipes the disk daily."""
    database_url: str = "sqlite:///inkbot.db"
    """The bot keeps its data here. Name a SQLite file, or a `postgres://…` or `postgresql://…` address."""
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"], BeforeValidator(str.upper)] = "INFO"
    """Choose `DEBUG`, `INFO`, `WARNING` or `ERROR`. No level logs a token or a key."""
    shutdown_grace: Annotated[float, Field(ge=0)] = 25
    """When the process is stopped, it waits up to this many seconds for pictures that are being painted."""

    @classmethod
    def load(cls, file: Path = ENV_FILE, /, **overrides: Any) -> Self:
        """Raises SetupError, naming every wrong or missing setting."""
        written = _written_in(file)
        overrides = _workflows_beside(file, written) | overrides
        given = _given(written, overrides)
        problems = {f"{file}, line {number}": _LINE_RULE for number in _unreadable_lines(file)}
        problems |= dict.fromkeys(_misspelt_limits(written), _NO_SUCH_LIMIT)
        named, of_the_named = named_in(
            given, given.get("image_models", "") if "image_models" in cls.model_fields else ""
        )
        overrides["image_models"] = named
        try:
            settings = cls(_env_file=file, **overrides)
        except ValidationError as error:
            problems |= problems_in(error)
        _refuse(problems | of_the_named, file)
        return settings

    @field_validator("database_url")
    @classmethod
    def _keeps_its_data(cls, url: str, info: ValidationInfo) -> str:
        if parse_url(url).get_backend_name() == "sqlite" and info.data.get("dyno") and not hosting.is_dokku():
            raise ValueError(
                "must be a PostgreSQL address here: DYNO is set, and such a host wipes a SQLite file daily"
            )
        return url


class PainterSettings(ImageSettings, StoreSettings):
    image_models: dict[str, InstanceOf[ImageSettings]] = {}
    """These names, such as `fine,local`, are [more image models](providers.md#several-image-models) that a chat can
    choose. Each has the host and image settings under its own prefix, as in `FINE_IMAGE_MODEL`."""

    @property
    def all_image_models(self) -> dict[str, ImageSettings]:
        return {DEFAULT_MODEL: self, **self.image_models}

    @property
    def secrets(self) -> set[str]:
        return super().secrets.union(*(each.secrets for each in self.image_models.values()))

    def as_set_for(self, model: str, words: str) -> str:
        return self.all_image_models.get(model, self).as_set(words)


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
    def models(self) -> list[str]:
        own = [name for setting, name in self if setting.endswith("_model") and name]
        return own + [each.image_model for each in self.image_models.values()]

    @property
    def price_table(self) -> Prices:
        return presets.prices_with(self.prices)

    @field_validator("chat_api_key")
    @classmethod
    def _has_chat_key(cls, key: str | None, info: ValidationInfo) -> str | None:
        if not key:
            refuse_if_needed("chat", DEEPSEEK, "a DeepSeek key", info.data)
        return key

    @field_validator("daily_budget")
    @classmethod
    def _can_be_kept(cls, budget: float | None, info: ValidationInfo) -> float | None:
        known = info.data
        if budget is not None and {"prices", "chat_model", "image_model", "image_api"} <= known.keys():
            prices = presets.prices_with(known["prices"])
            for model in filter(None, (known["chat_model"], known.get("vision_model"))):
                if not prices[model].covers_tokens:
                    raise ValueError(_unpriced(model, {"input": 0.3, "output": 1.2}))
            for each in (known, *map(dict, known["image_models"].values())):
                if listed_price(known["prices"], each["image_model"], each["image_api"]).picture is None:
                    raise ValueError(_unpriced(each["image_model"], {"picture": 0.04}))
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


def image_model_named(name: str, **overrides: Any) -> ImageSettings:
    """For a painter, which needs the settings of no other model. Raises SetupError."""
    named, problems = named_in(_given(_written_in(ENV_FILE), overrides), name)
    _refuse({at.replace("IMAGE_MODELS", "--model"): why for at, why in problems.items()}, ENV_FILE)
    if name not in named:
        raise SetupError("--model: give one name, such as local.")
    return named[name]


def fonts_dir_in(file: Path) -> Path | None:
    """For a command that needs no other setting."""
    return Path(folder).expanduser() if (folder := _given(_written_in(file), {}).get("fonts_dir")) else None


def _written_in(file: Path) -> dict[str, str | None]:
    try:
        return dotenv_values(file, encoding="utf-8-sig") if file.is_file() else {}
    except UnicodeDecodeError:
        raise SetupError(f"{file} is not UTF-8 (it may be UTF-16): save it again with the encoding UTF-8") from None
    except OSError as error:
        raise SetupError(f"{file} cannot be read: {error.strerror}") from None


def _given(written: dict[str, str | None], overrides: dict[str, Any]) -> dict[str, Any]:
    """Everything, also under a model's prefix, which no field is named for."""
    return tidied({name.lower(): value for name, value in {**written, **os.environ, **overrides}.items()})


def _workflows_beside(file: Path, written: dict[str, str | None]) -> dict[str, str]:
    """Those that the file names, so that they are found from any folder."""
    return {
        name: str(file.parent / Path(path).expanduser())
        for name, path in _given(written, {}).items()
        if name.endswith(("comfyui_workflow", "comfyui_edit_workflow")) and name.upper() not in os.environ
    }


def _refuse(problems: dict[str, str], file: Path) -> None:
    if problems:
        listed = "".join(f"\n  {name}: {problem}" for name, problem in problems.items())
        raise SetupError(f"Please mend these settings, in {file} or in the environment:{listed}")


def _unpriced(model: str, example: dict[str, float]) -> str:
    return f"needs the price of {model}, which is unknown: give it in PRICES, as in {json.dumps({model: example})}"


def _unreadable_lines(path: Path) -> list[int]:
    """The library skips them, so a spending limit with a slip in it would give way to the default."""
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig") as file:
        skipped = [each.original for each in parse_stream(file) if each.error or (each.key and each.value is None)]
    # An entry starts with the blank lines before it.
    return [start + text.removesuffix(text.lstrip()).count("\n") for text, start in skipped]


def _misspelt_limits(written: dict[str, str | None]) -> list[str]:
    """Other unknown names may be another program's."""
    return [
        name
        for name, value in written.items()
        if value and re.search("^daily|budget$", name.lower()) and name.lower() not in Settings.model_fields
    ]
