"""Proxies, and polling through whatever happens between the bot and Telegram."""

import asyncio
from urllib.parse import urlsplit

import pytest

from bot.settings import SetupError
from sandbox.distance import Distance
from sandbox.proxies import Proxy
from sandbox.waiting import until


@pytest.fixture
def database_url(sqlite_url):
    return sqlite_url


@pytest.fixture
async def proxy():
    async with Proxy().running() as proxy:
        yield proxy


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks"])
async def test_telegram_and_the_models_each_go_through_their_own_proxy(
    idle_bot, approved, ann, telegram, models, proxy, scheme
):
    async with Proxy(login="me:p@ss").running() as locked:
        await idle_bot.start(
            TELEGRAM_PROXY=f"{scheme}://me:p%40ss@127.0.0.1:{locked.port}",
            MODEL_PROXY=f"{scheme}://127.0.0.1:{proxy.port}",
        )
        await approved()
        await ann.chat.next_picture()
        await idle_bot.stop()
    assert locked.reached == {urlsplit(telegram.url).port}
    assert proxy.reached == {urlsplit(models.url).port}
    assert proxy.accepted == 2  # the chat model and the image model


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_polling_resumes_after_a_proxy_drops_it_without_a_word(idle_bot, ann, proxy, site, scheme):
    await idle_bot.start(TELEGRAM_PROXY=f"{scheme}://127.0.0.1:{proxy.port}", PORT=site.port)
    await site.health(200, "ok")
    proxy.is_silent = True
    proxy.drop_silently()
    ann.say("a crane")
    await site.health(503, "intake is stuck")

    proxy.is_silent = False
    assert await ann.chat.next_with("Approve", timeout=60)
    await site.health(200, "ok")


async def test_a_socks_proxy_that_accepts_and_says_nothing_is_tried_again(idle_bot, ann, proxy):
    proxy.is_silent = True
    starting = asyncio.create_task(idle_bot.start(TELEGRAM_PROXY=f"socks5://127.0.0.1:{proxy.port}"))
    await until(lambda: proxy.accepted)
    proxy.is_silent = False
    await starting
    assert await ann.chat.answer_to(ann.say("/help"))


async def test_a_telegram_proxy_that_is_down_is_named_and_waited_for(idle_bot, ann, telegram, spare_port, caplog):
    port = spare_port()
    starting = asyncio.create_task(idle_bot.start(TELEGRAM_PROXY=f"http://127.0.0.1:{port}"))
    await until(lambda: "TELEGRAM_PROXY" in caplog.text)
    assert not telegram.calls

    async with Proxy().running(port):
        await starting
        assert await ann.chat.answer_to(ann.say("/help"))
        await idle_bot.stop()


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_model_proxy_that_is_down_costs_nothing(idle_bot, ann, models, spare_port, scheme):
    await idle_bot.start(MODEL_PROXY=f"{scheme}://127.0.0.1:{spare_port()}")
    ann.say("/exact a crane")
    ann.press(await ann.chat.next_with("Approve"), "Approve")

    notice = await ann.chat.next_with("Retry")
    assert "could not be reached" in notice.text
    assert "cost nothing" in notice.text
    assert not models.images.calls


async def test_a_start_during_an_outage_waits_and_says_so_on_healthz(idle_bot, ann, telegram, site):
    ann.say("a crane")
    with telegram.faults.outage():
        starting = asyncio.create_task(idle_bot.start(PORT=site.port))
        await site.health(503, "intake is stuck")
    await starting
    assert await ann.chat.next_with("Approve")
    await site.health(200, "ok")


@pytest.mark.parametrize(("code", "parameters"), [(400, {}), (429, {"retry_after": 1}), (500, {}), (502, {})])
async def test_polling_outlives_a_refusal(idle_bot, ann, telegram, code, parameters):
    idle_bot.may_slip = True
    telegram.faults.refuse("getUpdates", code, **parameters)
    await idle_bot.start()
    assert await ann.chat.answer_to(ann.say("/help"))


async def test_a_rival_poller_is_named_and_outlived(bot, ann, telegram, caplog):
    bot.may_slip = True
    await telegram.updates.poll(0, 1, 0.1)
    await until(lambda: "running twice" in caplog.text)
    assert await ann.chat.answer_to(ann.say("/help"))


async def test_a_webhook_that_someone_sets_meanwhile_is_taken_away_again(bot, ann, telegram, spare_port):
    bot.may_slip = True
    await telegram.updates.set_webhook(f"http://127.0.0.1:{spare_port()}")
    assert await ann.chat.answer_to(ann.say("/help"))


async def test_a_token_revoked_while_running_ends_the_bot_by_name(bot, ann, telegram):
    telegram.faults.refuse("getUpdates", 401)
    ann.say("/help")
    await until(bot.task.done)
    with pytest.raises(SetupError, match="TELEGRAM_BOT_TOKEN"):
        await bot.stop()


async def test_update_ids_may_start_again_from_lower_down(bot, ann, telegram):
    await ann.chat.answer_to(ann.say("/help"))
    await until(lambda: not telegram.updates.unconfirmed)
    telegram.updates.next_id = 5
    for _ in range(2):
        await ann.chat.answer_to(ann.say("/usage"))
    await until(lambda: not telegram.updates.unconfirmed)
    assert len(ann.chat.bot_messages) == 3


async def test_connections_stay_warm_while_a_person_thinks_except_the_image_hosts(idle_bot, stage, approved, ann):
    telegram, chat, images = (Distance(round_trip=0, bytes_per_second=float("inf")) for _ in range(3))
    async with (
        telegram.to(stage.telegram.url) as bot_api,
        chat.to(stage.models.url) as writer,
        images.to(stage.models.url) as painter,
    ):
        await idle_bot.start(TELEGRAM_API_URL=bot_api, CHAT_BASE_URL=writer, IMAGE_BASE_URL=painter)
        for _ in range(2):
            await approved()
            await ann.chat.next_picture()
            await asyncio.sleep(30)
        connections = telegram.connections
        await ann.chat.answer_to(ann.say("/help"))
        await idle_bot.stop()
    assert (telegram.connections, chat.connections, images.connections) == (connections, 1, 2)
