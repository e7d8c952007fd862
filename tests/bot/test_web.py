"""The webhook, /healthz and /metrics."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot import sources
from bot.settings import SetupError
from sandbox.models import Reply
from sandbox.waiting import until

HEADER = "X-Telegram-Bot-Api-Secret-Token"


@pytest.fixture
def database_url(sqlite_url):
    return sqlite_url


@pytest.fixture
def webhook(site):
    return {"WEBHOOK_URL": f"{site.url}/hook", "PORT": site.port}


def message_from(person, text):
    message = {"message_id": 1, "date": 1, "chat": person.chat.as_json(), "from": person.user, "text": text}
    return {"update_id": 1, "message": message}


async def test_a_whole_conversation_goes_by_webhook(idle_bot, webhook, approved, ann, telegram):
    await idle_bot.start(**webhook)
    await approved()
    assert await ann.chat.next_picture()
    assert not telegram.calls_of("getUpdates")


@pytest.mark.parametrize("secret", ["", "chosen-secret"], ids=["made", "chosen"])
async def test_a_post_without_the_secret_is_refused(idle_bot, webhook, site, ann, ben, telegram, secret):
    await idle_bot.start(**webhook, WEBHOOK_SECRET=secret)
    for headers in ({}, {HEADER: ""}, {HEADER: "wrong"}, {HEADER: "墨"}):
        status, _text = await site.request("POST", "/hook", json=message_from(ben, "a crane"), headers=headers)
        assert status == 403
    await ann.chat.answer_to(ann.say("/help"))
    assert not ben.chat.bot_messages
    given = telegram.calls_of("setWebhook")[0].text("secret_token")
    assert given == secret if secret else len(given) >= 32


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 400), (b"\xff", 400), (b"[]", 200), (b'{"update_id": 1, "message": 7}', 200), (b'{"update_id": 1}', 200)],
)
async def test_an_odd_post_harms_nothing(idle_bot, webhook, site, ann, body, status):
    await idle_bot.start(**webhook, WEBHOOK_SECRET="secret")
    assert (await site.request("POST", "/hook", data=body, headers={HEADER: "secret"}))[0] == status
    assert await ann.chat.answer_to(ann.say("/help"))


async def test_an_update_posted_many_times_is_handled_once(idle_bot, webhook, site, ann, models):
    await idle_bot.start(**webhook, WEBHOOK_SECRET="secret")
    post = {"json": message_from(ann, "a crane"), "headers": {HEADER: "secret"}}
    answers = await asyncio.gather(*(site.request("POST", "/hook", **post) for _ in range(3)))
    await ann.chat.next_with("Approve")
    await idle_bot.restart()
    answers.append(await site.request("POST", "/hook", **post))
    await ann.chat.answer_to(ann.say("/help"))

    assert {status for status, _text in answers} == {200}
    assert len(models.chat.calls) == 1
    assert len(ann.chat.bot_messages) == 2


async def test_an_update_is_committed_before_it_is_answered(idle_bot, webhook, site, ann, telegram):
    await idle_bot.start(**webhook)
    with closing(sqlite3.connect("inkbot.db", check_same_thread=False)) as someone_else:
        await asyncio.to_thread(someone_else.execute, "BEGIN IMMEDIATE")
        ann.say("a crane")
        await site.health(503, "the store is down")
        assert 200 not in telegram.updates.webhook_answers
    await ann.chat.next_with("Approve")
    await site.health(200, "ok")


async def test_changing_between_webhook_and_polling_loses_nothing(idle_bot, webhook, ann):
    for mode in (webhook, {"WEBHOOK_URL": ""}, webhook):
        asked = ann.say("/help")
        await idle_bot.start(**mode)
        await ann.chat.answer_to(asked)
        await ann.chat.answer_to(ann.say("/usage"))
        await idle_bot.stop()
    assert len(ann.chat.bot_messages) == 6


async def test_a_webhook_that_was_taken_away_is_set_again(idle_bot, webhook, ann, telegram):
    await idle_bot.start(**webhook)
    await telegram.updates.set_webhook("")
    assert await ann.chat.answer_to(ann.say("/help"), timeout=2 * sources.WEBHOOK_CHECK_SECONDS)


async def test_healthz_fails_while_the_webhook_cannot_be_set(idle_bot, webhook, site, telegram, monkeypatch):
    monkeypatch.setattr(sources, "OVERDUE_SECONDS", 0.2)
    release = telegram.faults.hang("setWebhook")
    starting = asyncio.create_task(idle_bot.start(**webhook))
    await until(lambda: telegram.calls_of("setWebhook"))
    assert await site.health(503) == "intake is stuck\n"
    release.set()
    await starting
    await site.health(200, "ok")


async def test_a_webhook_that_telegram_refuses_is_named(idle_bot, webhook, telegram):
    telegram.faults.refuse("setWebhook", 400, "bad webhook: failed to resolve host")
    with pytest.raises(SetupError, match=r"WEBHOOK_URL.*failed to resolve host"):
        await idle_bot.start(**webhook)


async def test_a_port_that_is_taken_is_named(idle_bot, telegram):
    with pytest.raises(SetupError, match="PORT"):
        await idle_bot.start(PORT=telegram.url.rpartition(":")[2])


async def test_a_polling_bot_takes_no_posts(idle_bot, site, ann):
    await idle_bot.start(PORT=site.port, WEBHOOK_SECRET="secret")
    status, _text = await site.request("POST", "/", json=message_from(ann, "a crane"), headers={HEADER: "secret"})
    assert status == 404


@pytest.mark.parametrize("token", ["", "for-prometheus"])
async def test_metrics_answer_only_to_their_token(idle_bot, site, token):
    await idle_bot.start(PORT=site.port, METRICS_TOKEN=token)
    for offered in ("", "Bearer ", "Bearer None", "Bearer 墨", "Basic for-prometheus"):
        assert (await site.request("GET", "/metrics", headers={"Authorization": offered}))[0] == 401
    assert await site.health(200)


async def test_metrics_count_the_work_and_hold_no_ids_or_words(idle_bot, site, approved, ann, models):
    await idle_bot.start(PORT=site.port, METRICS_TOKEN="for-prometheus")
    models.images.script(Reply.error(400, "No herons, please.", code="moderation_blocked"))
    await approved("a heron")
    await ann.chat.next_with("Retry")

    status, text = await site.request("GET", "/metrics", headers={"Authorization": "Bearer for-prometheus"})
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}
    assert status == 200
    assert values["inkbot_updates_total"] == 2
    assert values["inkbot_active"] == values["inkbot_model_faults_total image_moderation"] == 1
    assert (
        values["inkbot_dollars_today gpt-image-2.6-flare image"]
        == 0
        < values["inkbot_dollars_today deepseek-flash chat"]
    )
    assert not [name for name in values if any(private in name for private in (str(ann.id), "Ann", "heron"))]
