import asyncio
from pathlib import Path

import pytest

from bot.serving import serve
from bot.settings import Settings
from storage.database import StoreError


@pytest.fixture
def database_url(sqlite_url):
    return sqlite_url


async def test_a_second_bot_on_one_sqlite_file_is_refused(bot, process, ann, telegram):
    async with process() as second:
        assert await second.exited() == 1
    assert "already running" in second.log
    assert "Traceback" not in second.log
    assert await ann.chat.answer_to(ann.say("/help"))
    assert len(telegram.calls_of("getMe")) == 1


async def test_another_name_for_the_same_file_is_refused_too(bot):
    Path("alias.db").symlink_to("inkbot.db")
    settings = {name.lower(): value for name, value in bot.settings.items()} | {"database_url": "sqlite:///alias.db"}
    with pytest.raises(StoreError, match="already running"):
        await serve(Settings.load(**settings))


@pytest.mark.parametrize("by_webhook", [False, True], ids=["polling", "webhook"])
async def test_on_postgresql_a_second_bot_stands_by_and_takes_over_after_a_kill(
    postgres_url, idle_bot, process, site, ann, telegram, by_webhook
):
    async with process(DATABASE_URL=postgres_url) as first:
        await first.listening(telegram)
        webhook = {"WEBHOOK_URL": site.url} if by_webhook else {}
        settings = {"DATABASE_URL": postgres_url, "PORT": site.port, "METRICS_TOKEN": "for-prometheus"}
        starting = asyncio.create_task(idle_bot.start(**settings, **webhook))
        await site.health(200, "standing by")
        ann.say("a crane")
        card = await ann.chat.next_with("Approve")
        assert len(telegram.calls_of("getMe")) == 1
        _status, metrics = await site.request("GET", "/metrics", headers={"Authorization": "Bearer for-prometheus"})
        assert "inkbot_active 0" in metrics

    ann.press(card, "Approve")
    assert (await ann.chat.next_picture()).reply_to is card
    await site.health(200, "ok")
    await starting
