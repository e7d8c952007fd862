import re
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from bot import cli, logs
from sandbox.process import CHECKOUT
from sandbox.waiting import until


@pytest.fixture
def inkbot(monkeypatch, stage):
    """Runs a command that is to end by itself in this process, and gives its exit code or last words."""
    monkeypatch.setattr(logs, "set_up", lambda *_: None)  # or it would take the log away from pytest

    def run(*arguments, **settings):
        monkeypatch.setattr(sys, "argv", ["inkbot", *arguments])
        for name, value in (stage.environment | settings).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code

    return run


def test_help_lists_the_commands_whatever_the_settings(inkbot, capsys):
    assert inkbot("--help", PORT="wrong") == 0
    assert {"doctor", "painter", "backup", "copy-db"} <= set(capsys.readouterr().out.split())


def test_version_is_the_packages(inkbot, capsys):
    assert inkbot("--version") == 0
    assert capsys.readouterr().out == f"inkbot {version('inkbot')}\n"


def test_an_unknown_command_does_not_run_the_bot(inkbot, telegram):
    assert inkbot("docter") == 2
    assert not telegram.calls


def test_a_painter_refuses_sqlite(inkbot):
    assert "DATABASE_URL" in inkbot("painter")


@pytest.mark.parametrize("arguments", [("backup", "copy.db"), ("copy-db", "sqlite:///copy.db")])
def test_copying_a_database_that_is_not_there_makes_no_file(inkbot, arguments):
    assert "there is no database" in inkbot(*arguments)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("arguments", [("painter",), ("backup", "copy.db")])
def test_postgresql_without_its_extra_says_what_to_install(inkbot, monkeypatch, caplog, spare_port, arguments):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    ending = inkbot(*arguments, DATABASE_URL=f"postgres://127.0.0.1:{spare_port()}/ink")
    assert ending
    assert "pip install '.[postgres]'" in f"{ending} {caplog.text}"
    assert "Traceback" not in caplog.text


async def test_wrong_settings_end_the_start_with_their_names_and_no_traceback(process, telegram):
    async with process(TELEGRAM_BOT_TOKEN="", IMAGE_TIMEOUT="soon", DYNO="web.1") as bot:
        assert await bot.exited() == 1
    assert all(name in bot.log for name in ("TELEGRAM_BOT_TOKEN", "IMAGE_TIMEOUT", "DATABASE_URL"))
    assert "Traceback" not in bot.log
    assert not telegram.calls


async def test_a_stop_waits_for_the_render_under_way_and_delivers_it(process, approved, ann, telegram, models):
    release = models.images.hold()
    async with process() as bot:
        await bot.listening(telegram)
        await approved()
        await models.images.called()
        bot.send_signal(signal.SIGTERM)
        await until(lambda: "Stopping" in bot.log)
        release.set()
        assert await bot.exited() == 0
    assert len(ann.chat.pictures) == 1
    assert "Traceback" not in bot.log


async def test_a_second_ctrl_c_does_not_wait(process, approved, telegram, models):
    models.images.hold()
    async with process(SHUTDOWN_GRACE="600") as bot:
        await bot.listening(telegram)
        await approved()
        await models.images.called()
        bot.send_signal(signal.SIGINT)
        await until(lambda: "Stopping" in bot.log)
        bot.send_signal(signal.SIGINT)
        assert await bot.exited() == 0
    assert "Traceback" not in bot.log


async def test_a_render_that_outlasts_the_grace_is_reported_by_the_next_start(bot, approved, ann, models):
    models.images.hold()
    await approved()
    await models.images.called()
    await bot.restart()

    assert "may have been billed" in (await ann.chat.next_with("Retry")).text
    assert len(models.images.calls) == 1


async def test_a_stop_leaves_the_queue_for_the_next_start(idle_bot, approved, ann, models):
    await idle_bot.start(IMAGE_CONCURRENCY="1")
    models.images.hold()
    await approved("a crane")
    await models.images.called()
    waiting = await approved("a carp")
    await idle_bot.stop()
    assert len(models.images.calls) == 1

    await idle_bot.start()
    assert (await ann.chat.next_picture()).reply_to is waiting


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["draw", "--help"]])
def test_help_and_the_version_do_not_load_the_bot(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bot", *arguments]
    loaded = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True).stderr
    assert "bot.cli" in loaded
    assert not re.search(r"pydantic|sqlalchemy|telegram|openai", loaded)


async def test_a_database_is_moved_only_once_its_bot_has_stopped(bot, process, database_url):
    async with process("copy-db", "sqlite:///moved.db", DATABASE_URL=database_url) as refused:
        assert await refused.exited() == 1
    assert "stop it first" in refused.log and not Path("moved.db").exists()

    await bot.stop()
    async with process("copy-db", "sqlite:///moved.db", DATABASE_URL=database_url) as moved:
        assert await moved.exited() == 0
