"""Fetches the files that people send, within their limits."""

import asyncio
from pathlib import Path
from typing import IO

import httpx
from telegram.error import BadRequest, NetworkError

from handlers.context import admins
from handlers.context.job import Job
from handlers.context.notice import Notice
from handlers.conversation.limits import byte_limit, too_large
from handlers.ui.catalogue import _
from handlers.ui.messenger import says
from providers import heavy
from storage.records import Part

DOWNLOAD_SECONDS = 300


class OutOfReach(NetworkError):
    """A self-hosted Bot API server serves no files. It leaves them on its own disk."""


class Downloads:
    def __init__(self) -> None:
        self.slots = asyncio.Semaphore(32)
        self.client: httpx.AsyncClient | None = None

    async def fetch(self, address: str, limit: int, past_it: Notice) -> IO[bytes]:
        if not address.startswith(("http://", "https://")):  # a Bot API server on this machine gives a path
            try:
                return Path(address).open("rb")
            except OSError as error:
                raise OutOfReach(str(error.strerror)) from None
        self.client = self.client or httpx.AsyncClient()
        try:
            async with self.slots, asyncio.timeout(DOWNLOAD_SECONDS), self.client.stream("GET", address) as response:
                if response.status_code == 404 and response.url.host != "api.telegram.org":
                    raise OutOfReach("404")
                return await heavy.collect(response.raise_for_status().aiter_bytes(), limit, past_it)
        except (httpx.HTTPError, TimeoutError) as error:
            raise NetworkError(type(error).__name__) from None  # its own words hold the address, and so the token


async def download(job: Job, part: Part) -> IO[bytes]:
    try:
        file = await job.app.messenger.bot.get_file(part.source or "")
    except BadRequest as error:
        raise too_large(part.attachment, part.file_name) if says(error, "too big") else error from None
    limit, past_it = byte_limit(part.attachment, part.file_name), too_large(part.attachment, part.file_name)
    if (file.file_size or 0) > limit:
        raise past_it
    try:
        fetched = await job.app.state(Downloads).fetch(file.file_path or "", limit, past_it)
    except OutOfReach:
        admins.note_trouble(job.app, "files", _advice_on_files)
        raise
    admins.note_mended(job.app, "files")
    return fetched


def _advice_on_files() -> str:
    return _(
        "⚠️ I cannot get photos, files or voice notes from the server in TELEGRAM_API_URL. "
        "Run it with --local, and let me read its folder under the same path."
    )
