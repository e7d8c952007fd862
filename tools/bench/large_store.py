"""Whether a turn, /history and a search slow down as the store fills."""

import asyncio
import random
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, aclosing, asynccontextmanager, contextmanager
from pathlib import Path
from statistics import median

from sandbox import postgres
from sandbox.stage import Stage
from sandbox.telegram.people import Person
from storage import tables
from storage.database import Database
from storage.records import Card, Draft, Json, Opening, Prompt, Request, Seat, TurnState
from storage.renders import Delivery, Order, Progress, Purchase, Render, RenderState
from storage.seats import change_seat
from storage.store import Store
from tools.bench.rig import Figure, ready_at, running

PEOPLE, HISTORY_LENGTH, SEARCHES = 20, 5, 15
RARE_PICTURE, RARE_WORD, ABSENT_WORD = 500, "egret", "白鹭"
VOCABULARY = [f"word{number}" for number in range(3000)]


async def large_store(stage: Stage) -> list[Figure]:
    """Two bots take turns, so that a machine whose speed drifts treats both alike."""
    async with Stage(tiny_pictures=True) as other, _bot_on(stage, 100) as few, _bot_on(other, 100_000) as many:
        pairs = [(await _time(one), await _time(two)) for one, two in zip(few * 3, many * 3, strict=True)]
    figures = []
    for index, name in enumerate(("A turn", "/history")):
        small, large = (median(pair[side][index] for pair in pairs) for side in (0, 1))
        figures += [
            Figure(f"{name} with 100 drafts stored, in ms", small * 1000),
            Figure(f"{name} with 100,000 drafts / with 100", large / small, 1.1),
        ]
    return figures


async def search(stage: Stage) -> list[Figure]:
    return await _search_in(stage, "SQLite", _sqlite_file(), _sqlite_file())


async def search_postgres(stage: Stage) -> list[Figure]:
    return await _search_in(stage, "PostgreSQL", postgres.scratch_database(), postgres.scratch_database())


async def _search_in(stage: Stage, kind: str, *databases: AbstractContextManager[str]) -> list[Figure]:
    """All of a store's pictures are in one chat. They are indexed as those of an earlier release are."""
    with databases[0] as small, databases[1] as large:
        await _fill(small, [1000], 1000)
        await _fill(large, [1000], 100_000)
        await _index(small)
        figures = [Figure(f"{kind}: seconds to index 100,000 pictures", await _index(large))]
        other = Stage(tiny_pictures=True)
        async with other, running(stage, DATABASE_URL=small), running(other, DATABASE_URL=large):
            people = [each.telegram.person(1000, "Ann") for each in (stage, other)]
            for files in (stage.telegram.files, other.telegram.files):
                files[str(RARE_PICTURE)] = files.keep("photo", b"", "photo.jpg", "image/jpeg")
            for word, name in ((RARE_WORD, "a rare word"), (ABSENT_WORD, "no match")):
                pairs = [[await _time_a_search(person, word) for person in people] for _ in range(SEARCHES)]
                few, many = (median(times) for times in zip(*pairs, strict=True))
                figures += [
                    Figure(f"{kind}: a search of 1,000 pictures, {name}, in ms", few * 1000),
                    Figure(f"{kind}: of 100,000 / of 1,000, {name}", many / few, 3),
                ]
    return figures


@contextmanager
def _sqlite_file() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield f"sqlite:///{Path(folder) / 'large.db'}"


@asynccontextmanager
async def _bot_on(stage: Stage, drafts: int) -> AsyncIterator[list[Person]]:
    people = [stage.telegram.person(1000 + n, f"Person {n}") for n in range(PEOPLE)]
    with _sqlite_file() as url:
        await _fill(url, [person.id for person in people], drafts)
        async with running(stage, DATABASE_URL=url):
            yield people


async def _time(person: Person) -> tuple[float, float]:
    """Seconds for a turn, and for /history."""
    asked = person.say("add a moon").now.at
    turn = ready_at(await person.chat.next_with("Approve")) - asked
    await asyncio.sleep(0.15)  # for the intent
    command = person.say("/history")
    return turn, (await person.chat.answer_to(command)).now.at - command.now.at


async def _time_a_search(person: Person, word: str) -> float:
    await asyncio.sleep(0.6)  # with the other's pause, longer than the bot waits between messages to one chat
    command = person.say(f"/gallery {word}")
    answer = await person.chat.answer_to(command)
    assert bool(answer.file) == (word == RARE_WORD)
    return answer.now.at - command.now.at


async def _index(url: str) -> float:
    async with aclosing(Database(url)) as database:
        async with database.engine.begin() as db:
            await db.exec_driver_sql("INSERT INTO searchable (id, due) SELECT id, 1 FROM drafts")
        start = time.monotonic()
        await Store(database).gallery.index.catch_up()
        return time.monotonic() - start


async def _fill(url: str, people: list[int], drafts: int) -> None:
    """All the drafts are in the chats that are timed, each with its turn, part, card and render."""
    rows: dict[str, list[Json]] = {name: [] for name in ("turns", "parts", "drafts", "cards", "purchases", "renders")}
    latest, chance = {}, random.Random(0)
    for number in range(1, drafts + 1):
        idea, depth = divmod(number - 1, HISTORY_LENGTH)
        seat = Seat(people[idea % len(people)], 0, people[idea % len(people)])
        latest[seat] = number
        draft = Draft(
            id=number,
            **vars(seat),
            turn_id=number,
            parent_id=number - 1 if depth else None,
            root_id=number - depth,
            depth=depth + 1,
            request=Request("a heron", style="ink-wash", ratio="16:9"),
            subject=Prompt(),
            intent="a heron in the reeds",
            prompt="brush " * 75 + " ".join([*chance.sample(VOCABULARY, 5), RARE_WORD * (number == RARE_PICTURE)]),
            language="en",
        )
        render = Render(
            id=number,
            **vars(seat),
            purchase_id=number,
            day="2026-01-01",
            state=RenderState.DELIVERED,
            order=Order(number),
            progress=Progress(number, sent_at=1),
            delivery=Delivery(told=True, settled=True, file_id=str(number)),
        )
        turn = {"opening": Opening(), "name": "", "language": "en", "state": TurnState.DONE, "revision": 0}
        rows["turns"].append({"id": number, **vars(seat), **turn})
        rows["parts"].append({"id": number, "turn_id": number, "text": draft.request.text})
        rows["drafts"].append(draft.row)
        rows["cards"].append(vars(Card(seat.chat_id, 1000 + number, number)))
        rows["purchases"].append(vars(Purchase(id=number, **vars(seat), draft_id=number, once=str(number))))
        rows["renders"].append(render.row)
    async with aclosing(Database(url)) as database:
        await Store(database).open()
        async with database.engine.begin() as db:
            for name, of_table in rows.items():
                await db.execute(tables.metadata.tables[name].insert(), of_table)
            for seat, draft_id in latest.items():
                await change_seat(db, seat, draft_id=draft_id)
