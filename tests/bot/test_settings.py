import os
from contextlib import aclosing
from pathlib import Path

import pytest

from bot import clients
from bot.settings import PainterSettings, Settings, SetupError, StoreSettings

NEEDED = {"TELEGRAM_BOT_TOKEN": "123:abc", "CHAT_API_KEY": "sk-chat", "IMAGE_API_KEY": "sk-image"}
ENV = "TELEGRAM_BOT_TOKEN=123:abc\nCHAT_API_KEY=sk-chat\nIMAGE_API_KEY=sk-image\nADMIN_IDS=7,8\n"


@pytest.fixture
def load(monkeypatch):
    def load(**environment):
        for name, value in (NEEDED | environment).items():
            monkeypatch.setenv(name, value)
        return Settings.load()

    return load


def named_in(raised):
    return {line.split(":")[0].strip() for line in str(raised.value).splitlines()[1:]}


def test_with_nothing_set_the_token_and_both_keys_are_asked_for():
    with pytest.raises(SetupError) as raised:
        Settings.load()
    assert named_in(raised) == set(NEEDED)


WRONG = [
    ("TELEGRAM_BOT_TOKEN", "abc-hunter2"),
    ("TELEGRAM_API_URL", "telegram.invalid"),
    ("TELEGRAM_PROXY", "socks4://me:hunter2@127.0.0.1:1080"),
    ("MODEL_PROXY", "127.0.0.1:7890"),
    ("CHAT_API_KEY", "sk hunter2"),
    ("CHAT_EXTRA_BODY", "{'thinking': 1}"),
    ("CHAT_TIMEOUT", "nan"),
    ("IMAGE_BASE_URL", "http://127.0.0.1:port/v1"),
    ("IMAGE_SIZES", '{"5:4": "1000x800"}'),
    ("IMAGE_EXTRA_BODY", "[]"),
    ("IMAGE_CONCURRENCY", "0"),
    ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/ink"),
    ("ADMIN_IDS", "*"),
    ("ALLOWED_USERS", "@ann"),
    ("DAILY_PICTURES_TOTAL", "-1"),
    ("STYLES_DIR", "nowhere"),
    ("WEBHOOK_SECRET", "hunter2!"),
    ("PORT", "70000"),
    ("PAINTERS", "far"),
    ("SHUTDOWN_GRACE", "25s"),
    ("LOG_LEVEL", "loud"),
]


def test_every_wrong_setting_is_named_at_once_and_no_value_is_repeated(load):
    with pytest.raises(SetupError) as raised:
        load(**dict(WRONG))
    assert named_in(raised) == set(dict(WRONG))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("given", "at_fault"),
    [
        ({"DYNO": "web.1"}, "DATABASE_URL"),
        ({"DATABASE_URL": "sqlite:///:memory:"}, "DATABASE_URL"),
        ({"DATABASE_URL": "sqlite://inkbot.db"}, "DATABASE_URL"),
        ({"PAINTERS": "remote"}, "PAINTERS"),
        ({"WEBHOOK_URL": "https://bot.invalid/hook"}, "PORT"),
        ({"WEBHOOK_URL": "http://bot.invalid/hook", "PORT": "8080"}, "WEBHOOK_URL"),
        ({"CHAT_API_KEY": "", "CHAT_BASE_URL": "https://api.deepseek.com/v1/"}, "CHAT_API_KEY"),
        ({"IMAGE_API_KEY": "", "OPENAI_API_KEY": "sk-stray"}, "IMAGE_API_KEY"),
    ],
)
def test_settings_that_cannot_work_together_are_refused(load, given, at_fault):
    with pytest.raises(SetupError) as raised:
        load(**given)
    assert named_in(raised) == {at_fault}


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        ("TELEGRAM_BOT_TOKEN", '"123:abc"', "123:abc"),
        ("TELEGRAM_BOT_TOKEN", " '123:abc'\r", "123:abc"),
        ("CHAT_API_KEY", "“sk-chat”", "sk-chat"),
        ("TELEGRAM_PROXY", "socks://127.0.0.1:1080", "socks5://127.0.0.1:1080"),
        ("TELEGRAM_API_URL", "http://127.0.0.1:8081/", "http://127.0.0.1:8081"),
        ("IMAGE_SIZES", """'{"1:1": null}'""", {"1:1": None}),
        ("DAILY_PICTURES_TOTAL", "0", 0),
        ("LOG_LEVEL", "debug", "DEBUG"),
        ("CHAT_MODEL", "", "deepseek-flash"),
        ("IMAGE_TIMEOUT", '""', 300),
        ("PORT", " ", None),
        ("IMAGE_QUALITY", "", ""),
        ("SPEECH_MODEL", "", ""),
    ],
)
def test_values_are_read_as_people_write_them(load, name, written, read):
    assert getattr(load(**{name: written}), name.lower()) == read


@pytest.mark.parametrize("written", ["7,-8", "7 -8", " 7, -8, ", "7，-8"])
def test_lists_are_separated_by_commas_or_spaces(load, written):
    allowed = load(ALLOWED_CHATS=written).allowed_chats
    assert [each in allowed for each in (7, -8, 9)] == [True, True, False]


def test_a_star_lets_everyone_in(load):
    assert 9 in load(ALLOWED_USERS="*").allowed_users


def test_a_host_that_wipes_its_disk_may_use_postgresql(load):
    assert load(DYNO="web.1", DATABASE_URL="postgres://127.0.0.1/ink").dyno


def test_hosts_of_ones_own_need_no_key(load):
    own = "http://127.0.0.1:8080/v1"
    settings = load(CHAT_BASE_URL=own, IMAGE_BASE_URL=own, CHAT_API_KEY="", IMAGE_API_KEY="")
    assert settings.chat_api_key is settings.image_api_key is None


def test_a_painter_needs_only_its_image_key_and_a_backup_nothing(monkeypatch):
    assert StoreSettings.load().database_url == "sqlite:///inkbot.db"
    monkeypatch.setenv("IMAGE_API_KEY", "sk-image")
    assert PainterSettings.load().image_api_key == "sk-image"


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(ENV, id="plain"),
        pytest.param("\ufeff" + ENV.replace("\n", "\r\n").strip(), id="Notepad"),
        pytest.param(ENV.replace("=", '="').replace("\n", '"\n'), id="quotes"),
        pytest.param("".join(f"export {line}\n" for line in ENV.split()), id="export"),
        pytest.param(ENV.replace("=", " = ").replace("\n", "  \n\t").replace(",", ", "), id="spaces"),
        pytest.param("# 我的设置\n\nOTHER=1\n" + ENV.replace("\n", " # a note\n"), id="comments"),
    ],
)
def test_env_is_read_however_it_was_saved(saved):
    Path(".env").write_bytes(saved.encode())
    settings = Settings.load()
    assert (settings.telegram_bot_token, settings.image_api_key) == ("123:abc", "sk-image")
    assert settings.admin_ids.listed == {7, 8}


def test_env_in_utf_16_is_refused_with_the_cure():
    Path(".env").write_text(ENV, "utf-16")
    with pytest.raises(SetupError, match=r"\.env .* save it again .* UTF-8"):
        Settings.load()


@pytest.mark.parametrize(
    "line",
    ["DAILY_PICTURES_TOTAL: 5", "DAILY_PICTURES_TOTAL:5", 'CHAT_EXTRA_BODY="{"a": 1}"', 'WEBHOOK_SECRET="hunter2'],
)
def test_a_line_of_env_that_cannot_be_read_is_named_rather_than_skipped(line):
    Path(".env").write_text(f"{ENV}\n{line}\nPORT=none\n")
    with pytest.raises(SetupError) as raised:
        Settings.load()
    assert named_in(raised) == {".env, line 6", "PORT"}
    assert "hunter2" not in str(raised.value)


def test_the_environment_wins_over_env(monkeypatch):
    Path(".env").write_text(f"{ENV}CHAT_MODEL=from-the-file\nIMAGE_QUALITY=low\n")
    monkeypatch.setenv("CHAT_MODEL", "from-the-environment")
    monkeypatch.setenv("IMAGE_QUALITY", "")
    settings = Settings.load()
    assert (settings.chat_model, settings.image_quality) == ("from-the-environment", "")


@pytest.mark.parametrize(
    ("given", "extra"),
    [
        ({}, {"thinking": {"type": "disabled"}}),
        ({"CHAT_BASE_URL": "https://api.deepseek.com/v1"}, {"thinking": {"type": "disabled"}}),
        ({"CHAT_BASE_URL": "http://127.0.0.1:8080/api.deepseek.com"}, {}),
        ({"CHAT_EXTRA_BODY": "{}"}, {}),
        ({"CHAT_EXTRA_BODY": '{"top_p": 0.5}'}, {"top_p": 0.5}),
    ],
)
async def test_thinking_is_turned_off_for_deepseeks_host_only(load, given, extra):
    async with aclosing(clients.chat_model(load(**given))) as never_called:
        assert never_called.endpoint.body() == {"model": "deepseek-flash"} | extra


async def test_nothing_is_taken_from_other_programs_variables(idle_bot, approved, ann, models, monkeypatch, spare_port):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "stray")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Mine: stray")
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{spare_port()}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    models.chat.key = models.images.key = ""
    try:
        await idle_bot.start(CHAT_API_KEY="", IMAGE_API_KEY="")
        await approved()
        await ann.chat.next_picture()
    finally:
        models.chat.key = models.images.key = "stray"  # which the bot must not have said either
    assert not [call for call in models.chat.calls + models.images.calls if "stray" in str(dict(call.headers))]
    assert os.environ["OPENAI_API_KEY"] == "stray"


@pytest.mark.parametrize("name", ["daily_pictures_total", "shutdown_grace", "keep_originals_days"])
def test_zero_is_a_value(name):
    keys = {"telegram_bot_token": "1:a", "chat_api_key": "a", "image_api_key": "a"}
    assert getattr(Settings.load(**keys, **{name: 0}), name) == 0


async def test_the_model_settings_reach_the_requests(idle_bot, approved, ann, models):
    await idle_bot.start(CHAT_MODEL="poet", CHAT_EXTRA_BODY='{"top_p": 0.5}', IMAGE_MODEL="gpt-image-2.6-sunburst")
    await idle_bot.restart(IMAGE_QUALITY="", IMAGE_SIZES='{"16:9": "1536x864"}', IMAGE_PROMPT_PREFIX="As is:")
    await approved()
    await ann.chat.next_picture()

    [written], [painted] = models.chat.calls, models.images.calls
    assert (written.body["model"], written.body["top_p"]) == ("poet", 0.5)
    assert painted.body == {"model": "gpt-image-2.6-sunburst", "size": "1536x864", "prompt": f"As is: {written.reply}"}


@pytest.mark.parametrize("name", ["DAILY_BUGET", "MONTHLY_BUDGET"])
def test_a_misspelt_limit_does_not_give_way_to_the_default(tmp_path, name):
    (tmp_path / ".env").write_text(f"{name}=1")
    with pytest.raises(SetupError, match=f"{name}: is no setting"):
        Settings.load()
