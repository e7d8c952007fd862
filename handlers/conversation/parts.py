"""Turns a message into a part of a request, refusing at once what is past a limit, and later fetches its file."""

import asyncio
from dataclasses import replace

from telegram import ExternalReplyInfo, Message

from handlers.context.job import Job
from handlers.context.notice import Notice, refusals_as_notices
from handlers.context.reading import draft_shown_by, hidden_link, replied_to, words_of
from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _
from handlers.ui.downloads import OutOfReach
from handlers.ui.pacer import seconds_of
from storage.records import Attachment, Manuscript, Opening, Part, Request, TurnState
from studio import attachments
from studio.articles import WISH_LENGTH
from studio.attachments import PACKED_SUFFIXES, SPLIT_LENGTH, TEXT_SUFFIXES, suffix_of
from studio.refusals import Refused

Carrier = Message | ExternalReplyInfo

STRAGGLER_SECONDS = 0.8


def attachment_of(message: Carrier) -> Attachment | None:
    if message.photo:
        return Attachment.PHOTO
    if message.voice:
        return Attachment.VOICE
    if (document := message.document) and not message.animation:
        if suffix_of(document.file_name) in (*TEXT_SUFFIXES, *PACKED_SUFFIXES):
            return Attachment.FILE
        if (document.mime_type or "").startswith("image/"):
            return Attachment.PHOTO
    return None


def material_in(message: Message) -> Carrier | None:
    """The message that this one replies to, in this chat or another, unless that shows a draft."""
    replied = replied_to(message)
    return None if replied and draft_shown_by(replied) else replied or message.external_reply


def material_of(carrier: Carrier) -> Attachment | None:
    """A sticker that is sent is a gesture, but one that is replied to is a picture."""
    is_still = carrier.sticker and not carrier.sticker.is_animated and not carrier.sticker.is_video
    return Attachment.PHOTO if is_still else attachment_of(carrier)


@refusals_as_notices()
def part_of(visit: MessageVisit, *, with_quoted: bool = False) -> Part:
    """`with_quoted` also takes in the message that this one replies to. A passage that was picked always comes."""
    message, quoted = visit.message, visit.quoted if with_quoted else None
    quote = message.quote.text if message.quote else words_of(quoted, visit.app.usernames).text if quoted else ""
    if quote and not with_quoted and visit.text:
        quote = f"“{quote}”"
    text = "\n\n".join(filter(None, [quote, visit.text]))
    attachments.check_length(text)
    part = Part(
        visit.id,
        text,
        album=message.media_group_id,
        link=hidden_link(message) or (hidden_link(quoted) if quoted else None),
        message_id=message.message_id,
    )
    if (published := _as_published(visit, quote if with_quoted else "")) != text and published and text:
        part = replace(part, manuscript=Manuscript(published))
    material = material_in(message) if with_quoted else None
    if attachment := attachment_of(message):
        return _with_file(visit, part, message, attachment)
    if material and (attachment := material_of(material)):
        return _with_file(visit, part, material, attachment)
    if (message.document and not message.animation) or (material and material.document and not text):
        raise unusable()
    return part


def parts_with_quoted(visit: MessageVisit) -> list[Part]:
    """A part holds one file, so there are two when a voice note or a photo replies to a photo."""
    parts, material = [part_of(visit, with_quoted=True)], material_in(visit.message)
    if attachment_of(visit.message) and material and (attachment := material_of(material)):
        parts.append(_with_file(visit, Part(visit.id + 1), material, attachment))
    return parts


async def drop_the_question_about(visit: MessageVisit, part: Part) -> None:
    """For a command that saves a photo, and so answers what to make of it."""
    asked = (await visit.store.seats.get(visit.seat)).asked
    if asked and part.source in await visit.store.turns.sources_of(asked.request.photos):
        await visit.store.seats.drop_questions(visit.seat)


async def gather(job: Job) -> None:
    """Puts the turn's request together, fetching and reading each attachment that has not been."""
    last = job.turn.parts[-1]
    if job.turn.state == TurnState.OPEN and (last.attachment == Attachment.PHOTO or len(last.text) > SPLIT_LENGTH):
        await asyncio.sleep(STRAGGLER_SECONDS)  # the rest of an album or of a paste is probably on its way
    try:
        parts = [
            await _read_once(job, each) if each.attachment and each.content is None else each for each in job.turn.parts
        ]
        job.turn, job.request = replace(job.turn, parts=tuple(parts)), Request.of(parts)
        attachments.check_length(job.request.text)
    except Refused:
        # What is sent in place of a refused article or answer is meant for the same thing.
        has_a_purpose = replace(job.opening, parent_id=None, card_id=None, style=None, ratio=None) != Opening()
        if has_a_purpose and (await job.store.seats.get(job.seat)).turn_id == job.turn.id:
            wants_an_article = job.app.works[job.opening.kind].takes_an_article
            await job.store.seats.expect(job.seat, replace(job.opening, wants_an_article=wants_an_article))
        raise


def unusable() -> Notice:
    return Notice(_("I can work from words, a photo, a voice note, a link, or a .txt, .md, .html, .docx or .pdf file."))


def _as_published(visit: MessageVisit, quote: str) -> str:
    """A few words in reply to a text are about that text, and no part of it."""
    own = words_of(visit.message, visit.app.usernames, as_markdown=True).text
    if quote and visit.quoted and not visit.message.quote:
        quote = words_of(visit.quoted, visit.app.usernames, as_markdown=True).text
    return quote if quote and len(visit.text) <= WISH_LENGTH else "\n\n".join(filter(None, [quote, own]))


@refusals_as_notices()
def _with_file(visit: MessageVisit, part: Part, carrier: Carrier, attachment: Attachment) -> Part:
    file = carrier.voice or carrier.document or carrier.sticker or (carrier.photo or ())[-1]
    name = carrier.document.file_name if carrier.document else None
    part = replace(part, attachment=attachment, source=file.file_id, file_name=name)
    attachments.check(
        visit.studio, part, file.file_size or 0, seconds_of(carrier.voice.duration) if carrier.voice else 0
    )
    return part


async def _read_once(job: Job, part: Part) -> Part:
    """A transcription is billed, so it goes on when more words start the turn's work again."""

    async def hear() -> Part:
        async with job.app.reading_locks.of(part.id):
            content = await job.store.turns.content_of(part.id)
            return await _read(job, part) if content is None else replace(part, content=content)

    return await asyncio.shield(hear()) if part.attachment == Attachment.VOICE else await _read(job, part)


async def _read(job: Job, part: Part) -> Part:
    if part.attachment == Attachment.PHOTO:
        job.studio.require_photos()
    limit, past_it = attachments.limit_of(part.attachment, part.file_name)
    try:
        file = await job.app.downloads.fetch(part.source or "", limit, Refused(past_it))
    except OutOfReach:
        job.app.admins.note_trouble("files", _advice_on_files)
        raise
    job.app.admins.note_mended("files")
    with file:
        return await attachments.read(job, part, file)


def _advice_on_files() -> str:
    return _(
        "⚠️ I cannot get photos, files or voice notes from the server in TELEGRAM_API_URL. "
        "Run it with --local, and let me read its folder under the same path."
    )
