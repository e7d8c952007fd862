"""Builds the clients of Telegram's Bot API from the settings, and from nothing else."""

import asyncio
from typing import Any

import httpx
from telegram import Bot
from telegram.error import EndPointNotFound, InvalidToken
from telegram.request import HTTPXRequest

from bot.settings import Settings, SetupError
from providers.endpoint import KEEP_ALIVE, WARM_SECONDS
from storage.records import Json

WANTED_UPDATES = ["message", "edited_message", "callback_query", "inline_query", "my_chat_member"]
CONNECT_SECONDS = 10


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


def rejection(error: InvalidToken) -> SetupError:
    """The library raises this for a 404 too, which a wrong address gets as well as a token of the wrong shape."""
    if "not found" in f"{error} {error.__cause__}".lower():
        cure = "Check the address, which ends before /bot, and that TELEGRAM_BOT_TOKEN is whole."
        return SetupError(f"TELEGRAM_API_URL: it answers 404. {cure}")
    return SetupError("TELEGRAM_BOT_TOKEN: Telegram rejected it. Copy it again from @BotFather.")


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
