"""At a terminal with no token set: asks for the token and keys, checks each, and writes `.env`."""

import asyncio
import os
from dataclasses import dataclass
from getpass import getpass

from dotenv import dotenv_values, set_key

from bot import checks
from bot.settings import DEEPSEEK, ENV_FILE, OPENAI, Settings, SetupError, StoreSettings, is_on_host
from bot.values import unquoted


@dataclass(frozen=True)
class Question:
    name: str
    check: checks.Check
    advice: str
    host_setting: str = ""
    default_host: str = ""

    def advice_for(self, settings: Settings) -> str:
        host = getattr(settings, self.host_setting, None)
        if host and not is_on_host(host, self.default_host):
            return f"The key for {host}. If that server needs none, just press Enter."
        return self.advice


QUESTIONS = (
    Question(
        "telegram_bot_token",
        checks.check_telegram,
        "In Telegram, open https://t.me/BotFather, send /newbot, and copy the token that it gives you.",
    ),
    Question(
        "chat_api_key",
        checks.check_chat,
        "DeepSeek writes the prompts. Make a key at https://platform.deepseek.com/api_keys",
        "chat_base_url",
        DEEPSEEK,
    ),
    Question(
        "image_api_key",
        checks.check_images,
        "OpenAI paints the pictures. Make a key at https://platform.openai.com/api-keys",
        "image_base_url",
        OPENAI,
    ),
)


def ask_for_settings() -> None:
    """Does nothing if a token is set."""
    StoreSettings.load()  # names a .env that cannot be read
    given = {**dotenv_values(ENV_FILE, encoding="utf-8-sig"), **os.environ}
    missing = [question for question in QUESTIONS if not unquoted(given.get(question.name.upper()) or "")]
    if QUESTIONS[0] not in missing:
        return
    answers = {question.name: "0:not-yet-asked" for question in missing}
    settings = Settings.load(**answers)
    print("Welcome to Inkbot. A few answers and it runs. What you paste stays hidden.")
    for question in missing:
        print(f"\n{question.advice_for(settings)}")
        while not _is_accepted(question, answers):
            print("Try again, or press Ctrl-C to leave.")
    for name, answer in answers.items():  # only now, so that leaving halfway asks again next time
        _save(name.upper(), answer)
    print(f"\nSaved in {ENV_FILE}, which only you can read. Starting…")


def _is_accepted(question: Question, answers: dict[str, str]) -> bool:
    answers[question.name] = unquoted(getpass(f"{question.name.upper()}: "))
    try:
        settings = Settings.load(**answers)
    except SetupError as error:
        print(f"✗ {str(error).splitlines()[-1].strip()}")
        return False
    return asyncio.run(checks.passes(question.check, settings))


def _save(name: str, value: str) -> None:
    try:
        ENV_FILE.touch(mode=0o600)
        ENV_FILE.chmod(0o600)
        set_key(ENV_FILE.resolve(), name, value, quote_mode="never")
    except OSError as error:
        raise SetupError(f".env cannot be written: {error.strerror}. Run this in a folder of your own.") from None
    os.environ[name] = value  # an empty one there would otherwise win
