"""What a request may hold, and the reading of its photos, documents and voice notes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import IO

from providers import documents, heavy, pictures
from providers.articles import ARTICLE_BYTES
from providers.faults import Service
from providers.prices import Used
from storage.pictures import Picture
from storage.records import Attachment, Part
from studio import manuscripts
from studio.core import Studio
from studio.jobs import StudioJob
from studio.refusals import Reason, Refused

REQUEST_LENGTH = 40_000
SPLIT_LENGTH = 2000  # apps cut a long paste into pieces longer than this
FILE_BYTES = 20 * 2**20
VOICE_SECONDS = 5 * 60
VOICE_BYTES_PER_SECOND = 4000  # a guess, for a host that does not say how long a note was
TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".mdx", ".html", ".htm")
PACKED_SUFFIXES = (".docx", ".pdf")


def suffix_of(file_name: str | None) -> str:
    return PurePath(file_name or "").suffix.lower()


def check_length(text: str, limit: int = REQUEST_LENGTH) -> None:
    if len(text) > limit:
        raise Refused(Reason.TEXT_TOO_LONG, count=limit)


def limit_of(attachment: str | None, file_name: str | None = None) -> tuple[int, Reason]:
    """In bytes, and the reason to give past it."""
    if suffix_of(file_name) in PACKED_SUFFIXES:
        return FILE_BYTES, Reason.DOCUMENT_TOO_LARGE
    if attachment == Attachment.FILE:
        return ARTICLE_BYTES, Reason.TEXT_FILE_TOO_LARGE
    return FILE_BYTES, Reason.VOICE_TOO_LARGE if attachment == Attachment.VOICE else Reason.PHOTO_TOO_LARGE


def check(studio: Studio, part: Part, size: int, seconds: float = 0) -> None:
    """Refuses at once an attachment that is past a limit."""
    if part.attachment == Attachment.VOICE and not studio.speech_model:
        raise Refused(Reason.VOICE_IS_OFF)
    limit, past_it = limit_of(part.attachment, part.file_name)
    if size > limit or seconds > VOICE_SECONDS:
        raise Refused(past_it)


def limit_passed(error: documents.Unreadable, file_name: str | None = None) -> Reason | None:
    """None if something else kept the page or the document from being read."""
    return {
        documents.TooLarge: limit_of(Attachment.FILE, file_name)[1],
        documents.TooSlow: Reason.TOO_SLOW_TO_READ,
        documents.TooComplex: Reason.TOO_COMPLEX_TO_READ,
    }.get(type(error))


async def read(job: StudioJob, part: Part, file: IO[bytes]) -> Part:
    """Stores what the attachment holds, so that it is read only once."""
    if part.attachment == Attachment.PHOTO:
        async with as_reference(job.studio, file) as data:
            await job.store.turns.note_content(
                part := replace(part, content=""), Picture(part.id, job.seat.chat_id, data)
            )
        return part
    if part.attachment == Attachment.VOICE:
        part = replace(part, content=await _heard(job, file))
    else:
        document = await document_in(file, part.file_name)
        part = replace(part, content=document.text, manuscript=manuscripts.of_document(document, part.file_name or ""))
    await job.store.turns.note_content(part)
    return part


@asynccontextmanager
async def as_reference(studio: Studio, photo: IO[bytes]) -> AsyncIterator[bytes]:
    """The photo as it is to be stored, which is without its metadata."""
    await studio.require_room(heavy.size_of(photo))
    try:
        async with pictures.reference_in(photo) as data:
            yield data
    except TimeoutError:
        raise Refused(Reason.TOO_SLOW_TO_READ) from None
    except MemoryError:
        raise Refused(Reason.TOO_COMPLEX_TO_READ) from None
    except pictures.TooManyPixels:
        raise Refused(Reason.PHOTO_TOO_LARGE) from None
    except ValueError:
        raise Refused(Reason.NOT_A_PICTURE) from None


async def _heard(job: StudioJob, voice_note: IO[bytes]) -> str:
    if not (model := job.studio.speech_model):
        raise Refused(Reason.VOICE_IS_OFF)
    used = Used(seconds=heavy.size_of(voice_note) / VOICE_BYTES_PER_SECOND)
    async with job.studio.budget.charged(job.seat, model, "voice", lambda: used):
        words, told = await model.hear(voice_note)
        used = replace(told, seconds=told.seconds or used.seconds)
    job.studio.owner.note_success(Service.SPEECH)
    return words


async def document_in(file: IO[bytes], file_name: str | None) -> documents.Document:
    is_packed = suffix_of(file_name) in PACKED_SUFFIXES
    try:
        document = await documents.read(file, suffix_of(file_name))
    except documents.Locked:
        raise Refused(Reason.LOCKED) from None
    except documents.Unreadable as error:
        raise Refused(limit_passed(error, file_name) or (Reason.DAMAGED if is_packed else Reason.NOT_TEXT)) from None
    if not document.text:
        raise Refused(Reason.SCANNED if is_packed else Reason.EMPTY_FILE)
    return document
