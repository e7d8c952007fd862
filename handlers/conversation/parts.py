"""Turns a message into a part of a request, refusing at once what is past a limit."""

from dataclasses import replace
from pathlib import PurePath

from telegram import ExternalReplyInfo, Message

from handlers.context.notice import Notice
from handlers.context.reading import draft_shown_by, hidden_link, replied_to, words_of
from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _
from handlers.ui.pacer import seconds_of
from handlers.ui.text import megabytes
from providers import child, documents
from providers.articles import ARTICLE_BYTES
from providers.extracting import UNPACKED_BYTES
from providers.pictures import MOST_PIXELS
from storage.records import Attachment, Part

REQUEST_LENGTH = 40_000
DOWNLOAD_BYTES = 20 * 2**20
VOICE_SECONDS = 5 * 60
TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm")
PACKED_SUFFIXES = (".docx", ".pdf")

Carrier = Message | ExternalReplyInfo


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


def suffix_of(file_name: str | None) -> str:
    return PurePath(file_name or "").suffix.lower()


def part_of(visit: MessageVisit, *, with_quoted: bool = False) -> Part:
    """`with_quoted` also takes in the message that this one replies to. A passage that was picked always comes."""
    message, quoted = visit.message, visit.quoted if with_quoted else None
    quote = message.quote.text if message.quote else words_of(quoted, visit.app.username).text if quoted else ""
    if quote and not with_quoted and visit.text:
        quote = f"“{quote}”"
    text = "\n\n".join(filter(None, [quote, visit.text]))
    check_length(text)
    part = Part(
        visit.id,
        text,
        album=message.media_group_id,
        link=hidden_link(message) or (hidden_link(quoted) if quoted else None),
    )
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


def unusable() -> Notice:
    return Notice(_("I can work from words, a photo, a voice note, a link, or a .txt, .md, .html, .docx or .pdf file."))


def check_length(text: str, limit: int = REQUEST_LENGTH) -> None:
    if len(text) > limit:
        text = _("That is over the limit of {count} characters. Please send a shorter text.")
        raise Notice(text.format(count=f"{limit:,}"))


def too_large(attachment: str | None, file_name: str | None = None) -> Notice:
    if suffix_of(file_name) in PACKED_SUFFIXES:
        text = _("That is over the limit of {size} for a .docx or .pdf, or of {unpacked} once it is unpacked.")
    elif attachment == Attachment.FILE:
        text = _("That is over the limit of {size} for a text file or a page.")
    elif attachment == Attachment.VOICE:
        text = _("That voice note is over the limit of {minutes} minutes or {size}.")
    else:
        text = _("That photo is over the limit of {size} or {millions} megapixels.")
    size, unpacked = megabytes(byte_limit(attachment, file_name)), megabytes(UNPACKED_BYTES)
    return Notice(text.format(size=size, unpacked=unpacked, minutes=VOICE_SECONDS // 60, millions=MOST_PIXELS // 10**6))


def voice_is_off() -> Notice:
    return Notice(_("Voice notes are turned off on this bot. Please type instead."))


def too_slow() -> Notice:
    return Notice(_("That took over the limit of {seconds} seconds to read.").format(seconds=child.SECONDS))


def too_complex() -> Notice:
    return Notice(_("That took over the limit of {size} of memory to read.").format(size=megabytes(child.MEMORY_BYTES)))


def past_a_limit(error: documents.Unreadable, file_name: str | None = None) -> Notice | None:
    """None if something else kept the page or the document from being read."""
    match error:
        case documents.TooLarge():
            return too_large(Attachment.FILE, file_name)
        case documents.TooSlow():
            return too_slow()
        case documents.TooComplex():
            return too_complex()
    return None


def byte_limit(attachment: str | None, file_name: str | None = None) -> int:
    is_text = attachment == Attachment.FILE and suffix_of(file_name) not in PACKED_SUFFIXES
    return ARTICLE_BYTES if is_text else DOWNLOAD_BYTES


def _with_file(visit: MessageVisit, part: Part, carrier: Carrier, attachment: Attachment) -> Part:
    if attachment == Attachment.VOICE and not visit.app.speech_model:
        raise voice_is_off()
    file = carrier.voice or carrier.document or carrier.sticker or (carrier.photo or ())[-1]
    name = carrier.document.file_name if carrier.document else None
    seconds = seconds_of(carrier.voice.duration) if carrier.voice else 0
    if (file.file_size or 0) > byte_limit(attachment, name) or seconds > VOICE_SECONDS:
        raise too_large(attachment, name)
    return replace(part, attachment=attachment, source=file.file_id, file_name=name)
