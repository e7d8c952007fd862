"""Puts a turn's parts together: fetches photos, reads files and has voice notes transcribed, each only once."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import IO

import httpx
from telegram.error import BadRequest, NetworkError

from handlers.context import admins
from handlers.context.charging import charged
from handlers.context.job import Job, Request
from handlers.context.notice import Notice
from handlers.conversation.parts import (
    PACKED_SUFFIXES,
    byte_limit,
    check_length,
    suffix_of,
    too_complex,
    too_large,
    too_slow,
    voice_is_off,
)
from handlers.renders.abilities import require_references
from handlers.renders.spending import require_room
from handlers.ui.catalogue import _
from handlers.ui.messenger import says
from providers import documents, heavy, pictures
from providers.faults import Service
from providers.prices import Used
from storage.records import Attachment, Opening, Part, Picture, TurnState

STRAGGLER_SECONDS = 0.8
SPLIT_LENGTH = 2000  # apps cut a long paste into pieces longer than this
DOWNLOAD_SECONDS = 300
VOICE_BYTES_PER_SECOND = 4000  # a guess, for a host that does not say how long a note was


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


async def gather(job: Job) -> Request:
    try:
        return await _put_together(job)
    except Notice:
        # What is sent in place of a refused article or answer is meant for the same thing.
        has_purpose = job.opening.kind != Opening.kind or job.opening.subject
        if has_purpose and (await job.store.seats.standing(job.seat)).turn_id == job.turn.id:
            await job.store.seats.expect(job.seat, job.opening)
        raise


async def _put_together(job: Job) -> Request:
    last = job.turn.parts[-1]
    if job.turn.state == TurnState.OPEN and (last.attachment == Attachment.PHOTO or len(last.text) > SPLIT_LENGTH):
        await asyncio.sleep(STRAGGLER_SECONDS)  # the rest of an album or of a paste is probably on its way
    unopened = {part for part in job.turn.parts if part.attachment and part.content is None}
    request = Request.of(
        [replace(part, content=await _open(job, part)) if part in unopened else part for part in job.turn.parts]
    )
    check_length(request.text)
    return request


async def _open(job: Job, part: Part) -> str:
    if part.attachment == Attachment.PHOTO:
        require_references(job.app, 1)
    with await _download(job, part) as file:
        if part.attachment == Attachment.PHOTO:
            await _keep_as_reference(job, part, file)
            return ""
        content = await (
            _as_heard(job, file) if part.attachment == Attachment.VOICE else _as_text(file, part.file_name)
        )
    await job.store.turns.note_content(part.id, content)
    return content


async def _as_heard(job: Job, voice_note: IO[bytes]) -> str:
    if not job.app.speech_model:
        raise voice_is_off()
    used = Used(seconds=heavy.size_of(voice_note) / VOICE_BYTES_PER_SECOND)
    async with charged(job.app, job.seat, job.app.speech_model, "voice", lambda: used):
        words, told = await job.app.speech_model.hear(voice_note)
        used = replace(told, seconds=told.seconds or used.seconds)
    admins.note_success(job.app, Service.SPEECH)
    return words


async def _download(job: Job, part: Part) -> IO[bytes]:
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


async def _keep_as_reference(job: Job, part: Part, file: IO[bytes]) -> None:
    await require_room(job.app, heavy.size_of(file))
    try:
        async with pictures.reference_in(file) as data:
            await job.store.turns.note_content(part.id, "", Picture(part.id, job.seat.chat_id, data))
    except TimeoutError:
        raise too_slow() from None
    except MemoryError:
        raise too_complex() from None
    except pictures.TooManyPixels:
        raise too_large(Attachment.PHOTO) from None
    except ValueError:
        raise Notice(_("I cannot read that picture. Send it as a photo, or as a PNG, JPEG or WebP file.")) from None


async def _as_text(file: IO[bytes], file_name: str | None) -> str:
    suffix = suffix_of(file_name)
    try:
        text = await documents.read(file, suffix)
    except documents.TooLarge:
        raise too_large(Attachment.FILE, file_name) from None
    except documents.TooSlow:
        raise too_slow() from None
    except documents.TooComplex:
        raise too_complex() from None
    except documents.Locked:
        raise Notice(_("That file needs a password. Send a copy without one, or paste the text.")) from None
    except documents.Unreadable:
        if suffix in PACKED_SUFFIXES:
            raise Notice(_("That file is damaged, or is not what its name says. Please paste the text.")) from None
        raise Notice(_("That file is not text that I can read. Save it as UTF-8, or paste the text.")) from None
    if not text and suffix in PACKED_SUFFIXES:
        raise Notice(_("That file has no text in it, and I cannot read a scan. Please paste the text."))
    if not text:
        raise Notice(_("That file is empty."))
    return text
