"""Reads a document's text, within limits of time and memory that no file can talk its way past."""

import asyncio
import zipfile
from collections.abc import Iterator
from typing import IO

from providers import heavy

UNPACKED_BYTES = 50 * 2**20
ENOUGH_TEXT = 200_000  # far past what a request may hold
SHORT_TEXT_BYTES = 2**16  # plain text that is decoded at once, with no child process


class Unreadable(Exception):
    pass


class TooLarge(Unreadable):
    pass


class Locked(Unreadable):
    """It needs a password."""


class TooSlow(Unreadable):
    pass


class TooComplex(Unreadable):
    """It is within the limits on size, but takes too much memory to read."""


async def read(file: IO[bytes], suffix: str) -> str:
    """A suffix that has no reader of its own means plain text."""
    try:
        if suffix in _READERS or heavy.size_of(file) > SHORT_TEXT_BYTES:
            return await heavy.run(text_of, file, suffix)
        return await asyncio.to_thread(text_of, file, suffix)
    except TimeoutError:
        raise TooSlow from None
    except MemoryError:
        raise TooComplex from None
    except ValueError:
        raise Unreadable from None


def text_of(file: IO[bytes], suffix: str) -> str:
    text = ""
    for piece in _READERS.get(suffix, _plain)(file):
        if len(text := f"{text}{piece}\n".lstrip()) > ENOUGH_TEXT:
            break
    return "\n".join(text[:ENOUGH_TEXT].splitlines()).strip()


def decoded(data: bytes) -> str:
    """Raises ValueError if it is not text."""
    import chardet

    in_use = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    found = chardet.detect(data, encoding_era=in_use, max_bytes=len(data) + 1, prefer_superset=True)
    if not (encoding := found["encoding"]):
        raise ValueError("not text")
    return data.decode(encoding, errors="replace")


def _plain(file: IO[bytes]) -> Iterator[str]:
    yield decoded(file.read())


def _page(file: IO[bytes]) -> Iterator[str]:
    import trafilatura

    if text := trafilatura.extract(page := decoded(file.read()), include_comments=False):
        title = (trafilatura.extract_metadata(page).title or "").strip()
        yield text if title in text[: len(title) + 200] else f"{title}\n{text}"


def _word(file: IO[bytes]) -> Iterator[str]:
    import docx

    if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > UNPACKED_BYTES:
        raise TooLarge
    # Not `paragraphs`, which leaves out tables and tracked insertions.
    for paragraph in docx.Document(file).element.body.xpath(".//w:p[not(ancestor::w:p)]"):
        yield "".join(run.text for run in paragraph.xpath(".//w:r[not(ancestor::w:moveFrom)]"))


def _pdf(file: IO[bytes]) -> Iterator[str]:
    import pypdf

    try:
        yield from (page.extract_text() for page in pypdf.PdfReader(file).pages)
    except pypdf.errors.FileNotDecryptedError:
        raise Locked from None


_READERS = {".html": _page, ".htm": _page, ".docx": _word, ".pdf": _pdf}
