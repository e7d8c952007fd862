"""Builds the clients of the outside services from the settings, and from nothing else."""

import asyncio
from typing import Any
from urllib.parse import urlsplit

import httpx
from telegram import Bot
from telegram.error import EndPointNotFound, InvalidToken
from telegram.request import HTTPXRequest

from bot.settings import DEEPSEEK, PainterSettings, Settings, is_on_host
from providers.chat import ChatModel
from providers.endpoint import KEEP_ALIVE, WARM_SECONDS, Endpoint
from providers.image_apis.base import ImageOptions
from providers.images import ImageModel
from providers.speech import SpeechModel
from storage.records import Json

WANTED_UPDATES = ["message", "callback_query", "inline_query"]
CONNECT_SECONDS = 10
THINKING_OFF = {"thinking": {"type": "disabled"}}  # other hosts may reject it


class Telegram(Bot):
    __slots__ = ()

    async def raw_updates(self, offset: int | None, wait: int) -> list[Json]:
        """Unparsed, because `get_updates` loses a whole batch to one update of an unknown shape."""
        parameters = {"offset": offset, "timeout": wait, "allowed_updates": WANTED_UPDATES}
        try:
            updates: list[Json] = await self.do_api_request("getUpdates", parameters, read_timeout=None)
        except EndPointNotFound as error:  # what this call makes of a rejected token
            raise InvalidToken(str(error.__cause__)) from None
        return updates


def telegram(settings: Settings) -> Telegram:
    root = settings.telegram_api_url
    # The poll has a connection of its own, so that one which has died costs it a single try.
    requests = _requests(settings, idle_connections=8), _requests(settings, idle_connections=1)
    return Telegram(settings.telegram_bot_token, f"{root}/bot", f"{root}/file/bot", *requests)


def telegram_files(settings: Settings) -> httpx.AsyncClient:
    """For streaming a download to disk, where the library would hold it whole."""
    return httpx.AsyncClient(timeout=httpx.Timeout(60, connect=CONNECT_SECONDS), **_httpx_options(settings, 2))


def _requests(settings: Settings, idle_connections: int) -> HTTPXRequest:
    options = _httpx_options(settings, idle_connections)
    return HTTPXRequest(
        connect_timeout=CONNECT_SECONDS, read_timeout=20, write_timeout=20, pool_timeout=20, httpx_kwargs=options
    )


def _httpx_options(settings: Settings, idle_connections: int) -> dict[str, Any]:
    limits = httpx.Limits(max_connections=64, max_keepalive_connections=idle_connections, keepalive_expiry=WARM_SECONDS)
    # With a transport of its own, httpx takes no proxy from the environment.
    transport = httpx.AsyncHTTPTransport(proxy=settings.telegram_proxy, limits=limits, socket_options=KEEP_ALIVE)
    options: dict[str, Any] = {"transport": transport}
    if settings.telegram_proxy:
        options["event_hooks"] = {"request": [_time_socks_handshake]}
    return options


async def _time_socks_handshake(request: httpx.Request) -> None:
    """httpx would wait for ever on a SOCKS proxy that accepts and says nothing, as a tunnel that has died does.

    This hangs up rather than cancels, because a cancelled handshake never gives back its place in the pool.
    It relies on the name of a step in httpcore's trace. Without it, the test of a silent SOCKS proxy fails.
    """
    watchdog: asyncio.Task[None] | None = None

    async def hang_up_soon(stream: Any) -> None:
        await asyncio.sleep(CONNECT_SECONDS)
        await stream.aclose()

    async def on_step(step: str, details: dict[str, Any]) -> None:
        nonlocal watchdog
        if step == "socks.setup_socks5_connection.started":
            watchdog = asyncio.create_task(hang_up_soon(details["stream"]))
        elif watchdog:
            watchdog.cancel()

    request.extensions["trace"] = on_step


def chat_model(settings: Settings) -> ChatModel:
    extra = settings.chat_extra_body
    if extra is None:
        extra = THINKING_OFF if is_on_host(settings.chat_base_url, DEEPSEEK) else {}
    host = settings.chat_base_url, settings.chat_api_key
    return ChatModel(Endpoint(*host, settings.chat_model, settings.chat_timeout, settings.model_proxy, extra))


def vision_model(settings: Settings) -> ChatModel | None:
    """A preset's extra fields suit only its own chat model."""
    is_another = settings.provider and settings.vision_model != settings.chat_model
    own = {"chat_model": settings.vision_model, "chat_extra_body": None if is_another else settings.chat_extra_body}
    return chat_model(settings.model_copy(update=own)) if settings.vision_model else None


def image_model(settings: PainterSettings) -> ImageModel:
    api, url, extra = settings.api, settings.image_base_url, settings.image_extra_body or {}
    host = url if urlsplit(url).path else url + api.root, settings.image_api_key
    options = ImageOptions(
        sizes=settings.sizes,
        size_field=settings.image_size_field,
        quality=settings.image_quality or None,
        prompt_prefix=settings.image_prompt_prefix,
    )
    return ImageModel(
        Endpoint(*host, settings.image_model, settings.image_timeout, settings.model_proxy, extra), options, api
    )


def speech_model(settings: Settings) -> SpeechModel | None:
    if not settings.speech_model:
        return None
    host = settings.image_base_url, settings.image_api_key
    return SpeechModel(Endpoint(*host, settings.speech_model, settings.chat_timeout, settings.model_proxy))
