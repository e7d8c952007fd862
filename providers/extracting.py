"""Takes the text out of a document. `documents` has this run in a child process."""

import zipfile
from collections.abc import Iterator
from typing import IO

UNPACKED_BYTES = 50 * 2**20
ENOUGH_TEXT = 200_000  # far past what a request may hold


class Unreadable(Exception):
    pass


class TooLarge(Unreadable):
    pass


class Locked(Unreadable):
    """It needs a password."""


def text_of(file: IO[bytes], suffix: str) -> str:
    """A suffix that has no reader of its own means plain text."""
    text = ""
    for piece in READERS.get(suffix, _plain)(file):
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


READERS = {".html": _page, ".htm": _page, ".docx": _word, ".pdf": _pdf}
