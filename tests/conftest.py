"""Fixtures for whole conversations: the real bot, its real client libraries and a real database, on loopback."""

import asyncio
import logging
from contextlib import suppress

import pytest
from hypothesis import settings as hypothesis_settings

from bot.serving import serve
from bot.settings import Settings
from handlers.ui.pacer import Rates
from sandbox import postgres
from sandbox.stage import Stage
from sandbox.waiting import until

SPEED = 20  # of Telegram's rate limits, on both sides, so that conversations are quick
SLIPS = ("can't parse entities", "too long", "is empty", "BUTTON_", "Too Many Requests")

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


class Bot:
    """The bot as a task of the test's own loop. For signals and kills, use `stage.bot` instead."""

    def __init__(self, stage, settings):
        self.stage, self.settings, self.speed, self.task = stage, settings, SPEED, None

    async def start(self, **settings):
        """The settings hold for restarts too."""
        self.settings |= settings
        loaded = Settings.load(**{name.lower(): value for name, value in self.settings.items()})
        rates = Rates(**{name: seconds / self.speed for name, seconds in vars(Rates()).items()})
        before = self.stage.telegram.updates.listened_at
        self.task = asyncio.create_task(serve(loaded, rates))
        await until(lambda: self.stage.telegram.updates.listened_at > before or self.task.done(), "the bot to listen")
        if self.task.done():
            await self.stop()  # raises what it died of

    async def stop(self):
        task, self.task = self.task, None
        if task:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def restart(self, **settings):
        await self.stop()
        await asyncio.sleep(5 / self.speed)  # a real start takes long enough for a chat's rate limit to recover
        await self.start(**settings)


@pytest.fixture(autouse=True)
def nothing_from_the_developer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    # No test speaks TLS, and loading certificates is half of a bot's start.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture
def postgres_url():
    if not postgres.SERVER:
        pytest.skip("TEST_POSTGRES_URL is not set")
    with postgres.scratch_database() as url:
        yield url


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'inkbot.db'}"


@pytest.fixture(params=["sqlite", "postgres"] if postgres.SERVER else ["sqlite"])
def database_url(request):
    """Migrated and empty, or else wholly new if the test is marked so."""
    is_new = request.node.get_closest_marker("new_database")
    return request.getfixturevalue(f"{request.param}_url" if is_new else f"ready_{request.param}_url")


@pytest.fixture
async def stage(clock):
    async with Stage(speed=SPEED, tiny_pictures=True) as stage:
        yield stage


@pytest.fixture
def telegram(stage):
    return stage.telegram


@pytest.fixture
def models(stage):
    return stage.models


@pytest.fixture
def comfyui(stage):
    return stage.comfyui


@pytest.fixture
def admin(telegram):
    return telegram.person(100, "Ada")


@pytest.fixture
def ann(telegram):
    return telegram.person(101, "Ann")


@pytest.fixture
def ben(telegram):
    return telegram.person(102, "Ben")


@pytest.fixture
async def idle_bot(stage, admin, database_url, caplog):
    """Not started yet. Ann, Ben and group -1001 are allowed. After the test, it must have made no slip."""
    access = {"ADMIN_IDS": str(admin.id), "ALLOWED_USERS": "101,102", "ALLOWED_CHATS": "-1001"}
    bot = Bot(stage, stage.environment | access | {"DATABASE_URL": database_url, "SHUTDOWN_GRACE": "0.2"})
    bot.may_slip = False  # for tests that provoke one
    yield bot
    await bot.stop()
    said = "\n".join(message.text for chat in stage.telegram.chats.values() for message in chat.bot_messages)
    for secret in (stage.telegram.token, stage.models.chat.key, stage.models.images.key, "Traceback"):
        assert secret not in said
    if not bot.may_slip:
        assert not [call for call in stage.telegram.refused if any(slip in str(call.refusal) for slip in SLIPS)]
        assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.fixture
async def bot(idle_bot):
    await idle_bot.start()
    return idle_bot
