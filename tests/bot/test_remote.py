"""PAINTERS=remote: the ledger's promise holds across processes."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager

import pytest

from bot.remote import work
from bot.settings import PainterSettings
from sandbox.process import BotProcess
from sandbox.waiting import until

pytest.importorskip("procrastinate")


@pytest.fixture
def database_url(postgres_url):
    return postgres_url


@pytest.fixture
def painter_settings(models, database_url):
    """Without a Telegram token or a chat key."""
    return {"DATABASE_URL": database_url, "IMAGE_BASE_URL": models.url, "IMAGE_API_KEY": models.images.key}


@pytest.fixture
def painter(painter_settings):
    """Makes a painter that is a task of the test's own loop."""

    @asynccontextmanager
    async def running(**settings):
        given = painter_settings | {"SHUTDOWN_GRACE": "0.1"} | settings
        loaded = PainterSettings.load(**{name.lower(): given[name] for name in given})
        task = asyncio.create_task(work(loaded, loaded.all_image_models))
        try:
            yield
            assert not task.done()
        finally:
            task.cancel()
            await asyncio.wait([task])

    return running


async def test_a_painter_may_start_before_the_bot(idle_bot, painter, approved, ann, models):
    async with painter(IMAGE_MODEL="gpt-image-2.6-sunburst"):
        await idle_bot.start(PAINTERS="remote")
        card = await approved()
        assert (await ann.chat.next_picture()).reply_to is card
    assert [call.body["model"] for call in models.images.calls] == ["gpt-image-2.6-sunburst"]


async def test_renders_wait_for_painters_who_then_share_them(idle_bot, painter, approved, ann, models):
    await idle_bot.start(PAINTERS="remote")
    await approved("a dragon")
    ann.say("/cancel")
    for request in ("a crane", "a carp", "a pine"):
        await approved(request)
    assert not models.images.calls

    holds = [models.images.hold() for _ in range(2)]
    async with painter(IMAGE_CONCURRENCY="1"), painter(IMAGE_CONCURRENCY="1"):
        await models.images.called(2)
        for hold in holds:
            hold.set()
        await until(lambda: len(ann.chat.pictures) == 3)
    assert len(models.images.calls) == 3
    assert models.images.most_at_once == 2
    assert not [call for call in models.images.calls if "dragon" in call.prompt]


async def test_a_painter_gets_the_picture_to_retouch_from_the_store(idle_bot, painter, approved, ann, models):
    await idle_bot.start(PAINTERS="remote")
    async with painter():
        await approved()
        await ann.tap(await ann.chat.next_picture(), "Retouch")
        ann.say("a red sun", reply_to=await ann.chat.next_question())
        ann.press(await ann.chat.next_with("Approve"), "Approve")
        await ann.chat.next_picture()
    first, second = models.images.calls
    assert [upload.data for upload in second.uploads] == [first.picture]


async def test_a_killed_bot_interrupts_no_render(idle_bot, process, painter, approved, ann, telegram, models):
    release = models.images.hold()
    async with painter():
        async with process(PAINTERS="remote", DATABASE_URL=idle_bot.settings["DATABASE_URL"]) as killed:
            await killed.listening(telegram)
            await approved()
            await models.images.called()
        await idle_bot.start(PAINTERS="remote")
        await ann.chat.answer_to(ann.say("/help"))
        release.set()
        await ann.chat.next_picture()
    assert len(models.images.calls) == 1
    assert "Retry" not in ann.chat.transcript


async def test_the_render_of_a_killed_painter_is_reported_and_repeated_only_by_a_person(
    idle_bot, painter, painter_settings, approved, ann, models, tmp_path
):
    await idle_bot.start(PAINTERS="remote", IMAGE_TIMEOUT="2")
    models.images.hold()
    async with BotProcess(tmp_path, painter_settings, "painter"):
        await approved()
        await models.images.called(timeout=60)
    async with painter():
        notice = await ann.chat.next_with("Retry")
        assert "may have been billed" in notice.text
        assert len(models.images.calls) == 1

        ann.press(notice, "Retry")
        await ann.chat.next_picture()
    assert len(models.images.calls) == 2


async def test_a_picture_that_comes_after_the_timeout_is_still_delivered(idle_bot, painter, approved, ann, models):
    await idle_bot.start(PAINTERS="remote", IMAGE_TIMEOUT="0.5")
    release = models.images.hold()
    async with painter():
        await approved()
        await ann.chat.next_saying("may have been billed")
        release.set()
        assert "19 pictures left" in (await ann.chat.next_picture()).text
    assert len(models.images.calls) == 1


async def test_a_stopped_painter_finishes_its_render(idle_bot, painter_settings, approved, ann, models, tmp_path):
    await idle_bot.start(PAINTERS="remote")
    release = models.images.hold()
    async with BotProcess(tmp_path, painter_settings, "painter") as painter:
        await approved()
        await models.images.called(timeout=60)
        painter.send_signal(signal.SIGTERM)
        await until(lambda: "Stopping" in painter.log)
        await approved("a carp")
        release.set()
        assert await painter.exited() == 0
    await ann.chat.next_picture()
    assert len(models.images.calls) == 1
    assert "Traceback" not in painter.log


async def test_a_painter_and_its_render_outlive_an_outage_of_the_database(
    idle_bot, painter, approved, ann, models, database_url, caplog, monkeypatch
):
    import psycopg

    monkeypatch.setattr("storage.remote_queue.CONNECT_SECONDS", 2)
    idle_bot.may_slip = True  # the queue's library logs the loss as an error
    await idle_bot.start(PAINTERS="remote")
    release = models.images.hold()
    async with painter():
        await approved()
        await models.images.called()
        await idle_bot.stop()
        name = database_url.rpartition("/")[2]
        with psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True) as server:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
            await until(lambda: "The painters' queue is unavailable" in caplog.text)
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        await idle_bot.start()
        await approved("a carp")
        await ann.chat.next_picture()
        release.set()
        await ann.chat.next_picture()
    assert len(models.images.calls) == 2


async def test_each_painter_takes_only_its_own_model_and_its_job_outlives_it(
    idle_bot, painter, approved, ann, models, comfyui, database_url, tmp_path
):
    await idle_bot.start(PAINTERS="remote", IMAGE_MODELS="local", LOCAL_PROVIDER="comfyui")
    at_home = comfyui.settings(tmp_path, "LOCAL_") | {"DATABASE_URL": database_url}
    comfyui.may_run.clear()
    ann.say("/model local")
    slow = await approved("a crane")
    ann.say("/model default")
    async with painter():
        quick = await approved("a carp")
        assert (await ann.chat.next_picture()).reply_to is quick
    await approved("a pine")
    async with BotProcess(tmp_path, at_home, "painter", "--model", "local"):
        await until(lambda: comfyui.jobs)
    comfyui.may_run.set()
    async with BotProcess(tmp_path, at_home, "painter", "--model", "local"):
        await until(lambda: len(ann.chat.pictures) == 2, timeout=60)
    assert ann.chat.pictures[-1].reply_to is slow
    assert len(comfyui.jobs) == len(models.images.calls) == 1


async def test_a_database_is_not_moved_from_under_a_painter(
    idle_bot, painter_settings, approved, models, process, database_url
):
    async def move():
        async with process("copy-db", "sqlite:///moved.db", DATABASE_URL=database_url) as moving:
            return await moving.exited(), "a painter is running" in moving.log

    painted = models.images.hold()
    async with process("painter", **painter_settings) as painter:
        await idle_bot.start(PAINTERS="remote")
        await approved()
        await models.images.called()
        await idle_bot.stop()
        assert await move() == (1, True)
        painter.send_signal(signal.SIGTERM)
        await until(lambda: "Stopping" in painter.log)
        assert await move() == (1, True), "it paints on for its grace"
        painted.set()
        await painter.exited()
    assert await move() == (0, False)


async def test_a_painter_of_release_2_also_stops_a_move(
    idle_bot, painter, approved, ann, process, database_url, monkeypatch
):
    monkeypatch.setattr("bot.remote.join_the_painters", lambda _database: None)
    async with painter():
        await idle_bot.start(PAINTERS="remote")
        await approved()
        await ann.chat.next_picture()
        await idle_bot.stop()
        async with process("copy-db", "sqlite:///moved.db", DATABASE_URL=database_url) as moving:
            assert await moving.exited() == 1 and "a painter was running" in moving.log
