"""After an erasure, none of the chat's words is left anywhere in a SQLite file."""

import asyncio
import itertools
import random
import re
import sqlite3
from contextlib import aclosing, closing
from pathlib import Path

import pytest

from storage import erasures, sweeping
from storage.database import Database
from storage.inbox import Entry
from storage.records import Draft, Opening, Part, Prompt, Request, Seat, Turn, TurnState
from storage.store import Store

AT_ONCE = 8


def chats_on_disk():
    return {int(chat) for path in Path().glob("inkbot.db*") for chat in re.findall(rb"quince(\d+)x", path.read_bytes())}


def ask(query):
    with closing(sqlite3.connect("inkbot.db")) as db, db:
        return db.execute(query).fetchall()


async def talk(store, chat_id, chance, turns):
    seat = vars(Seat(chat_id, 0, chat_id))
    for _turn in range(turns):
        key, words = store.inbox.next_id(), f"quince{chat_id}x " * chance.choice([1, 3, 10, 30, 90, 500])
        await store.inbox.add([Entry(key, chat_id, {"update_id": key, "text": words})])
        turn = Turn(id=key, **seat, opening=Opening(), name="", language="en", parts=(Part(key, words),))
        await store.turns.begin(turn, None)
        await store.inbox.finish(key)
        lineage = {"turn_id": key, "parent_id": None, "root_id": key, "depth": 1}
        draft = Draft(id=key, **seat, **lineage, request=Request(words), subject=Prompt(), prompt="ink", language="en")
        await store.turns.close(turn, draft)
        await store.drafts.set_intent(key, words[:300])
        await store.turns.end(turn, TurnState.DONE)


@pytest.fixture
async def store(sqlite_url):
    async with aclosing(Database(sqlite_url)) as database:
        yield Store(database)


@pytest.mark.slow
@pytest.mark.parametrize("earlier", [None, "schema-0001-every-kind.db", "schema-0007-every-kind.db"])
async def test_200_erasures_among_chats_that_write_at_once_leave_no_word(
    store, sqlite_url, old_store, monkeypatch, earlier
):
    monkeypatch.setattr(erasures, "PAUSE_SECONDS", 0)
    if earlier:
        await old_store(earlier, sqlite_url)
    await store.open()
    ask("CREATE INDEX of_words ON parts (text)")  # as any index that the schema may gain
    chance, numbers, erased = random.Random(3), itertools.count(1000), set()
    writing = [next(numbers) for _each in range(AT_ONCE)]
    while len(erased) < 200:
        await asyncio.gather(*(talk(store, chat_id, chance, 1) for chat_id in writing))
        leaving, writing = writing[:4], [*writing[4:], *(next(numbers) for _each in range(4))]
        for chat_id in leaving:
            await store.chats.erase(chat_id, store.inbox.next_id())
        await asyncio.gather(store.erasures.finish(), *(talk(store, chat_id, chance, 1) for chat_id in writing))
        erased.update(leaving)
        assert chats_on_disk() == set(writing)
    assert ask("PRAGMA integrity_check") == [("ok",)]


async def test_a_sweep_in_many_steps_beside_writers_harms_nothing_and_goes_on_after_a_kill(
    store, sqlite_url, monkeypatch
):
    await store.open()
    chance = random.Random(0)
    await asyncio.gather(*(talk(store, chat_id, chance, 8) for chat_id in range(1, 25)))
    kept = ask("SELECT * FROM drafts WHERE chat_id = 24")
    for chat_id in range(1, 17):
        await store.chats.erase(chat_id, store.inbox.next_id())
    with monkeypatch.context() as patch:
        patch.setattr(sweeping.Sweep, "end", lambda *_arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await store.erasures.finish()

    monkeypatch.setattr(sweeping, "PAGES_AT_ONCE", 3)
    await asyncio.gather(Store(store.database).erasures.finish(), talk(store, 17, chance, 20))
    await talk(store, 17, chance, 20)
    assert chats_on_disk() == set(range(17, 25))
    assert (ask("PRAGMA integrity_check"), ask("SELECT * FROM erasures")) == ([("ok",)], [])
    assert ask("SELECT * FROM drafts WHERE chat_id = 24") == kept


@pytest.mark.parametrize("seed", range(5))
def test_pages_that_are_rewritten_or_renumbered_during_a_sweep_are_swept_too(monkeypatch, seed):
    def rewrite(count):
        for _each in range(count):
            db.execute("REPLACE INTO notes VALUES (?, ?)", (chance.randrange(600), "kept " * chance.randint(1, 150)))

    monkeypatch.setattr(sweeping, "PAGES_AT_ONCE", 5)
    chance = random.Random(seed)
    with closing(sqlite3.connect("inkbot.db", isolation_level=None)) as db, Path("inkbot.db").open("r+b") as file:
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA synchronous=OFF")
        db.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, text)")
        for key in chance.sample(range(600), 600):
            db.execute("INSERT INTO notes VALUES (?, ?)", (key, chance.choice(["kept ", "kept ", "quince1x "]) * 30))
        db.execute("DELETE FROM notes WHERE text LIKE 'quince%'")
        with closing(sweeping.Sweep(Path("inkbot.db"), file.fileno())) as sweep:
            assert sweep.begin()
            rewrite(20)
            while sweep.go_on():
                rewrite(10)
            assert sweep.end()
        rewrite(50)
        assert not chats_on_disk() and db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("earlier", ["schema-0001.db", "schema-0007.db"])
async def test_an_upgrade_clears_what_an_earlier_release_left(store, sqlite_url, old_store, earlier):
    await old_store(earlier, sqlite_url)
    with closing(sqlite3.connect("inkbot.db")) as db:
        db.executescript(
            f"""PRAGMA secure_delete=OFF;
            INSERT INTO facts VALUES ('left', '{"quince1x " * 9000}'); DELETE FROM facts WHERE name = 'left'"""
        )
    assert chats_on_disk() == {1}
    await store.open()
    await store.erasures.finish()
    assert not chats_on_disk()
