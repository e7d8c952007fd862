"""A post or a document on disk: reading it, and the two ways of writing that lose nothing of anybody's."""

import fcntl
import io
import itertools
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bot.settings import SetupError
from providers import front_matter
from providers.markdown_blocks import BOM, end_of_front_matter, lines_of, plain
from storage.records import Attachment, Manuscript
from studio import attachments, manuscripts
from studio.refusals import Refused
from studio.words import as_file_name

MARKDOWN = (".md", ".markdown", ".mdx")
_PICTURE_LINE = re.compile(r"(?m)^!\[.*\]\(<?(?:\S*/)?([^/\s]+)-(\d\d|cover)\.webp>?\)\s*$")


@dataclass(frozen=True)
class Post:
    path: Path  # with every link followed
    data: bytes
    text: str  # what a model reads
    manuscript: Manuscript

    @property
    def label(self) -> str:
        return label_of(self.path)

    @property
    def is_markdown(self) -> bool:
        return self.path.suffix.lower() in MARKDOWN

    @property
    def body(self) -> str:
        return "".join(lines_of(self.text.removeprefix(BOM))[end_of_front_matter(self.text) :])

    @property
    def title(self) -> str:
        with suppress(ValueError):
            if isinstance(title := front_matter.value_at(self.text, ["title"]), str):
                return " ".join(title.split())
        return plain(heading[0]) if (heading := re.match(r"\s*# .+", self.body)) else ""

    @property
    def name(self) -> str:
        """Which its pictures are named after."""
        return as_file_name(self.manuscript.name or self.path.parent.name).lower()

    @property
    def folder(self) -> Path:
        """For the files of a document that is not Markdown."""
        return self.path.with_name(f"{self.path.stem}-{self.path.suffix[1:] or 'files'}")

    @property
    def pictures(self) -> list[tuple[str, str]]:
        """The name and the number of each that is linked as Inkbot links its own."""
        return _PICTURE_LINE.findall(self.text)


def label_of(path: Path) -> str:
    """As it can be stored and shown, whatever bytes its name has."""
    return os.fsencode(path).decode(errors="replace")


async def read(path: Path) -> Post:
    """Raises OSError, Refused or SetupError."""
    if not stat.S_ISREG(mode := (found := path.stat()).st_mode):
        raise SetupError(
            "It is a folder. Name its posts, as with *.md." if stat.S_ISDIR(mode) else "It is not a plain file."
        )
    limit, past_it = attachments.limit_of(Attachment.FILE, path.name)
    if found.st_size > limit:
        raise Refused(past_it)
    if not (data := path.read_bytes()):
        raise SetupError("It is empty.")
    document = await attachments.document_in(io.BytesIO(data), path.name)
    given = manuscripts.of_document(document, path.name)
    if path.suffix.lower() not in MARKDOWN:
        return Post(path, b"", document.text, given)
    if given.text.encode(given.encoding, "surrogateescape") != data:
        attachments.check_length(document.text)
        raise SetupError("It could not be written back byte for byte. Save it as UTF-8.")
    return Post(path, data, document.text, given)


def require_writable(*paths: Path) -> None:
    """One that is not there yet needs a folder that it can be made in."""
    for path in paths:
        there = next(each for each in (path, *path.parents) if os.path.lexists(each))
        if not os.access(there, os.W_OK) or not (there.is_dir() or there.suffix.lower() in MARKDOWN):
            raise SetupError(f"{os.path.relpath(there)} cannot be written, or is not a folder.")


def replace_unless_changed(post: Post, data: bytes) -> bool:
    """In one step. False if its author has saved it since it was read."""
    with _beside(post.path, data) as written:
        before = post.path.stat()
        with suppress(OSError):  # only root may give a file away
            os.chown(written, before.st_uid, before.st_gid)
        shutil.copymode(post.path, written)
        if is_the_same := post.path.read_bytes() == post.data:
            written.replace(post.path)
    return is_the_same


def save_picture(folder: Path, name: str, number: str, data: bytes) -> Path:
    """Never over another. The same bytes are this picture, from a run that was stopped."""
    folder.mkdir(parents=True, exist_ok=True)
    held = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # which a network drive may refuse
            fcntl.flock(held, fcntl.LOCK_EX)
        names = (f"{name}{f'-{times}' if times > 1 else ''}-{number}.webp" for times in itertools.count(1))
        free = (each for each in map(folder.joinpath, names) if not os.path.lexists(each) or _holds(each, data))
        if not (path := next(free)).exists():
            with _beside(path, data) as written:
                written.replace(path)
        return path
    finally:
        os.close(held)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


@contextmanager
def _beside(path: Path, data: bytes) -> Iterator[Path]:
    """A whole copy that can take its place. What a kill leaves is replaced by the next."""
    (written := path.with_name(f".{path.name[-60:]}.inkbot")).unlink(missing_ok=True)
    try:
        with written.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield written
    finally:
        written.unlink(missing_ok=True)
