from pathlib import Path

import pytest
from aiohttp import web

from bot.doctor.checks import doctor
from bot.doctor.image_checks import check_images
from bot.settings import Settings, SetupError
from sandbox.loopback import serving
from sandbox.models import Reply


@pytest.fixture
def faults(stage, capsys):
    """Runs the doctor on a set-up that it must fail, and gives the lines that say why."""

    async def run(**settings):
        with pytest.raises(SetupError):
            await doctor(Settings.load(**{name.lower(): each for name, each in (stage.environment | settings).items()}))
        assert not stage.models.images.calls
        return [line.removeprefix("✗ ") for line in capsys.readouterr().out.splitlines() if line.startswith("✗")]

    return run


async def test_a_sound_set_up_passes_with_no_picture_bought_and_nothing_changed(process, telegram, models):
    async with process("doctor") as checked:
        assert await checked.exited() == 0
    assert checked.log.count("✓") == 5
    assert not models.images.calls
    assert [call.method for call in telegram.calls] == ["getMe"]
    assert not list(Path().iterdir())


async def test_it_is_safe_beside_a_running_bot(bot, ann, capsys):
    await doctor(Settings.load(**{name.lower(): value for name, value in bot.settings.items()}))
    assert "up to date" in capsys.readouterr().out
    ann.say("a crane")
    assert await ann.chat.next_with("Approve")


@pytest.mark.parametrize(
    ("name", "value", "cure"),
    [
        ("TELEGRAM_BOT_TOKEN", "424242:hunter2", "@BotFather"),
        ("CHAT_API_KEY", "sk-hunter2", "Copy it again"),
        ("IMAGE_API_KEY", "sk-hunter2", "Copy it again"),
        ("CHAT_MODEL", "deepseek-chat", "Name one that it offers"),
        ("IMAGE_MODEL", "dall-e-3", "gpt-image-2.6-flare"),
        ("TELEGRAM_API_URL", "http://{closed}", "TELEGRAM_PROXY"),
        ("TELEGRAM_API_URL", "{telegram}/bot", "Check the address"),
        ("CHAT_BASE_URL", "http://{closed}/v1", "MODEL_PROXY"),
        ("CHAT_BASE_URL", "{models}/chat/completions", "/v1"),
        ("IMAGE_BASE_URL", "http://{closed}/v1", "MODEL_PROXY"),
        ("IMAGE_BASE_URL", "{models}/images/generations", "without that part"),
        ("DATABASE_URL", "sqlite:///nowhere/inkbot.db", "Make its folder"),
        ("DATABASE_URL", "sqlite:///notes.txt", "not a database"),
        ("DATABASE_URL", "postgres://me:hunter2@{closed}/ink", "postgres extra|refused"),
    ],
)
async def test_each_fault_names_its_setting_and_its_cure(faults, telegram, models, spare_port, name, value, cure):
    Path("notes.txt").write_text("Buy more ink. " * 100)
    value = value.format(closed=f"127.0.0.1:{spare_port()}", telegram=telegram.url, models=models.url)
    [fault] = await faults(**{name: value})
    assert fault.startswith(name)
    assert any(words in fault for words in cure.split("|"))
    assert "hunter2" not in fault


async def test_all_faults_are_found_in_one_run(faults, models):
    models.chat.script(Reply.error(402, "Insufficient Balance"))
    found = await faults(TELEGRAM_BOT_TOKEN="1:wrong", IMAGE_API_KEY="sk-wrong")
    assert [fault.partition(":")[0] for fault in found] == ["TELEGRAM_BOT_TOKEN", "CHAT_API_KEY", "IMAGE_API_KEY"]
    assert "Top it up" in found[1]


@pytest.mark.parametrize("page", ["<html>Sign in to this network</html>", '{"status": "ok"}'])
async def test_an_address_that_is_some_other_site_is_named(faults, page):
    async def answer(_request):
        return web.Response(text=page)

    names = ["TELEGRAM_API_URL", "CHAT_BASE_URL", "IMAGE_BASE_URL"]
    async with serving([web.route("*", "/{path:.*}", answer)]) as url:
        found = await faults(**dict.fromkeys(names, url))
    assert [fault.partition(":")[0] for fault in found] == names


@pytest.mark.parametrize(
    ("provider", "finding"),
    [
        ("openai", "It can retouch, takes up to 16 photos, and paints every shape"),
        ("openrouter", "but 4:5, 1.91:1, 2.35:1"),
        ("gemini", "about $0.0336, by the prices of 2026"),
        ("a1111", "It cannot retouch, takes one photo"),
        ("sdcpp", "Pictures are free"),
    ],
)
async def test_each_preset_passes_unpaid_and_says_what_it_can_do(process, stage, models, provider, finding):
    async with process("doctor", **stage.preset(provider)) as checked:
        assert await checked.exited() == 0, checked.log
    assert finding in checked.log
    assert not models.images.calls
    assert bool(models.images.probes) == (provider != "a1111")


@pytest.mark.parametrize("provider", ["openai", "openrouter", "gemini", "a1111"])
async def test_with_a_preset_the_fault_names_the_setting_that_was_set(faults, stage, provider, spare_port):
    preset, closed = stage.preset(provider), f"http://127.0.0.1:{spare_port()}"
    for name, value in {"API_KEY": "sk-wrong", "PROVIDER_URL": closed}.items():
        assert {fault.partition(":")[0] for fault in await faults(**preset | {name: value})} == {name}


async def test_a_model_or_a_field_that_openrouter_lacks_is_named(faults, stage):
    preset = stage.preset("openrouter")
    [fault] = await faults(**preset, IMAGE_MODEL="google/gemini-nano-banana-2.1", IMAGE_QUALITY="high")
    assert fault.startswith("IMAGE_EXTRA_BODY") and '{"quality": null}' in fault
    [fault] = await faults(**preset, IMAGE_MODEL="acme/brush")
    assert fault.startswith("IMAGE_MODEL")


async def test_a_host_without_edits_passes_once_it_is_said_to_have_none(faults, process, models):
    models.images.has_edits = False
    [fault] = await faults()
    assert fault.startswith("IMAGE_EDITS")
    async with process("doctor", IMAGE_EDITS="off") as checked:
        assert await checked.exited() == 0
    assert "cannot retouch, takes no photos" in checked.log


async def test_a_bot_with_remote_painters_need_not_reach_their_host(stage, spare_port):
    settings = {name.lower(): value for name, value in stage.environment.items()}
    settings |= {"image_api": "a1111", "image_base_url": f"http://127.0.0.1:{spare_port()}", "painters": "remote"}
    finding = await check_images(Settings.load(**settings, database_url="postgres://127.0.0.1/unused"))
    assert "cannot retouch" in finding and "its own settings" in finding


async def test_paint_buys_one_cheap_picture_and_charges_it(bot, process, admin, models):
    async with process("doctor", "--paint", DATABASE_URL=bot.settings["DATABASE_URL"]) as checked:
        assert await checked.exited() == 0
    [call] = models.images.calls
    assert call.body["quality"] == "low"
    assert [file.read_bytes() for file in Path().glob("*.png")] == [call.picture]
    assert "The cost was about $0.004" in checked.log
    assert "inkbot doctor: <$0.01" in (await admin.chat.answer_to(admin.say("/usage"))).text

    async with process("doctor", "--paint", DATABASE_URL=bot.settings["DATABASE_URL"], DAILY_BUDGET="0") as checked:
        assert await checked.exited() == 1
    assert "DAILY_BUDGET" in checked.log and len(models.images.calls) == 1


async def test_paint_buys_nothing_while_a_check_fails_and_says_when_it_may_be_billed(process, models):
    async with process("doctor", "--paint", CHAT_API_KEY="sk-wrong") as checked:
        assert await checked.exited() == 1
    assert not models.images.calls
    models.images.script(Reply.error(500))
    async with process("doctor", "--paint") as checked:
        assert await checked.exited() == 1
    assert "may have been billed" in checked.log
    assert len(models.images.calls) == 1


async def test_a_budget_or_a_price_that_cannot_be_meant_shows(faults, process):
    [fault] = await faults(DAILY_BUDGET="0.01")
    assert fault.startswith("DAILY_BUDGET")
    async with process("doctor", PRICES='{"gpt-image-2.6-flair": {"picture": 1}}') as checked:
        assert await checked.exited() == 0
    assert "The budget is $10.00 a day" in checked.log and "PRICES lists gpt-image-2.6-flair" in checked.log


async def test_a_vision_model_that_takes_no_pictures_is_named(faults, models):
    models.chat.script(*[Reply.error(400, "Images are not supported.", role="checker")] * 2)
    [fault] = await faults(VISION_MODEL="blind")
    assert fault.startswith("VISION_MODEL") and "Images are not supported." in fault
