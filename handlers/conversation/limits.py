"""What a request may hold, and the words that refuse the rest."""

from pathlib import PurePath

from handlers.context.notice import Notice
from handlers.ui.catalogue import _
from handlers.ui.text import megabytes
from providers import child, documents, extracting
from providers.articles import ARTICLE_BYTES
from providers.extracting import UNPACKED_BYTES
from providers.pictures import MOST_PIXELS
from storage.records import Attachment

REQUEST_LENGTH = 40_000
DOWNLOAD_BYTES = 20 * 2**20
VOICE_SECONDS = 5 * 60
TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm")
PACKED_SUFFIXES = (".docx", ".pdf")


def suffix_of(file_name: str | None) -> str:
    return PurePath(file_name or "").suffix.lower()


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


def past_a_limit(error: extracting.Unreadable, file_name: str | None = None) -> Notice | None:
    """None if something else kept the page or the document from being read."""
    match error:
        case extracting.TooLarge():
            return too_large(Attachment.FILE, file_name)
        case documents.TooSlow():
            return too_slow()
        case documents.TooComplex():
            return too_complex()
    return None


def byte_limit(attachment: str | None, file_name: str | None = None) -> int:
    is_text = attachment == Attachment.FILE and suffix_of(file_name) not in PACKED_SUFFIXES
    return ARTICLE_BYTES if is_text else DOWNLOAD_BYTES
