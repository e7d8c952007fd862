"""Turns a message into a part of a request, refusing at once what is past a limit."""

from pathlib import PurePath

from telegram import Message

from handlers.context.notice import Notice
from handlers.context.reading import text_of
from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _
from handlers.ui.pacer import seconds_of
from handlers.ui.text import megabytes
from providers.articles import ARTICLE_BYTES
from storage.records import Attachment, Part

REQUEST_LENGTH = 40_000
DOWNLOAD_BYTES = 20 * 2**20
PHOTO_PIXELS = 50_000_000
VOICE_SECONDS = 5 * 60
TEXT_SUFFIXES = (".txt", ".md", ".markdown")


def attachment_of(message: Message) -> Attachment | None:
    if message.photo:
        return Attachment.PHOTO
    if message.voice:
        return Attachment.VOICE
    if (document := message.document) and not message.animation:
        if PurePath(document.file_name or "").suffix.lower() in TEXT_SUFFIXES:
            return Attachment.FILE
        if (document.mime_type or "").startswith("image/"):
            return Attachment.PHOTO
    return None


def part_of(visit: MessageVisit, *, with_quoted: bool = False) -> Part:
    """`with_quoted` also takes in the message that this one replies to, or the passage of it that was picked."""
    text, carrier = visit.text, visit.message
    if with_quoted:
        quote = visit.message.quote.text if visit.message.quote else text_of(visit.quoted) if visit.quoted else ""
        text = "\n\n".join(filter(None, [quote, text]))
        carrier = carrier if attachment_of(carrier) else visit.quoted or carrier
    check_length(text)
    match attachment_of(carrier):
        case None:
            return Part(visit.id, text)
        case Attachment.VOICE if not visit.app.speech_model:
            raise voice_is_off()
        case attachment:
            return Part(visit.id, text, attachment, _file_within_limits(carrier, attachment))


def check_length(text: str) -> None:
    if len(text) > REQUEST_LENGTH:
        text = _("That is over the limit of {count} characters. Please send a shorter text.")
        raise Notice(text.format(count=f"{REQUEST_LENGTH:,}"))


def too_large(attachment: str | None) -> Notice:
    if attachment == Attachment.FILE:
        text = _("That is over the limit of {size} for a text file or a page.")
    elif attachment == Attachment.VOICE:
        text = _("That voice note is over the limit of {minutes} minutes or {size}.")
    else:
        text = _("That photo is over the limit of {size} or {millions} megapixels.")
    size = megabytes(byte_limit(attachment))
    return Notice(text.format(size=size, minutes=VOICE_SECONDS // 60, millions=PHOTO_PIXELS // 10**6))


def voice_is_off() -> Notice:
    return Notice(_("Voice notes are turned off on this bot. Please type instead."))


def byte_limit(attachment: str | None) -> int:
    return ARTICLE_BYTES if attachment == Attachment.FILE else DOWNLOAD_BYTES


def _file_within_limits(message: Message, attachment: Attachment) -> str:
    file = message.voice or message.document or message.photo[-1]
    seconds = seconds_of(message.voice.duration) if message.voice else 0
    if (file.file_size or 0) > byte_limit(attachment) or seconds > VOICE_SECONDS:
        raise too_large(attachment)
    return file.file_id
