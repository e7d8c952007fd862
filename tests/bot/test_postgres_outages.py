"""A PostgreSQL server that restarts, is cut off, or stands behind a pooler."""

import asyncio
from contextlib import suppress

import psycopg
import pytest

from sandbox import postgres_server
from sandbox.postgres_server import Server, Wire, pgbouncer
from sandbox.waiting import until
from storage.database import StoreError

needs_pgbouncer = pytest.mark.skipif(not postgres_server.PGBOUNCER, reason="PgBouncer is not installed")


@pytest.fixture
def database_url(postgres_url):
    return postgres_url


@pytest.fixture
async def server():
    async with Server().running() as server:
        yield server


@pytest.fixture
async def wire(idle_bot, postgres_url):
    """The bot is started behind it."""
    wire = Wire()
    async with wire.to(postgres_url) as url:
        await idle_bot.start(DATABASE_URL=url, SHUTDOWN_GRACE="60")
        yield wire
        await idle_bot.stop()


@pytest.mark.slow
async def test_a_restart_keeps_the_bot_its_standby_and_the_picture_that_came_meanwhile(
    postgres_url, server, process, approved, ann, telegram, models
):
    async with process(DATABASE_URL=server.url) as bot:
        await bot.listening(telegram)
        async with process(DATABASE_URL=server.url) as standby:
            await until(lambda: "standing by" in standby.log)
            release = models.images.hold()
            await approved()
            await models.images.called()
            await server.stop("immediate")
            await until(lambda: "unavailable" in bot.log and "unavailable" in standby.log)
            release.set()
            ann.say("/new a carp")
            await server.start()

            await ann.chat.next_saying("a carp")
            await until(lambda: ann.chat.pictures)
            assert (bot.exit_code, standby.exit_code) == (None, None)
            assert len(telegram.calls_of("getMe")) == len(models.images.calls) == len(ann.chat.pictures) == 1
            await bot.kill()
            await ann.chat.answer_to(ann.say("/help"))
            assert "Traceback" not in bot.log + standby.log


@pytest.mark.parametrize("other_stays", [True, False])
async def test_a_bot_that_was_replaced_stores_its_picture_and_exits(
    wire, idle_bot, process, postgres_url, approved, ann, telegram, models, caplog, other_stays
):
    release = models.images.hold()
    await approved()
    await models.images.called()
    await wire.cut()
    await until(lambda: any(each.name == "storage.advisory_lock" for each in caplog.records), "it to stop polling")
    async with process(DATABASE_URL=postgres_url) as other:
        await ann.chat.next_with("Retry")  # it cannot know that the picture is still coming
        if not other_stays:
            await other.stop()
        wire.is_down = False
        release.set()
        await until(idle_bot.task.done)
        with pytest.raises(StoreError, match="another Inkbot took the lock"):
            await idle_bot.stop()
        if not other_stays:
            await idle_bot.start()
        await ann.chat.next_picture()
    assert len(models.images.calls) == len(ann.chat.pictures) == 1
    assert not [call for call in telegram.refused if "terminated by other" in str(call.refusal)]


@pytest.mark.parametrize(
    "statement", [b"INTO inbox", b"INTO turns", b"INTO drafts", b"INTO purchases", b"INTO pictures"]
)
async def test_a_commit_whose_confirmation_is_lost_is_neither_dropped_nor_repeated(
    wire, approved, ann, models, statement
):
    wire.cuts_after = statement
    await approved()
    assert (await ann.chat.next_picture()).text == "19 pictures left today"
    assert wire.cuts_after is None
    assert len(models.chat.calls) == len(models.images.calls) == 1


@needs_pgbouncer
async def test_a_pooler_in_transaction_mode_is_refused_by_the_bot_and_the_doctor(postgres_url, process, telegram):
    async with pgbouncer(postgres_url, "transaction") as url:
        for arguments in ((), ("doctor",)):
            async with process(*arguments, DATABASE_URL=url) as bot:
                assert await bot.exited() == 1
            assert "DATABASE_URL: it leads to a pooler" in bot.log
    assert not telegram.calls_of("getUpdates")


@needs_pgbouncer
async def test_behind_a_pooler_in_session_mode_a_standby_waits_and_takes_over(
    postgres_url, process, approved, ann, telegram
):
    async with pgbouncer(postgres_url, "session") as url, process(DATABASE_URL=url) as bot:
        await bot.listening(telegram)
        async with process(DATABASE_URL=url) as standby:
            await until(lambda: "standing by" in standby.log)
            await approved()
            await ann.chat.next_picture()
            assert len(telegram.calls_of("getMe")) == 1
            await bot.kill()
            await ann.chat.answer_to(ann.say("/help"))


async def test_procrastinates_own_migrations_are_applied_once(idle_bot, postgres_url, tmp_path, monkeypatch):
    from procrastinate.schema import SchemaManager

    async def start_and_read(query):
        await idle_bot.start(PAINTERS="remote")
        async with await psycopg.AsyncConnection.connect(postgres_url, autocommit=True) as db:
            while not (rows := await (await db.execute(query)).fetchall()):
                await asyncio.sleep(0.05)
        await idle_bot.stop()
        return rows

    await start_and_read("SELECT 1 FROM pg_class WHERE relname = 'procrastinate_jobs'")
    with psycopg.connect(postgres_url, autocommit=True) as db:
        db.execute("COMMENT ON TABLE procrastinate_jobs IS NULL")  # as release 1 left it
    (tmp_path / "03.01.00_01_pre_old.sql").write_text("applied long ago")
    (tmp_path / "03.11.00_01_pre_new.sql").write_text("ALTER TABLE procrastinate_jobs ADD mood text DEFAULT '100%';")
    monkeypatch.setattr(SchemaManager, "get_migrations_path", lambda: str(tmp_path))
    for _start in range(2):
        assert await start_and_read("SELECT 1 FROM information_schema.columns WHERE column_name = 'mood'")


async def test_a_stop_that_the_queue_swallows_still_stops_the_bot(idle_bot, monkeypatch):
    from storage.remote_queue import RemoteQueue

    is_opening, opened = asyncio.Event(), RemoteQueue.__aenter__

    async def open_heedlessly(queue):
        await opened(queue)
        with suppress(asyncio.CancelledError):
            is_opening.set()
            await asyncio.Event().wait()

    monkeypatch.setattr(RemoteQueue, "__aenter__", open_heedlessly)
    await idle_bot.start(PAINTERS="remote")
    await is_opening.wait()
    idle_bot.task.cancel()
    await until(idle_bot.task.done)
