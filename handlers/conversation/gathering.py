"""Puts a turn's parts together: fetches photos, reads files and has voice notes transcribed, each only once."""

import asyncio
from dataclasses import replace
from typing import IO

from handlers.context import admins
from handlers.context.charging import charged
from handlers.context.job import Job, Request
from handlers.context.notice import Notice
from handlers.conversation.downloads import download
from handlers.conversation.limits import (
    PACKED_SUFFIXES,
    check_length,
    past_a_limit,
    suffix_of,
    too_complex,
    too_large,
    too_slow,
    voice_is_off,
)
from handlers.renders.abilities import require_references, require_room
from handlers.ui.catalogue import _
from providers import documents, extracting, heavy, pictures
from providers.faults import Service
from providers.prices import Used
from storage.records import Attachment, Opening, Part, Picture, TurnState

STRAGGLER_SECONDS = 0.8
SPLIT_LENGTH = 2000  # apps cut a long paste into pieces longer than this
VOICE_BYTES_PER_SECOND = 4000  # a guess, for a host that does not say how long a note was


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
    with await download(job, part) as file:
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
    except extracting.Locked:
        raise Notice(_("That file needs a password. Send a copy without one, or paste the text.")) from None
    except extracting.Unreadable as error:
        if refusal := past_a_limit(error, file_name):
            raise refusal from None
        if suffix in PACKED_SUFFIXES:
            raise Notice(_("That file is damaged, or is not what its name says. Please paste the text.")) from None
        raise Notice(_("That file is not text that I can read. Save it as UTF-8, or paste the text.")) from None
    if not text and suffix in PACKED_SUFFIXES:
        raise Notice(_("That file has no text in it, and I cannot read a scan. Please paste the text."))
    if not text:
        raise Notice(_("That file is empty."))
    return text
