"""At a terminal with no settings: asks for what is missing, checks each answer, and writes the settings file."""

import asyncio
import os
import re
import unicodedata
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from getpass import getpass
from pathlib import Path
from typing import Any

from dotenv import dotenv_values, set_key

from bot.advice import cost_in_words
from bot.doctor import checks, trial
from bot.doctor.image_checks import check_images
from bot.image_settings import OPENAI, is_on_host
from bot.presets import PRESETS, Preset
from bot.settings import DEEPSEEK, ENV_FILE, Settings, SetupError, StudioSettings
from bot.values import unquoted

Load = Callable[..., StudioSettings]  # takes answers, which overrule what is set


@dataclass(frozen=True)
class Question:
    name: str
    check: Callable[[Any], Awaitable[str]]
    advice: str
    host_setting: str = ""
    default_host: str = ""

    def advice_for(self, settings: StudioSettings) -> str:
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
        check_images,
        "OpenAI paints the pictures. Make a key at https://platform.openai.com/api-keys",
        "image_base_url",
        OPENAI,
    ),
)


TOKEN, CHAT_KEY, IMAGE_KEY = QUESTIONS
NOT_YET_ASKED = "0:not-yet-asked"
_HOW_TO_EXPORT = (
    "In ComfyUI, open a workflow that paints, and type %prompt% where its prompt goes. Choose File, then Export (API). "
    'In that file, put "%seed%", "%width%" and "%height%", with the quotes, in place of those numbers.'
)
_OWN_HOSTS = ("CHAT_API_KEY", "CHAT_BASE_URL", "IMAGE_API_KEY", "IMAGE_BASE_URL", "IMAGE_API")


def ask_for_settings() -> None:
    """For the bot. It does nothing if a token is set."""
    if TOKEN.name.upper() in _given_in(ENV_FILE):
        return
    answers = ask_for_keys(Settings.load, ENV_FILE, TOKEN)
    settings = Settings.load()
    is_checked = bool({"api_key", "image_api_key", "comfyui_workflow"} & answers.keys())
    if is_checked or asyncio.run(checks.passes(check_images, settings)):
        _offer_a_picture(settings)
    print("Starting…")


def ask_for_keys(load: Load, file: Path, *first: Question) -> dict[str, str]:
    """Asks those questions, then for a host if none is set, and for each key that it needs. Gives what it saved."""
    given = _given_in(file)
    is_to_choose = not given.keys() & {"PROVIDER", *_OWN_HOSTS}
    answers = {"provider": "openai"} if is_to_choose else {}
    if is_to_choose:
        given.pop("API_KEY", None)  # with no PROVIDER beside it, it may be another program's
    keys = _keys_to_ask(answers.get("provider") or given.get("PROVIDER"), given)
    answers |= {question.name: NOT_YET_ASKED for question in (*first, *keys)}
    load(**answers)  # names any other wrong setting before the first question
    print("Welcome to Inkbot. A few answers and it runs. What is secret stays hidden as you paste it.")
    for question in first:
        _ask(question, load, answers)
    if is_to_choose:
        answers = {question.name: answers[question.name] for question in first} | _choose_hosts()
        if "provider" in answers and os.environ.get("API_KEY"):
            raise SetupError("API_KEY: it is set in the environment, and would be sent to that host. Unset it first.")
        keys = _keys_to_ask(answers.get("provider"), given | {name.upper(): value for name, value in answers.items()})
        answers |= {question.name: NOT_YET_ASKED for question in keys}
        if answers.get("provider") == "comfyui":
            _ask_for_a_workflow(load, answers)
    for question in keys:
        _ask(question, load, answers)
    for name, answer in answers.items():  # only now, so that leaving halfway asks again next time
        _save(file, name.upper(), answer)
    print(f"\nSaved in {file}, which only you can read.")
    return answers


def _given_in(file: Path) -> dict[str, str]:
    try:
        found = {**dotenv_values(file, encoding="utf-8-sig"), **os.environ}
    except (OSError, UnicodeDecodeError):  # loading the settings says why
        found = dict(os.environ)
    return {name: text for name, value in found.items() if (text := unquoted(value or ""))}


def _choose_hosts() -> dict[str, str]:
    """The settings that the choice stands for."""
    painting = {name: preset for name, preset in PRESETS.items() if preset.image}
    whole = sorted((name for name in painting if painting[name].chat), key=lambda name: name != "openai")
    choices = {f"{painting[name].title}, with one key": {"provider": name} for name in whole}
    choices["DeepSeek writes and OpenAI paints, with a key for each"] = {}
    for name in sorted(painting.keys() - set(whole), key=lambda name: (name == "comfyui", name)):
        label = f"DeepSeek writes and your own {painting[name].title} paints"
        choices[label] = {"provider": name, "chat_base_url": DEEPSEEK}
    print("\nWho writes the prompts and paints the pictures?")
    for number, label in enumerate(choices, 1):
        print(f"  {number}. {label}")
    while True:
        typed = unicodedata.normalize("NFKC", input(f"Host, 1 to {len(choices)} [1]: ")).strip(" .").lower() or "1"
        for number, (label, settings) in enumerate(choices.items(), 1):
            if typed in (str(number), settings.get("provider"), re.split(r"\W", label)[0].lower()):
                return settings
        print("✗ That is not on the list.")


def _keys_to_ask(provider: str | None, given: dict[str, str]) -> list[Question]:
    questions = [CHAT_KEY, IMAGE_KEY]
    if preset := PRESETS.get((provider or "").lower()):
        questions = [each for each in questions if each.host_setting.upper() in given]
        if preset.keys_at:
            questions.insert(0, _for_the_key_of(preset))
    return [question for question in questions if question.name.upper() not in given]


def _for_the_key_of(preset: Preset) -> Question:
    async def check(settings: StudioSettings) -> str:
        by_key = {"CHAT_API_KEY": checks.check_chat, "IMAGE_API_KEY": check_images}
        return "\n✓ ".join([await each(settings) for key, each in by_key.items() if key in settings.instead])

    return Question("api_key", check, f"Make a key for {preset.title} at {preset.keys_at}")


def _ask(question: Question, load: Load, answers: dict[str, str]) -> None:
    print(f"\n{question.advice_for(load(**answers))}")
    while not _is_accepted(question, load, answers):
        print("Try again, or press Ctrl-C to leave.")


def _is_accepted(question: Question, load: Load, answers: dict[str, str]) -> bool:
    answers[question.name] = unquoted(getpass(f"{question.name.upper()}: "))
    return _passes(question.check, load, answers)


def _ask_for_a_workflow(load: Load, answers: dict[str, str]) -> None:
    print(f"\n{_HOW_TO_EXPORT}")
    while True:
        usual = answers.get("provider_url", PRESETS["comfyui"].host)
        answers["provider_url"] = unquoted(input(f"ComfyUI's address [{usual}]: ")) or usual
        file = unquoted(input("COMFYUI_WORKFLOW, the exported file: ")).replace("\\ ", " ")  # as a terminal drops it in
        answers["comfyui_workflow"] = file and str(Path(file).expanduser().absolute())
        if _passes(check_images, load, answers):
            return
        print("Try again, or press Ctrl-C to leave.")


def _passes(check: Callable[[Any], Awaitable[str]], load: Load, answers: dict[str, str]) -> bool:
    try:
        settings = load(**answers)
    except SetupError as error:
        print(f"✗ {str(error).splitlines()[-1].strip()}")
        return False
    return asyncio.run(checks.passes(check, settings))


def _offer_a_picture(settings: Settings) -> None:
    cost = cost_in_words(trial.lowest_price(settings, settings).picture)
    answer = input(f"Paint one picture now, the cheapest there is? The cost is {cost}. [y/N]: ")
    if answer.strip().lower() in ("y", "yes"):
        print("Painting…")
        asyncio.run(checks.passes(partial(trial.paint_one, own=settings), settings))


def _save(file: Path, name: str, value: str) -> None:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        file.chmod(0o600)
        set_key(file.resolve(), name, value, quote_mode="always" if " #" in value else "never")
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}. It must be in a folder of your own.") from None
    os.environ[name] = value  # an empty one there would otherwise win
