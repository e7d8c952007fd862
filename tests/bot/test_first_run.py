import asyncio
import os
import pty
import stat
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
from dotenv import dotenv_values

from bot import first_run
from bot.settings import Settings, SetupError
from sandbox.process import CHECKOUT
from sandbox.waiting import until

ENV = Path(".env")


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.shown, self.seen = descriptor, b"", 0

    def read(self):
        with suppress(OSError):
            self.shown += os.read(self.descriptor, 65536)
        return self.shown

    async def answer(self, name, text):
        await until(lambda: f"{name}: ".encode() in self.read()[self.seen :][-len(name) - 2 :], name, timeout=60)
        self.seen = len(self.shown)
        os.write(self.descriptor, f"{text}\n".encode())


@asynccontextmanager
async def inkbot_at_a_terminal():
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    environment = {"PYTHONPATH": str(CHECKOUT)}
    bot = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "bot", env=environment, start_new_session=True, **streams
    )
    try:
        yield Terminal(ours)
    finally:
        with suppress(ProcessLookupError):
            bot.kill()
        await bot.wait()
        os.close(ours)
        os.close(theirs)


@pytest.fixture
def addresses(stage):
    """A .env that holds the sandbox's addresses, and no token or key."""
    lines = [f"{name}={value}" for name, value in stage.environment.items() if name.endswith("_URL")]
    ENV.write_text("\n".join(["# 我的设置", *lines]), "utf-8")
    return ENV.read_text("utf-8")


@pytest.fixture
def answering(monkeypatch, addresses):
    """Holds the first run in this process. An exception among the answers is raised in its turn."""
    monkeypatch.setattr(os, "environ", dict(os.environ))

    async def run(*answers):
        left = list(answers)

        def getpass(_prompt):
            if isinstance(left[0], BaseException):
                raise left[0]
            return left.pop(0)

        monkeypatch.setattr(first_run, "getpass", getpass)
        monkeypatch.setattr("builtins.input", getpass)
        await asyncio.to_thread(first_run.ask_for_settings)
        assert not left

    return run


async def test_the_first_run_asks_checks_saves_and_starts(addresses, stage, telegram, models, admin):
    async with inkbot_at_a_terminal() as terminal:
        await terminal.answer("TELEGRAM_BOT_TOKEN", "my bot")
        await terminal.answer("TELEGRAM_BOT_TOKEN", "424242:revoked")
        await terminal.answer("TELEGRAM_BOT_TOKEN", f' "{telegram.token}" ')
        await terminal.answer("CHAT_API_KEY", "sk-wrong")
        await terminal.answer("CHAT_API_KEY", models.chat.key)
        await terminal.answer("IMAGE_API_KEY", models.images.key)
        await terminal.answer("[y/N]", "")
        await until(lambda: b"Serving as" in terminal.read())
        shown = terminal.shown.decode()
        admin.say(f"/start {shown.partition('?start=')[2].split()[0]}")
        await admin.chat.next_saying("You are now this bot's admin")

    assert shown.count("✗") == shown.count("✓") == 3
    assert not [secret for secret in (telegram.token, models.chat.key, models.images.key) if secret in shown]
    assert dotenv_values(ENV) == stage.environment
    assert ENV.read_text("utf-8").startswith(addresses)
    assert stat.S_IMODE(ENV.stat().st_mode) == 0o600
    assert not models.images.calls


async def test_only_what_is_missing_is_asked_and_a_local_server_needs_no_key(answering, addresses, telegram, models):
    ENV.write_text(f"\ufeffTELEGRAM_BOT_TOKEN=\n{addresses}\nCHAT_API_KEY={models.chat.key}\n", "utf-8")
    models.images.key = ""
    await answering(telegram.token, "", "n")
    assert Settings.load().telegram_bot_token == dotenv_values(ENV)["TELEGRAM_BOT_TOKEN"] == telegram.token


async def test_with_a_token_nothing_is_asked(answering, addresses):
    os.environ["TELEGRAM_BOT_TOKEN"] = "1:set"
    await answering()
    assert ENV.read_text("utf-8") == addresses


async def test_leaving_halfway_saves_nothing(answering, addresses, telegram):
    with pytest.raises(EOFError):
        await answering(telegram.token, EOFError())
    assert ENV.read_text("utf-8") == addresses


async def test_another_wrong_setting_is_named_before_any_question(answering):
    os.environ["PORT"] = "eighty"
    with pytest.raises(SetupError, match="PORT"):
        await answering()


async def test_an_env_that_cannot_be_written_is_named(answering, stage, telegram, models):
    os.environ.update(dotenv_values(ENV))
    ENV.unlink()
    ENV.symlink_to("nowhere/.env")
    with pytest.raises(SetupError, match=r"\.env cannot be written"):
        await answering(telegram.token, models.chat.key, models.images.key)


@pytest.mark.parametrize(("typed", "provider"), [("", "openai"), ("Gemini", "gemini"), ("３", "openrouter")])
async def test_a_host_and_one_key_lead_to_a_picture(answering, telegram, models, capsys, typed, provider):
    ENV.write_text(f"TELEGRAM_API_URL={telegram.url}\nPROVIDER_URL={models.root}\nPROVIDER=\nAPI_KEY=\n")
    await answering(telegram.token, "9", typed, "sk-wrong", models.use_one_key(), "y")

    assert [dotenv_values(ENV)[name] for name in ("PROVIDER", "API_KEY")] == [provider, models.chat.key]
    assert [file.read_bytes() for file in Path().glob("*.png")] == [call.picture for call in models.images.calls] != []
    shown = capsys.readouterr().out
    assert "✗ API_KEY: the chat host rejected it" in shown
    assert "The cost was" in shown


@pytest.mark.parametrize(
    ("typed", "asked", "saved"),
    [("deepseek", ["chat_api_key", "image_api_key"], {}), ("a1111", ["chat_api_key"], {"PROVIDER": "a1111"})],
)
async def test_two_hosts_are_each_asked_for_their_own_key(answering, telegram, monkeypatch, typed, asked, saved):
    ENV.write_text("")
    checked = []

    async def passes(check, settings):
        checked.append(check)
        return True

    monkeypatch.setattr(first_run.checks, "passes", passes)  # these are the real hosts' addresses
    await answering(telegram.token, typed, *(f"sk-{name}" for name in asked), "")
    assert checked == [question.check for question in first_run.QUESTIONS]
    assert dotenv_values(ENV).items() >= (saved | {name.upper(): f"sk-{name}" for name in asked}).items()
    assert Settings.load().chat_base_url == "https://api.deepseek.com"


async def test_another_programs_key_is_not_sent_to_the_chosen_host(answering, telegram, models):
    ENV.write_text(f"TELEGRAM_API_URL={telegram.url}\nPROVIDER_URL={models.root}\n")
    os.environ["API_KEY"] = "sk-for-something-else"
    with pytest.raises(SetupError, match="API_KEY"):
        await answering(telegram.token, "1")
    assert not models.chat.calls


async def test_comfyui_is_asked_for_its_address_and_a_workflow(
    answering, telegram, models, comfyui, tmp_path, monkeypatch
):
    monkeypatch.setattr(first_run, "DEEPSEEK", models.url)
    ENV.write_text(f"TELEGRAM_API_URL={telegram.url}\n")
    file = Path(comfyui.settings(tmp_path)["COMFYUI_WORKFLOW"]).rename("my flow #2.json")
    await answering(telegram.token, "ComfyUI", comfyui.url, "gone.json", "", f"'{file}' ", models.chat.key, "y")
    assert Settings.load().comfyui_workflow == tmp_path / file
    assert len(comfyui.jobs) == len(list(Path().glob("*.png"))) == 1
