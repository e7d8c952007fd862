"""Many purchases, refusals and kills on every image API, held against what the host would have billed."""

import asyncio
import random
import sqlite3
from base64 import b64encode
from contextlib import closing
from dataclasses import replace

import pytest

from providers.image_apis import APIS
from sandbox.models import Reply
from sandbox.models.painter import swatch
from sandbox.waiting import until

PICTURE, BUDGET, ROUNDS, AT_ONCE = b64encode(swatch(1)).decode(), 1, 10, 4
UNKNOWN = None  # in place of a bill, if the bot cannot have learned it


def openai_says(chance):
    text, shown, painted = chance.randint(10, 400), chance.choice([0, 3000]), chance.randint(1000, 2500)
    usage = {"input_tokens": text + shown, "input_tokens_details": {"image_tokens": shown}, "output_tokens": painted}
    bill = (5 * text + 8 * shown + 30 * painted) / 10**6
    return [
        *[(Reply(body={"data": [{"b64_json": PICTURE}], "usage": usage}), bill)] * 5,
        (Reply(body={"data": [{"b64_json": "bm8gcGljdHVyZQ=="}], "usage": usage}), bill),
        (Reply.error(500), UNKNOWN),
    ]


def openrouter_says(chance):
    bill, data = round(chance.uniform(0.02, 0.09), 4), [{"b64_json": PICTURE}]
    with_own_key = {"cost": 0, "cost_details": {"upstream_inference_cost": bill}}
    return [
        *[(Reply(body={"data": data, "usage": usage}), bill) for usage in ({"cost": bill}, with_own_key)] * 3,
        (Reply.error(502), 0),
        (Reply(body={"error": {"message": "It went away."}, "usage": {"prompt_tokens": 90}}), 0),
    ]


def gemini_says(chance):
    read, said, thought = chance.randint(10, 3000), chance.randint(1, 50), chance.choice([0, 4000])

    def reply(parts, finish, painted):
        details = [{"modality": "IMAGE", "tokenCount": painted}, {"modality": "TEXT", "tokenCount": said}]
        usage = {"promptTokenCount": read, "candidatesTokenCount": painted + said, "thoughtsTokenCount": thought}
        body = {
            "candidates": [{"content": {"parts": parts}, "finishReason": finish}],
            "usageMetadata": usage | {"candidatesTokensDetails": details},
        }
        return Reply(body=body), (1.5 * read + 30 * painted + 7.5 * (said + thought)) / 10**6

    picture = reply([{"inlineData": {"data": PICTURE}}], "STOP", 1120)
    return [*[picture] * 6, reply(None, "IMAGE_SAFETY", 0), reply([], "NO_IMAGE", 0), (Reply.error(500), UNKNOWN)]


def own_server_says(_chance):
    return [(Reply(), 0), (Reply.error(500), 0)]


SAYS = {"compatible": openai_says, "openai": openai_says, "openrouter": openrouter_says, "gemini": gemini_says}


@pytest.mark.slow
@pytest.mark.parametrize("api", [name for name, api in APIS.items() if not api.has_jobs])
async def test_each_render_is_charged_what_its_host_billed_and_the_budget_holds(stage, process, tmp_path, models, api):
    def ask(query, *values):
        with closing(sqlite3.connect(tmp_path / "inkbot.db")) as db:
            return db.execute(query, values).fetchall()

    def charges(*states):
        query = (
            "SELECT renders.id, dollars / 1e9, state FROM renders JOIN charges ON charges.id = CAST(renders.id AS TEXT)"
        )
        return {key: dollars for key, dollars, state in ask(query) if not states or state in states}

    async def buy(person):
        person.say("/exact a crane")
        await person.press(await person.chat.next_with("Approve"), "Approve")

    def script_the_next():
        common = [(Reply.error(400, code="moderation_blocked"), 0), (Reply(drop=True), UNKNOWN)]
        reply, bill = chance.choice(SAYS.get(api, own_server_says)(chance) + common)
        models.images.script(held := replace(reply, hold=asyncio.Event()))
        return held.hold, bill

    chance, expected, kills = random.Random(api), {}, 0
    models.images.dialect = "stable-diffusion.cpp" if api == "sdcpp" else "openai"
    settings = {"DAILY_BUDGET": str(BUDGET), "IMAGE_CONCURRENCY": "1", "VISION_MODEL": "", "ALLOWED_USERS": "*"}
    settings |= {} if api == "compatible" else stage.preset(api)
    release, bill = script_the_next()
    bot = await process(**settings).__aenter__()
    try:
        for first in range(1000, 1000 + ROUNDS * AT_ONCE, AT_ONCE):
            await asyncio.gather(*(buy(stage.telegram.person(first + each, "Ann")) for each in range(AT_ONCE)))
            while True:
                await until(lambda: len(models.images.calls) > len(expected) or not charges("approved", "sent"))
                if len(models.images.calls) == len(expected):
                    break
                [(render_id, reserved)] = charges("sent").items()
                assert sum(expected.values()) + reserved <= BUDGET + 1e-6
                is_killed = len(expected) % 7 == 2
                expected[render_id] = reserved if is_killed or bill is UNKNOWN else bill
                assert (reserved > 0.03) == APIS[api].is_billed
                answer, (release, bill) = release, script_the_next()
                if is_killed:
                    await bot.kill()
                    bot, kills = await process(**settings).__aenter__(), kills + 1
                answer.set()
                await until(lambda key=render_id: key not in charges("sent"))
    finally:
        await bot.kill()

    assert charges() == pytest.approx(dict.fromkeys(charges(), 0) | expected, abs=1e-8)
    assert kills >= 2
    assert (len(expected) < ROUNDS * AT_ONCE) == APIS[api].is_billed, "the budget ran out"
