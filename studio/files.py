"""The files that people take away: a set as a book or as a post, and all of a chat's data."""

import asyncio
import json
import re
import shutil
import tempfile
import time
import zipfile
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from itertools import chain, count
from pathlib import Path
from typing import IO

from providers import books, heavy, pictures, posts, typesetting
from providers.image_apis.base import Reference, proportion
from storage.group_rules import EVERYONE
from storage.records import DEFAULT_MODEL, Draft, Manuscript, Page, Plan, time_of
from storage.renders import Lettered, Render, Sketches
from storage.store import Store
from studio import language, originals, sets
from studio.core import Studio
from studio.manuscripts import index_of
from studio.refusals import Reason, Refused
from studio.words import as_file_name

Files = AsyncIterator[tuple[str, IO[bytes]]]
HandOver = Callable[[Path, int], Awaitable[None]]  # is given each zip in turn, with its number

ARCHIVE_BYTES = 48_000_000  # Telegram takes 50 MB
ENTRY_OVERHEAD = 300  # of a file's headers in a zip
TEXTS_PER_FILE = 100  # drafts or articles; even the longest then fit one archive
WEB_EDGE = 1600
COVER = 0  # its number among the pages


@dataclass(frozen=True)
class PaintedSet:
    draft: Draft
    plan: Plan
    picture_ids: dict[int, int]  # by number, of those that are kept
    cropped: Container[int]  # the numbers of those to cut to the set's shape

    @property
    def name(self) -> str:
        return as_file_name(self.plan.title)

    @property
    def absent(self) -> list[int]:
        return [number for number in self.plan.by_number if number not in self.picture_ids]

    def file_name(self, number: int) -> str:
        """After the post, so that the pictures of many posts can share a folder. It has no suffix."""
        given = self.plan.manuscript or Manuscript(self.plan.text)
        name = as_file_name(given.name or self.plan.title).lower()
        names = chain([name], (f"{name}-{times}" for times in count(2)))  # it may have been illustrated before
        post = next(each for each in names if not re.search(rf"{each}-(\d\d|cover)\.webp", given.text))
        return f"{post}-{number:02}" if number else f"{post}-cover"

    def figure(self, number: int) -> posts.Figure:
        page = self.plan.by_number.get(number) or Page(self.plan.title, "")
        return posts.Figure(f"images/{self.file_name(number)}.webp", page.caption, page.after)

    async def copy_of(self, studio: Studio, number: int, kind: str, edge: int) -> bytes | None:
        """None if it is no longer kept, or is damaged."""
        ratio = self.draft.request.ratio if number in self.cropped else None
        if whole := await studio.letterer.file_of(self.picture_ids[number], self.draft.chat_id, ratio):
            with whole.file, suppress(*pictures.FAILURES):
                return await pictures.shrink(whole.file, edge, kind)
        return None


async def painted_set(studio: Studio, draft: Draft) -> PaintedSet:
    """As it is now, from any of its plans."""
    now = await sets.present(studio, draft)
    cover = await studio.store.ledger.get(draft.chat_id, now.draft.request.anchor_id or 0)
    wanted = {COVER: (await studio.store.ledger.as_last_shown(cover)).id} if cover else {}
    wanted |= {each.number: each.picture.id for each in now.pages if each.picture}
    kept = {number: each for number, each in wanted.items() if await studio.store.pictures.are_kept([each])}
    if not kept:
        raise Refused(Reason.SET_NOT_KEPT if now.painted else Reason.PAGES_ON_THEIR_WAY)
    return PaintedSet(now.draft, now.plan, kept, {each.number for each in now.pages if each.is_cropped})


async def book_of(studio: Studio, painted: PaintedSet) -> tuple[IO[bytes], str]:
    """A PDF for the caller to close, and the letters that no font has."""
    draft, texts = painted.draft, [painted.plan.title, *(page.caption for page in painted.plan.pages)]
    whole = language.of_words("\n".join(texts), draft.language) or draft.language
    title, *captions = (typesetting.passage(each, language.of_words(each, whole) or whole) for each in texts)
    cover = await studio.letterer.draft_of(next(iter(painted.picture_ids.values())), draft.chat_id)
    is_titled = bool(cover and cover.request.lettering and cover.request.lettering.title.split() == texts[0].split())
    contents = {
        "is_lettered": bool(cover),
        "is_titled": is_titled,
        "title": title,
        "captions": captions,
        "proportion": proportion(draft.request.ratio),
    }
    with tempfile.TemporaryFile(prefix="inkbot-") as source:
        with zipfile.ZipFile(source, "w") as parts:
            parts.writestr(books.CONTENTS, json.dumps(contents))
            for number in painted.picture_ids:
                if copy := await _for_the_book(studio, painted, number):
                    await asyncio.to_thread(parts.writestr, str(number), copy)
        try:
            lacking = await typesetting.lacking_letters("".join(texts), studio.fonts_dir)
            pdf = await heavy.run(books.book_of, source, str(studio.fonts_dir or ""), seconds=books.SECONDS)
        except (TimeoutError, MemoryError):
            raise Refused(Reason.TOO_BUSY_FOR_A_BOOK) from None
    return await heavy.set_aside(pdf), lacking


async def pack_post(studio: Studio, painted: PaintedSet, hand_over: HandOver) -> None:
    await _pack(files_of_post(studio, painted), hand_over)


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
    for number, picture_id in painted.picture_ids.items():
        if original := await _original_that_fits(studio, picture_id, painted.draft.chat_id):
            yield f"originals/{painted.file_name(number)}.{original.format}", original.file


async def pack_chat(studio: Studio, chat_id: int, hand_over: HandOver) -> None:
    """Its words and original pictures, in files that need no Inkbot to read."""
    store = studio.store

    async def files() -> Files:
        async for name, text in _texts_of(store, chat_id):
            yield name, await heavy.set_aside(text.encode(errors="replace"))
        for picture_id in await store.pictures.ids_in(chat_id):
            for suffix in ("", "-uncut"):
                if original := await originals.copy_of(store, picture_id, is_uncut=bool(suffix)):
                    yield f"pictures/{picture_id}{suffix}.{original.format}", original.file
        for render in await store.ledger.lettered_in(chat_id):
            with suppress(Refused):
                if lettered := await studio.letterer.file_of(render.id, chat_id):
                    yield f"pictures/{render.clean_id}-lettered.{lettered.format}", lettered.file

    await _pack(files(), hand_over)


async def _for_the_book(studio: Studio, painted: PaintedSet, number: int) -> bytes | None:
    """As sharp as its share of the book allows."""
    for edge in books.PICTURE_EDGES:
        copy = await painted.copy_of(studio, number, "JPEG", edge)
        if not copy or len(copy) <= books.MOST_BYTES / len(painted.picture_ids):
            break
    return copy


async def _original_that_fits(studio: Studio, picture_id: int, chat_id: int) -> Reference | None:
    is_too_large = await studio.store.pictures.size_of(picture_id) >= ARCHIVE_BYTES
    if is_too_large and (smaller := await studio.small_copies.of(picture_id)):
        return Reference(await heavy.set_aside(smaller), "jpeg")
    return await studio.letterer.file_of(picture_id, chat_id)


async def _texts_of(store: Store, chat_id: int) -> AsyncIterator[tuple[str, str]]:
    rules = store.group_rules.of(chat_id)
    settings = vars(store.chats[chat_id]) | {
        "limit_for_each_member": rules.limits.get(EVERYONE),
        "limits_of_members": {each: limit for each, limit in rules.limits.items() if each != EVERYONE},
        "shut_out": sorted(rules.shut_out),
        "templates": [vars(each) for each in await store.templates.of_chat(chat_id)],
        "seals": await store.seals.of_chat(chat_id),
        "characters": [vars(each) for each in await store.characters.of_chat(*store.chats.ids_of(chat_id))],
    }
    yield "chat.json", json.dumps(settings, ensure_ascii=False, indent=2)
    after, number = 0, 1
    while drafts := await store.drafts.page(chat_id, after, TEXTS_PER_FILE):
        renders = await store.ledger.of_drafts([draft.id for draft in drafts])
        yield f"drafts-{number:04}.txt", "\n\n".join(_described(draft, renders) for draft in drafts)
        after, number = drafts[-1].id, number + 1
    after, number = 0, 1
    while parts := await store.turns.parts_without_a_draft(chat_id, after, TEXTS_PER_FILE):
        words = (text for part in parts for text in (part.text, part.content) if text)
        yield f"other-requests-{number:04}.txt", "\n\n".join(words)
        after, number = parts[-1].id, number + 1


def _described(draft: Draft, renders: Sequence[Render]) -> str:
    own, request = [render for render in renders if render.draft_id == draft.id], draft.request
    plan = asdict(draft.subject) if isinstance(draft.subject, Plan) else {}
    plan = {key: plan[key] for key in ("title", "pages", "text", "manuscript") if plan.get(key)}
    fields = [
        ("Person", draft.person_id),
        ("Topic", draft.topic_id),
        ("Refines draft", draft.parent_id),
        ("Request", request.text),
        ("Wishes", "; ".join(request.wishes)),
        ("Characters", ", ".join(request.characters)),
        ("Follows", request.exchange),
        ("Intent", draft.intent),
        ("Remark", draft.say),
        ("Prompt", draft.prompt),
        ("Translation", draft.translation),
        ("Plan", plan and json.dumps(plan, ensure_ascii=False, indent=2)),
        ("Page", request.page_id),
        ("Matches", request.anchor_id and f"pictures/{request.anchor_id}"),
        ("Lettering", request.lettering and json.dumps(vars(request.lettering), ensure_ascii=False)),
        ("Look", request.look_id and f"pictures/{request.look_id}"),
        ("Style", request.style),
        ("Model", "" if request.model == DEFAULT_MODEL else request.model),
        ("Ratio", request.ratio),
        *(("Works from", f"pictures/{picture_id}") for picture_id in draft.references),
        *(
            ("Sketch" if isinstance(render.kind, Sketches) else "Render", f"pictures/{each} ({render.state})")
            for render in own
            for each in ([render.clean_id] if isinstance(render.kind, Lettered) else render.picture_ids)
        ),
        *(("The check found", "; ".join(render.delivery.missed or ())) for render in own),
        *(("Revised prompt", render.outcome.revised_prompt) for render in own),
    ]
    heading = f"== Draft {draft.id}, {time_of(draft.id):%Y-%m-%d %H:%M} UTC =="
    return "\n".join([heading, *(f"{label}: {value}" for label, value in fields if value)])


async def _pack(files: Files, hand_over: HandOver) -> None:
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
