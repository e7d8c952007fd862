from pathlib import Path

import pytest
from aiohttp import web

from bot.checks import doctor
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
    assert checked.log.count("✓") == 4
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
