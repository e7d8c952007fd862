"""Whatever happens to the database, nothing that was said or paid for is lost."""

import asyncio
import resource
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest

from bot import intake
from sandbox.waiting import until

WAITING = "The database is unavailable"
OWN_SESSIONS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"


@asynccontextmanager
async def locked():
    with closing(sqlite3.connect("inkbot.db", check_same_thread=False)) as someone_else:
        await asyncio.to_thread(someone_else.execute, "BEGIN IMMEDIATE")
        yield


def end_sessions(url, condition="true"):
    import psycopg

    with psycopg.connect(url, autocommit=True) as db:
        return db.execute(f"SELECT pg_terminate_backend(pid, 5000) {OWN_SESSIONS} AND {condition}").fetchall()


@pytest.fixture
def database_url(sqlite_url):
    return sqlite_url


async def test_people_are_told_of_a_long_lock_and_answered_after_it(bot, ann, telegram, monkeypatch):
    monkeypatch.setattr(intake, "PATIENCE_SECONDS", 0.5)
    async with locked():
        apology = await ann.chat.answer_to(ann.say("a crane"))
        assert not apology.buttons
        assert telegram.updates.unconfirmed == 1
    assert "a crane" in (await ann.chat.next_with("Approve")).text


async def test_a_paid_picture_waits_out_a_lock(bot, approved, ann, models, caplog):
    release = models.images.hold()
    await approved()
    await models.images.called()
    async with locked():
        release.set()
        await until(lambda: WAITING in caplog.text)
    await ann.chat.next_picture()
    assert len(models.images.calls) == 1


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process")
async def test_a_paid_picture_and_a_request_wait_out_a_full_disk(process, approved, ann, telegram, models, site):
    release = models.images.hold()
    async with process(PORT=site.port) as bot:
        await bot.listening(telegram)
        await approved()
        await models.images.called()
        _room, most = resource.prlimit(bot.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (1, most))
        release.set()
        await site.health(503, "the store is down")
        ann.say("/new a carp")
        resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (most, most))

        await ann.chat.next_picture()
        await ann.chat.next_saying("a carp")
        await site.health(200, "ok")
    assert len(models.images.calls) == 1
    assert "Traceback" not in bot.log


async def test_broken_postgresql_connections_are_replaced(idle_bot, postgres_url, approved, ann, models):
    await idle_bot.start(DATABASE_URL=postgres_url)
    release = models.images.hold()
    await approved()
    await models.images.called()
    assert end_sessions(postgres_url, "pid NOT IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory')")
    release.set()
    ann.say("/new a carp")

    await ann.chat.next_picture()
    await ann.chat.next_saying("a carp")
    assert len(models.images.calls) == 1
    await idle_bot.stop()


async def test_a_bot_whose_sessions_are_all_ended_takes_its_lock_again(idle_bot, postgres_url, approved, ann, models):
    await idle_bot.start(DATABASE_URL=postgres_url)
    release = models.images.hold()
    await approved()
    await models.images.called()
    end_sessions(postgres_url)
    release.set()
    ann.say("/new a carp")

    await ann.chat.next_saying("a carp")
    await until(lambda: ann.chat.pictures)
    assert len(models.images.calls) == 1
    await idle_bot.stop()


@pytest.mark.parametrize("database", ["sqlite_url", "postgres_url"])
async def test_many_chats_write_at_once(idle_bot, telegram, models, caplog, request, database):
    async def paint(person):
        person.say(f"crane number {person.id}")
        person.press(await person.chat.next_with("Approve", timeout=60), "Approve")
        await person.chat.next_picture(timeout=60)

    await idle_bot.start(DATABASE_URL=request.getfixturevalue(database), ALLOWED_USERS="*")
    await asyncio.gather(*(paint(telegram.person(1000 + number, "Someone")) for number in range(30)))
    await idle_bot.stop()
    assert len({call.prompt for call in models.images.calls}) == len(models.images.calls) == 30
    assert WAITING not in caplog.text
