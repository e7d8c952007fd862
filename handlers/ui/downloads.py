"""Fetches the files that people send."""

import asyncio
from pathlib import Path
from typing import IO

import httpx
from telegram import Bot
from telegram.error import BadRequest, NetworkError

from handlers.ui.messenger import says
from providers import heavy

DOWNLOAD_SECONDS = 300
DOWNLOADS_AT_ONCE = 32


class OutOfReach(NetworkError):
    """A self-hosted Bot API server serves no files. It leaves them on its own disk."""


class Downloads:
    def __init__(self, bot: Bot, client: httpx.AsyncClient) -> None:
        self._bot, self._client, self._slots = bot, client, asyncio.Semaphore(DOWNLOADS_AT_ONCE)

    async def fetch(self, file_id: str, limit: int, past_it: Exception) -> IO[bytes]:
        try:
            file = await self._bot.get_file(file_id)
        except BadRequest as error:
            raise past_it if says(error, "too big") else error from None
        if (file.file_size or 0) > limit:
            raise past_it
        if not (address := file.file_path or "").startswith(("http://", "https://")):  # from a server on this machine
            try:
                return Path(address).open("rb")
            except OSError as error:
                raise OutOfReach(str(error.strerror)) from None
        try:
            async with self._slots, asyncio.timeout(DOWNLOAD_SECONDS), self._client.stream("GET", address) as response:
                if response.status_code == 404 and response.url.host != "api.telegram.org":
                    raise OutOfReach("404")
                return await heavy.collect(response.raise_for_status().aiter_bytes(), limit, past_it)
        except (httpx.HTTPError, TimeoutError) as error:
            raise NetworkError(type(error).__name__) from None  # its own words hold the address, and so the token
