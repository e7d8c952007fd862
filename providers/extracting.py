"""Takes the text out of a document. It imports nothing of Inkbot, since `documents` runs it as a script."""

import io
import resource
import sys
import zipfile
from collections.abc import Iterator

UNPACKED_BYTES = 50 * 2**20
MEMORY_BYTES = 250 * 2**20
ENOUGH_TEXT = 200_000  # far past what a request may hold
TOO_LARGE, LOCKED = 3, 4  # exit codes


def decoded(data: bytes) -> str:
    """Raises ValueError if it is not text."""
    import chardet

    in_use = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    found = chardet.detect(data, encoding_era=in_use, max_bytes=len(data) + 1, prefer_superset=True)
    if not (encoding := found["encoding"]):
        raise ValueError("not text")
    return data.decode(encoding, errors="replace")


def _page(data: bytes) -> Iterator[str]:
    import trafilatura

    yield trafilatura.extract(decoded(data), include_comments=False) or ""


def _word(data: bytes) -> Iterator[str]:
    import docx

    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > UNPACKED_BYTES:
        sys.exit(TOO_LARGE)
    # Not `paragraphs`, which leaves out tables and tracked insertions.
    for paragraph in docx.Document(io.BytesIO(data)).element.body.xpath(".//w:p[not(ancestor::w:p)]"):
        yield "".join(run.text for run in paragraph.xpath(".//w:r[not(ancestor::w:moveFrom)]"))


def _pdf(data: bytes) -> Iterator[str]:
    import pypdf

    try:
        yield from (page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)
    except pypdf.errors.FileNotDecryptedError:
        sys.exit(LOCKED)


READERS = {".html": _page, ".htm": _page, ".docx": _word, ".pdf": _pdf}


def _main(suffix: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    written = 0
    try:
        for text in READERS[suffix](sys.stdin.buffer.read()):
            sys.stdout.buffer.write(f"{text[:ENOUGH_TEXT]}\n".encode(errors="replace"))
            if (written := written + len(text)) > ENOUGH_TEXT:
                break
    except MemoryError:
        sys.exit(TOO_LARGE)


if __name__ == "__main__":
    _main(sys.argv[1])
