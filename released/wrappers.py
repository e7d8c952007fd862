"""Released functions, methods and constants that Inkbot no longer uses, in terms of what it has now."""

import asyncio
import inspect
import io
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from types import MethodType
from typing import Any

import aiosqlite

from handlers.context.app import App
from handlers.context.job import Job
from handlers.context.visit import Visit
from handlers.conversation import turns
from handlers.conversation.meaning import Begins, Known, turn_for
from handlers.entry import strangers
from handlers.renders import reports
from prompts import replies, writer
from prompts.messages import Messages, Recap
from prompts.templates import split_values
from providers import documents, markup, pictures
from providers.faults import Cause, Fault
from providers.image_apis.base import Commission, Reference
from providers.image_replies import Link, Painting
from providers.images import ImageModel
from providers.speech import SpeechModel
from storage import sqlite
from storage.database import Connection, Result, reads, writes
from storage.gallery import Gallery
from storage.ledger import Ledger, once_for
from storage.pictures import Pictures
from storage.records import Json, Opening, Order, Original, Part, Purchase, Render, Seat, Turn
from storage.tables import renders
from storage.turns import Turns
from storage.usage import Quota, Usage, count, today

EXACT, PHOTOS, RETOUCHES, SERIES = "exact", "photos", "retouches", "series"
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
GULP_SECONDS = 0.25
DOWNLOAD_WAITS = (1, 2, 5)
PHOTO_BYTES, PHOTO_EDGES = 10 * 2**20, 10_000


def write_prompt(style: str, recap: Recap, request: str, *, series: str = "", photos: int = 0) -> Messages:
    requests = [recap.first_request, *recap.requests_since[0 if recap.intent else 1 :]]
    history = [writer.Entry(each) for each in requests if each]
    return writer.write(
        writer.Situation(
            history=history,
            intent=recap.intent,
            style=style,
            series=series,
            photos=photos,
            previous_prompt=recap.prompt,
            request=request,
        )
    )


async def report(app: App, render: Render) -> None:
    await reports.report(app, [render])


def knock(app: App, stranger: int, name: str) -> None:
    app.tasks.spawn(strangers.knock(app, stranger, name))


async def job_outcome(self: Job, work: Callable[[], Awaitable[Json]]) -> Json:
    outcome = self.turn.outcome or await work()
    await self.close(outcome)
    return outcome


async def hear(visit: Visit, part: Part, replies_to: Opening | None) -> None:
    turn, daily_limit = turns.new_turn(visit, replies_to or Opening(), part), turns.admit_request(visit)
    if heard := await turns_hear(visit.store.turns, turn, daily_limit, is_reply=replies_to is not None):
        turns.start(visit.app, heard)


@writes
async def turns_hear(self: Turns, db: Connection, turn: Turn, daily_limit: int, *, is_reply: bool) -> Turn | None:
    [part] = turn.parts
    standing, running = await _within(db, self.at_seat, turn.seat)
    known = Known(standing=standing, is_fresh=standing.is_fresh, running=running)
    asked = standing.asked if standing.is_fresh and turn.seat.is_private else None
    meaning = turn_for(part.attachment, turn.opening if is_reply else asked, known)
    if isinstance(meaning, Begins):
        return await _within(db, self.begin, replace(turn, opening=meaning.opening), daily_limit, turn.language)
    return await _within(db, self.join, meaning.turn_id, turn.seat, part, daily_limit)


@writes
async def ledger_approve(
    self: Ledger,
    db: Connection,
    key: int,
    seat: Seat,
    draft_id: int,
    *,
    follows: int,
    reply_to: int | None,
    quota: Quota,
) -> Render | None:
    purchase = Purchase(id=key, **vars(seat), draft_id=draft_id, once=once_for(draft_id, follows))
    bought = await _within(db, self.buy, purchase, [Order(draft_id, follows=follows)], reply_to=reply_to, quota=quota)
    return bought[0] if bought else None


@writes
async def ledger_store(
    self: Ledger, db: Connection, render_id: int, data: bytes, edit_state: str | None, revised: str | None, tokens: int
) -> None:
    await _within(db, self.keep, render_id, [Original(data, edit_state)], revised, tokens)


@writes
async def ledger_mark_told(
    self: Ledger, db: Connection, render: Render, state: str, file_id: str | None = None
) -> None:
    as_it_was = (renders.c.id == render.id) & (renders.c.state == render.state)
    await db.execute(renders.update().where(as_it_was).values(state=state, file_id=file_id, told=True))


@reads
async def pictures_gallery(self: Pictures, db: Connection, seat: Seat) -> Sequence[int]:
    return await _within(db, Gallery(self.database).ids, seat)


@writes
async def add_chat_tokens(self: Usage, db: Connection, seat: Seat, tokens: int) -> None:
    await count(db, today(), seat, chat_tokens=tokens)


async def paint(
    self: ImageModel, prompt: str, ratio: str, references: Sequence[bytes] = (), edit_state: str | None = None
) -> Painting:
    files = [Reference(io.BytesIO(data), pictures.identify(data).format, edit_state) for data in references]
    async with self.painting(Commission(prompt, ratio, files)) as result:
        if not isinstance(result, Link):
            return result.paintings[0]
    for wait in (*DOWNLOAD_WAITS, 0):
        try:
            async with self.fetching(result) as fetched:
                return fetched.paintings[0]
        except Fault as fault:
            if fault.cause != Cause.DOWNLOAD_FAILED:
                raise
        await asyncio.sleep(wait)
    raise Fault(self.service, Cause.DOWNLOAD_FAILED)


async def transcribe(self: SpeechModel, voice_note: bytes) -> str:
    words, _used = await self.hear(voice_note)
    return words


def clean(reply: str) -> str:
    return replies.without_control_tags(markup.answer_in(reply))


def clean_so_far(partial_reply: str) -> str:
    return replies.without_control_tags_so_far(markup.answer_so_far(partial_reply))


def values_in(text: str, template: str) -> dict[str, str]:
    return split_values(text, template)[1]


async def read_file(data: bytes) -> str:
    return await documents.read(data, ".txt")


def file_name(data: bytes, stem: str) -> str:
    return f"{stem}.{pictures.identify(data).format}"


def as_upload(data: bytes, stem: str) -> tuple[str, bytes, str]:
    return file_name(data, stem), data, f"image/{pictures.identify(data).format}"


async def as_reference(data: bytes) -> bytes:
    async with pictures.reference_in(io.BytesIO(data)) as reference:
        return reference


async def shrink(data: bytes) -> bytes:
    return await asyncio.to_thread(pictures.as_jpeg, io.BytesIO(data), pictures.SHRUNK_EDGE)


def sqlite_connect(file: Path | str, **_options: Any) -> aiosqlite.Connection:
    def open_file() -> sqlite3.Connection:
        connection = sqlite3.connect(file, timeout=sqlite.BUSY_SECONDS, check_same_thread=False)
        for pragma in sqlite.PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return aiosqlite.Connection(open_file, iter_chunk_size=64)


async def _within(db: Connection, method: Callable[..., Awaitable[Result]], *args: Any, **kwargs: Any) -> Result:
    """Runs a shelf's method as part of a transaction that is already open."""
    assert isinstance(method, MethodType)
    result: Result = await inspect.unwrap(method)(method.__self__, db, *args, **kwargs)
    return result
