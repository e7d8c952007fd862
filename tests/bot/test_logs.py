import logging

import pytest

from bot.logs import Redacting
from bot.settings import Settings
from sandbox.models import Reply
from sandbox.waiting import until


@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("telegram_bot_token", "123:hunter2", "POST /bot123%3Ahunter2/getMe"),
        ("chat_api_key", "hunter2:account", "Bearer hunter2:account"),
        ("image_api_key", "hunter2+(", "Bearer hunter2+("),
        ("webhook_secret", "hunter2", "hunter2"),
        ("telegram_proxy", "socks5://me:hunter2%21@127.0.0.1:1080", "auth=('me', 'hunter2!')"),
        ("database_url", "postgres://me:hunter2@127.0.0.1/ink", "postgres://me:hunter2@127.0.0.1/ink"),
    ],
)
def test_a_secret_is_blanked_in_messages_and_tracebacks(stage, name, value, printed):
    settings = Settings.load(**{name.lower(): value for name, value in stage.environment.items()} | {name: value})
    record = logging.makeLogRecord({"msg": "%s", "args": (printed,), "exc_info": (OSError, OSError(printed), None)})
    line = Redacting(settings.secrets).format(record)
    assert "hunter2" not in line
    assert line.count("[secret]") == 2


async def test_the_debug_log_holds_no_secret_and_nobodys_words(process, approved, ann, telegram, models):
    telegram.faults.refuse("getMe", 502, f"no route for /bot{telegram.token}/getMe")
    models.images.script(Reply.error(401, f"Incorrect keys: {models.images.key} {models.chat.key}"))
    async with process(LOG_LEVEL="DEBUG") as bot:
        await bot.listening(telegram)
        await approved("a heron in the reeds")
        await ann.chat.next_with("Retry")
        await until(lambda: "Incorrect keys" in bot.log)
        assert await bot.stop() == 0
    assert "no route" in bot.log
    for private in (telegram.token.partition(":")[2], models.images.key, models.chat.key, "heron"):
        assert private not in bot.log


async def test_a_rejected_token_is_named_but_not_shown(process):
    async with process(LOG_LEVEL="DEBUG", TELEGRAM_BOT_TOKEN="424242:hunter2") as bot:
        assert await bot.exited() == 1
    assert "TELEGRAM_BOT_TOKEN" in bot.log
    assert "hunter2" not in bot.log
    assert "Traceback" not in bot.log
