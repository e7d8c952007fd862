"""Turns a message into a part of a request, refusing at once what is past a limit."""

from dataclasses import replace

from telegram import ExternalReplyInfo, Message

from handlers.context.reading import draft_shown_by, hidden_link, replied_to, words_of
from handlers.context.visit import MessageVisit
from handlers.conversation.limits import (
    PACKED_SUFFIXES,
    TEXT_SUFFIXES,
    VOICE_SECONDS,
    byte_limit,
    check_length,
    suffix_of,
    too_large,
    unusable,
    voice_is_off,
)
from handlers.ui.pacer import seconds_of
from storage.records import Attachment, Part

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


def _with_file(visit: MessageVisit, part: Part, carrier: Carrier, attachment: Attachment) -> Part:
    if attachment == Attachment.VOICE and not visit.app.speech_model:
        raise voice_is_off()
    file = carrier.voice or carrier.document or carrier.sticker or (carrier.photo or ())[-1]
    name = carrier.document.file_name if carrier.document else None
    seconds = seconds_of(carrier.voice.duration) if carrier.voice else 0
    if (file.file_size or 0) > byte_limit(attachment, name) or seconds > VOICE_SECONDS:
        raise too_large(attachment, name)
    return replace(part, attachment=attachment, source=file.file_id, file_name=name)
