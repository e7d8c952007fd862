"""Erasing, and the room that a SQLite file takes."""

import random
import shutil
import sqlite3
from contextlib import aclosing, closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from storage import copying, space
from storage.database import Database, StoreError
from storage.lease import lease
from storage.pictures import Picture, add_picture
from storage.store import Store

MEGABYTE = 2**20
FILE, LOG = Path("inkbot.db"), Path("inkbot.db-wal")
SECRET = b"marmalade"


@pytest.fixture(params=["new", "of release 1"])
async def store(request, sqlite_url, old_store):
    """Chat 1 has three pictures of 3 MB, and chat 2 a later one."""
    if request.param != "new":
        await old_store("schema-0001.db", sqlite_url)
    async with aclosing(Database(sqlite_url)) as database:
        await (store := Store(database)).open()
        store.can_shrink = request.param == "new"
        for number in range(3):
            await database.write(
                lambda db, n=number: add_picture(
                    db, Picture(n + 1, 1, SECRET * (3 * MEGABYTE // 9), "marmalade" * 5000)
                )
            )
        await database.write(lambda db: add_picture(db, Picture(4, 2, random.Random(0).randbytes(MEGABYTE))))
        await store.erasures.give_space_back()
        yield store


@pytest.fixture
def disk(monkeypatch):
    usage = SimpleNamespace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: usage)
    return usage


async def test_an_erased_chat_is_empty_at_once_and_its_bytes_go_even_after_a_restart(store, sqlite_url):
    await store.chats.erase(1, 10)
    assert (await store.pictures.get(1), await store.pictures.ids_in(1)) == (None, [])
    assert not await store.pictures.are_kept([2])

    async with aclosing(Database(sqlite_url)) as database:
        await Store(database).erasures.finish()
    assert SECRET not in FILE.read_bytes() + LOG.read_bytes()
    assert (FILE.stat().st_size < 2 * MEGABYTE) == store.can_shrink
    assert (await store.pictures.get(4)).data == random.Random(0).randbytes(MEGABYTE)


async def test_on_a_nearly_full_disk_no_step_needs_more_than_is_left(store, disk, monkeypatch):
    disk.free, sizes, empty_the_log = 400_000, [], space._empty_the_log
    monkeypatch.setattr(space, "_empty_the_log", lambda db: sizes.append(LOG.stat().st_size) or empty_the_log(db))
    await store.chats.erase(1, 10)
    await store.erasures.finish()
    assert 0 < max(sizes) < disk.free
    assert SECRET not in FILE.read_bytes()


async def test_free_pages_count_as_room_but_the_log_needs_the_disk_itself(store, disk):
    disk.free = 6 * MEGABYTE
    assert not await store.pictures.has_room()
    await store.chats.erase(1, 10)
    await store.erasures.finish()
    assert await store.pictures.has_room() == (not store.can_shrink)  # this disk does not grow
    disk.free = MEGABYTE
    assert not await store.pictures.has_room()


async def test_compact_shrinks_the_file_keeps_the_rest_and_lets_it_shrink_from_then_on(store):
    await store.chats.erase(1, 10)
    await store.erasures.finish()
    FILE.chmod(0o640)
    await copying.compact(store.database)

    assert (FILE.stat().st_size < 2 * MEGABYTE, FILE.stat().st_mode & 0o777) == (True, 0o600)
    await store.open()
    assert await store.pictures.ids_in(2) == [4]
    await store.chats.erase(2, 10)
    await store.erasures.finish()
    assert FILE.stat().st_size < MEGABYTE


async def test_compact_is_refused_while_the_file_is_in_use(store):
    async with lease(store.database):
        with pytest.raises(StoreError, match="already running"):
            await copying.compact(store.database)
    with closing(sqlite3.connect(FILE)) as reader:
        reader.execute("SELECT count(*) FROM pictures").fetchall()
        with pytest.raises(StoreError, match="the file to itself"):
            await copying.compact(store.database)
    assert await store.pictures.ids_in(1) == [1, 2, 3]


async def test_a_picture_that_goes_between_two_steps_leaves_the_next_to_be_wiped_whole(store):
    wipe = partial(space.wipe_pictures, table="pictures", chat_id=1, up_to=10, wiped={})
    await store.database.on_the_file(wipe)
    await store.database.write(lambda db: db.exec_driver_sql("DELETE FROM pictures WHERE id = 2"))
    while await store.database.on_the_file(wipe):
        pass
    await store.erasures.give_space_back()
    assert SECRET not in FILE.read_bytes()


async def test_a_reader_that_stays_delays_only_the_last_step(store, clock):
    await store.chats.erase(1, 10)
    with closing(sqlite3.connect(FILE)) as reader, closing(sqlite3.connect(FILE)) as other:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM pictures").fetchall()
        await store.erasures.finish()
        assert other.execute("SELECT count(*) FROM pictures WHERE chat_id = 1").fetchall() == [(0,)]
    await store.erasures.finish()
    assert SECRET not in FILE.read_bytes() + LOG.read_bytes()
