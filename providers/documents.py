"""Reads a document as text and as Markdown, within limits of time and memory that no file can talk its way past."""

import asyncio
import codecs
import re
import zipfile
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import IO, Any

from providers import heavy
from providers.markdown_blocks import BOM, as_text, plain

UNPACKED_BYTES = 50 * 2**20
ENOUGH_TEXT = 200_000  # far past what a request may hold
SHORT_TEXT_BYTES = 2**16  # plain text that is decoded at once, with no child process


PAGE_SUFFIXES = (".html", ".htm")
# These codecs keep a byte order mark, and its order.
_MARKED = {BOM.encode(name): name for name in ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}
_HIDDEN = "//body//*[@hidden or re:test(@style, 'display: *none|visibility: *hidden', 'i')]"


@dataclass(frozen=True)
class Document:
    text: str  # what a model reads
    markdown: str = ""  # what is published. A text file's own is exact, so that its encoding gives back its bytes
    encoding: str = "utf-8"
    skipped: tuple[str, ...] = ()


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


async def read(file: IO[bytes], suffix: str, url: str = "") -> Document:
    """A suffix that has no reader of its own means plain text. A page's links are relative to `url`."""
    try:
        if suffix in (*PAGE_SUFFIXES, ".docx", ".pdf") or heavy.size_of(file) > SHORT_TEXT_BYTES:
            return await heavy.run(document_of, file, suffix, url)
        return await asyncio.to_thread(document_of, file, suffix)
    except TimeoutError:
        raise TooSlow from None
    except MemoryError:
        raise TooComplex from None
    except ValueError:
        raise Unreadable from None


def document_of(file: IO[bytes], suffix: str, url: str = "") -> Document:
    if suffix in PAGE_SUFFIXES:
        read = _page(file.read(), url)
    else:
        read = _word(file) if suffix == ".docx" else _pdf(file) if suffix == ".pdf" else _plain(file.read())
    text = "\n".join(read.text.lstrip()[:ENOUGH_TEXT].splitlines()).strip()
    return replace(read, text=text, markdown=read.markdown if len(read.text) < ENOUGH_TEXT else text)


def _plain(data: bytes) -> Document:
    """Raises ValueError if it is not text."""
    import chardet

    in_use = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    found = chardet.detect(data, encoding_era=in_use, max_bytes=len(data) + 1, prefer_superset=True)
    if not (encoding := found["encoding"]):
        raise ValueError("not text")
    text = data.decode(encoding, errors="replace")
    encoding = (
        "utf-8"
        if text.encode() == data
        else next((name for mark, name in _MARKED.items() if data.startswith(mark)), encoding)
    )
    return Document(text, _exactly(data, encoding), encoding)


def _exactly(data: bytes, encoding: str) -> str:
    """Some encodings have two codes for one letter. The rarer is kept as its bytes, as is one that means nothing."""
    if (text := data.decode(encoding, "surrogateescape")).encode(encoding, "surrogateescape") == data:
        return text
    decoder, pieces, start = codecs.getincrementaldecoder(encoding)("surrogateescape"), [], 0
    for end in range(1, min(len(data), 4 * ENOUGH_TEXT) + 1):
        if letters := decoder.decode(data[end - 1 : end], final=end == len(data)):
            code, start = data[start:end], end
            is_exact = letters.encode(encoding, "surrogateescape") == code
            pieces.append(letters if is_exact else code.decode("ascii", "surrogateescape"))
    return "".join(pieces)


def _page(data: bytes, url: str) -> Document:
    import trafilatura

    if (tree := trafilatura.load_html(_plain(data).text)) is None:
        return Document("")
    title = " ".join((trafilatura.extract_metadata(tree).title or "").split())
    manner: dict[str, Any] = {
        "url": url or None,
        "output_format": "markdown",
        "include_links": True,
        "include_comments": False,
    }
    # Some pages are hidden whole until a script has run.
    markdown = (
        trafilatura.extract(_as_seen(deepcopy(tree)), **manner) or trafilatura.extract(deepcopy(tree), **manner) or ""
    )
    if (text := plain(markdown[: 5 * ENOUGH_TEXT])) and title not in text[: len(title) + 200]:
        text, markdown = f"{title}\n{text}", f"# {as_text(title)}\n\n{markdown}"
    has_pictures = tree.xpath("//article//img | //main//img | //figure//img")
    return Document(text, f"{markdown}\n", skipped=("pictures",) if has_pictures else ())


def _as_seen(tree: Any) -> Any:
    """Without what is hidden, and without the indentation of its source, which Markdown would take for code."""
    for hidden in tree.xpath(_HIDDEN, namespaces={"re": "http://exslt.org/regular-expressions"}):
        hidden.drop_tree()
    for text in tree.xpath("//text()[normalize-space() != .][not(ancestor::pre or ancestor::script)]"):
        setattr(text.getparent(), "tail" if text.is_tail else "text", re.sub(r"[ \t\r\n]+", " ", text))
    return tree


def _word(file: IO[bytes]) -> Document:
    from providers import word_files

    if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > UNPACKED_BYTES:
        raise TooLarge
    markdown, skipped = word_files.read(file, ENOUGH_TEXT // 4)
    return Document(plain(markdown), f"{markdown}\n", skipped=tuple(sorted(skipped)))


def _pdf(file: IO[bytes]) -> Document:
    import pypdf

    text = ""
    try:
        for page in pypdf.PdfReader(file).pages:
            if len(text := f"{text}{page.extract_text()}\n") > ENOUGH_TEXT:
                break
    except pypdf.errors.FileNotDecryptedError:
        raise Locked from None
    return Document(text)
