"""The files that people take away: a set as a book or as a post."""

import asyncio
import json
import re
import shutil
import tempfile
import time
import zipfile
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import IO

from providers import books, heavy, pictures, posts, typesetting
from providers.image_apis.base import Reference, proportion
from providers.pictures import PHOTO_EDGE
from storage.records import Draft, Json, Manuscript, Page, Plan
from storage.renders import UNDER_WAY
from studio import language, originals, sets
from studio.core import Studio
from studio.manuscripts import index_of
from studio.refusals import Reason, Refused
from studio.words import as_file_name

Files = AsyncIterator[tuple[str, IO[bytes]]]
HandOver = Callable[[Path, int], Awaitable[None]]  # is given each zip in turn, with its number

ARCHIVE_BYTES = 48_000_000  # Telegram takes 50 MB
ENTRY_OVERHEAD = 300  # of a file's headers in a zip
WEB_EDGE = 1600
COVER = 0  # its number among the pages


@dataclass
class PaintedSet:
    """As its pictures are read, it notes what goes wrong, so that one of them holds up no other."""

    draft: Draft
    plan: Plan
    picture_ids: dict[int, int]  # by number, of those that are kept
    cropped: Container[int]  # the numbers of those to cut to the set's shape
    troubles: dict[int, Refused] = field(default_factory=dict)  # why one is uncut or unlettered
    unread: set[int] = field(default_factory=set)  # those that could not be shrunk

    @property
    def name(self) -> str:
        return as_file_name(self.plan.name)

    @property
    def absent(self) -> list[int]:
        return sorted(self.plan.by_number.keys() - self.picture_ids.keys() | self.unread)

    def file_name(self, number: int) -> str:
        """After the post, so that the pictures of many posts can share a folder. It has no suffix."""
        given = self.plan.manuscript or Manuscript(self.plan.text)
        name = as_file_name(given.name or self.plan.name).lower()
        names = chain([name], (f"{name}-{times}" for times in count(2)))  # it may have been illustrated before
        post = next(each for each in names if not re.search(rf"{each}-(\d\d|cover)\.webp", given.text))
        return f"{post}-{number:02}" if number else f"{post}-cover"

    def figure(self, number: int) -> posts.Figure:
        page = self.plan.by_number.get(number) or Page(self.plan.name, "")
        return posts.Figure(f"images/{self.file_name(number)}.webp", page.caption, page.after)

    async def file_of(self, studio: Studio, number: int, ratio: str | None = None) -> Reference | None:
        try:
            return await studio.letterer.file_of(self.picture_ids[number], self.draft.chat_id, ratio)
        except Refused as refused:
            self.troubles[number] = refused
            return await originals.copy_of(studio.store, self.picture_ids[number])

    async def copy_of(self, studio: Studio, number: int, kind: str, edge: int) -> bytes | None:
        ratio = self.draft.request.ratio if number in self.cropped else None
        self.troubles.pop(number, None)  # of an earlier try
        copy = await smaller(await self.file_of(studio, number, ratio), kind, edge)
        if not copy:
            self.unread.add(number)
        return copy


async def painted_set(studio: Studio, draft: Draft) -> PaintedSet:
    """As it is now, from any of its plans."""
    now = await sets.present(studio, draft)
    cover = await studio.store.renders.get(draft.chat_id, now.draft.request.anchor_id or 0)
    wanted = {COVER: (await studio.store.renders.as_last_shown(cover)).id} if cover else {}
    wanted |= {each.number: each.picture.id for each in now.pages if each.picture}
    kept = {number: each for number, each in wanted.items() if await studio.store.pictures.are_kept([each])}
    if not kept:
        is_coming = not now.painted and any(each.state in UNDER_WAY for each in now.tries)
        raise Refused(Reason.PAGES_ON_THEIR_WAY if is_coming else Reason.SET_NOT_KEPT)
    return PaintedSet(now.draft, now.plan, kept, {each.number for each in now.pages if each.is_cropped})


async def book_of(studio: Studio, painted: PaintedSet) -> tuple[IO[bytes], str]:
    """A PDF for the caller to close, and the letters that no font has."""
    texts = [painted.plan.title, *(page.caption for page in painted.plan.pages)]
    with tempfile.TemporaryFile(prefix="inkbot-") as source:
        with zipfile.ZipFile(source, "w") as parts:
            for number in painted.picture_ids:
                if copy := await _for_the_book(studio, painted, number):
                    await asyncio.to_thread(parts.writestr, str(number), copy)
            parts.writestr(books.CONTENTS, json.dumps(await _contents_of(studio, painted, texts)))
        try:
            lacking = await typesetting.lacking_letters("".join(texts), studio.fonts_dir)
            pdf = await heavy.run(books.book_of, source, str(studio.fonts_dir or ""), seconds=books.SECONDS)
        except (TimeoutError, MemoryError):
            raise Refused(Reason.TOO_BUSY_FOR_A_BOOK) from None
    return await heavy.set_aside(pdf), lacking


async def _contents_of(studio: Studio, painted: PaintedSet, texts: Sequence[str]) -> Json:
    draft, first = painted.draft, next(iter(painted.picture_ids))
    whole = language.of_words("\n".join(texts), draft.language) or draft.language
    title, *captions = (typesetting.passage(each, language.of_words(each, whole) or whole) for each in texts)
    cover = await studio.letterer.draft_of(painted.picture_ids[first], draft.chat_id)
    words = cover.request.lettering if cover and first not in painted.troubles else None
    return {
        "is_lettered": bool(words),
        "is_titled": bool(words and words.title.split() == texts[0].split()),
        "title": title,
        "captions": captions,
        "proportion": proportion(draft.request.ratio),
    }


async def pack_post(studio: Studio, painted: PaintedSet, hand_over: HandOver) -> None:
    await pack(files_of_post(studio, painted), hand_over)


async def files_of_post(studio: Studio, painted: PaintedSet) -> Files:
    """The text as Markdown, the copies that it links to, and the originals. The caller closes each."""
    with ExitStack() as stack:
        copies = {}
        for number in painted.picture_ids:
            if copy := await painted.copy_of(studio, number, "WEBP", WEB_EDGE):
                copies[number] = stack.enter_context(await heavy.set_aside(copy))
        figures = [painted.figure(number) for number in copies if number != COVER]
        cover = painted.figure(COVER) if COVER in copies else None
        yield "index.md", await heavy.set_aside(await asyncio.to_thread(index_of, painted.plan, figures, cover))
        for number, file in copies.items():
            yield painted.figure(number).link, file
    for number in painted.picture_ids:
        if original := await fitting_a_zip(await painted.file_of(studio, number)):
            yield f"originals/{painted.file_name(number)}.{original.format}", original.file


async def _for_the_book(studio: Studio, painted: PaintedSet, number: int) -> bytes | None:
    """As sharp as its share of the book allows."""
    for edge in books.PICTURE_EDGES:
        copy = await painted.copy_of(studio, number, "JPEG", edge)
        if not copy or len(copy) <= books.MOST_BYTES / len(painted.picture_ids):
            break
    return copy


async def smaller(whole: Reference | None, kind: str = "WEBP", edge: int = WEB_EDGE) -> bytes | None:
    """It closes the file. None if there is none, or it is damaged."""
    if whole:
        with whole.file, suppress(*pictures.FAILURES):
            return await pictures.shrink(whole.file, edge, kind)
    return None


async def fitting_a_zip(picture: Reference | None) -> Reference | None:
    """It closes one that it has to shrink, and gives None if that fails."""
    if not picture or heavy.size_of(picture.file) < ARCHIVE_BYTES:
        return picture
    with picture.file, suppress(*pictures.FAILURES):
        return Reference(await heavy.set_aside(await pictures.shrink(picture.file, PHOTO_EDGE, "JPEG")), "jpeg")
    return None


async def pack(files: Files, hand_over: HandOver) -> None:
    """Closes each file. It holds one file and one zip at a time, both on disk."""
    with tempfile.TemporaryDirectory(prefix="inkbot-") as folder:
        path, number, size = Path(folder) / "files.zip", 1, 0
        async for name, file in files:
            with file:
                if size and size + heavy.size_of(file) + ENTRY_OVERHEAD > ARCHIVE_BYTES:
                    await hand_over(path, number)
                    path.unlink()
                    number, size = number + 1, 0
                size = await asyncio.to_thread(_append, path, name, file)
        await hand_over(path, number)


def _append(path: Path, name: str, file: IO[bytes]) -> int:
    with zipfile.ZipFile(path, "a") as archive, archive.open(zipfile.ZipInfo(name, time.localtime()[:6]), "w") as entry:
        shutil.copyfileobj(file, entry)
    return path.stat().st_size
