"""Reads what a call wants a message to hold, and refuses what Telegram would."""

from collections.abc import Mapping

from sandbox.loopback import MEGABYTE, Json, picture_header
from sandbox.telegram.calls import Call
from sandbox.telegram.files import File, Files, Kind
from sandbox.telegram.markup import parse_html, recognise
from sandbox.telegram.messages import CAPTION_LENGTH, TEXT_LENGTH, Version
from sandbox.telegram.refusals import Refusal


def text_version(call: Call, users: Mapping[int, Json]) -> Version:
    text, entities = _formatted(call.text("text"), call.text("parse_mode"), users)
    if not text:
        raise Refusal("message text is empty")
    if len(text) > TEXT_LENGTH:
        raise Refusal("message is too long")
    return Version(text, entities, keyboard=keyboard_of(call))


def media_version(call: Call, file: File, fields: Json, users: Mapping[int, Json]) -> Version:
    """`fields` holds the caption: they are the call's own, or those of its InputMedia."""
    caption, entities = _formatted(fields.get("caption", ""), fields.get("parse_mode", ""), users)
    if len(caption) > CAPTION_LENGTH:
        raise Refusal("message caption is too long")
    return Version(caption, entities, file, keyboard_of(call))


def file_of(call: Call, kind: Kind, reference: str, files: Files) -> File:
    """The file that is uploaded with the call, or that Telegram has already."""
    upload = call.upload(reference.removeprefix("attach://") or kind)
    if upload is None:
        if reference not in files or files[reference].kind != kind:
            raise Refusal("wrong file identifier/HTTP URL specified")
        return files[reference]
    if not upload.data:
        raise Refusal("file must be non-empty")
    if len(upload.data) > 50 * MEGABYTE:
        raise Refusal(code=413)
    if kind == "photo":
        _check_photo(upload.data)
    return files.keep(kind, upload.data, upload.name, upload.mime_type)


def keyboard_of(call: Call) -> list[list[Json]]:
    rows = [row for row in (call.json("reply_markup") or {}).get("inline_keyboard", []) if row]
    if sum(map(len, rows)) > 100:
        raise Refusal("reply markup is too long")
    for row in rows:
        for button in row:
            _check_button(button)
    return rows


def force_reply_of(call: Call) -> Json | None:
    markup: Json = call.json("reply_markup") or {}
    return markup if markup.get("force_reply") else None


def _formatted(source: str, parse_mode: str, users: Mapping[int, Json]) -> tuple[str, list[Json]]:
    if parse_mode.upper() not in ("", "HTML"):
        raise Refusal("unsupported parse_mode")
    text, entities = parse_html(source, users) if parse_mode else (source.strip(), [])
    return text, recognise(text, entities)


def _check_photo(data: bytes) -> None:
    if len(data) > 10 * MEGABYTE:
        raise Refusal(f"file of size {len(data)} bytes is too big for a photo")
    header = picture_header(data)
    if header is None:
        raise Refusal("IMAGE_PROCESS_FAILED")
    if sum(header.size) > 10_000 or max(header.size) > 20 * min(header.size):
        raise Refusal("PHOTO_INVALID_DIMENSIONS")


def _check_button(button: Json) -> None:
    if not button.get("text") or not button.keys() & {"callback_data", "url", "copy_text", "switch_inline_query"}:
        raise Refusal("can't parse inline keyboard button: it needs a text and an action")
    if "callback_data" in button and not 1 <= len(button["callback_data"].encode()) <= 64:
        raise Refusal("BUTTON_DATA_INVALID")
    if "copy_text" in button and not 1 <= len(button["copy_text"]["text"]) <= 256:
        raise Refusal("BUTTON_COPY_TEXT_INVALID")
