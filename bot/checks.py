"""`inkbot doctor`: checks the set-up without buying a picture. Each check returns its finding or raises SetupError."""

import os
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from telegram.error import InvalidToken, TelegramError

from bot import clients
from bot.settings import Settings, SetupError
from bot.sources import rejection
from providers.faults import Cause, Fault
from storage import schema
from storage.database import Database, StoreError

Check = Callable[[Settings], Awaitable[str]]

_CURES = {
    Cause.BAD_KEY: "{0}_API_KEY: the host rejected it. Copy it again, and check that it is a key for {0}_BASE_URL.",
    Cause.NO_BALANCE: "{0}_API_KEY: its account has no balance. Top it up.",
    Cause.FORBIDDEN: "{0}_API_KEY: its account may not use {0}_MODEL. The organisation may need to be verified.",
    Cause.NO_SUCH_MODEL: "{0}_MODEL: the host does not know it, or has retired it. Name one that it offers.",
    Cause.REJECTED: "{0}_BASE_URL: the host refused the request. Check the address (often …/v1) and {0}_EXTRA_BODY.",
    Cause.RATE_LIMIT: "{0}_API_KEY: its account is rate limited. Try again in a minute.",
}
_NO_ANSWER = "{0}_BASE_URL: no usable answer ({1}). Check the address, the server, and MODEL_PROXY if you need one."


async def check_telegram(settings: Settings) -> str:
    bot = clients.telegram(settings)
    try:
        await bot.initialize()
    except InvalidToken as error:
        raise rejection(error) from None
    except (TelegramError, LookupError, TypeError, AttributeError) as error:  # the last three: some other site's JSON
        cure = "Check the address and the network, and TELEGRAM_PROXY if you need one."
        raise SetupError(f"TELEGRAM_API_URL: no usable answer ({type(error).__name__}). {cure}") from None
    finally:
        await bot.shutdown()
    return f"Telegram knows this bot as @{bot.username}."


async def check_chat(settings: Settings) -> str:
    """A reply of one word is the only proof of key, balance, model name and extra body together."""
    async with aclosing(clients.chat_model(settings)) as model:
        try:
            await model.complete([{"role": "user", "content": "Reply with the one word: ready"}])
        except Fault as fault:
            raise _explained("CHAT", fault) from None
    return f"The chat model {settings.chat_model} answers."


async def check_images(settings: Settings) -> str:
    async with aclosing(clients.image_model(settings)) as model:
        try:
            names = await model.model_names()
        except Fault as fault:
            if fault.cause not in (Cause.REJECTED, Cause.FORBIDDEN):
                raise _explained("IMAGE", fault) from None
            return "The image host answers but lists no models, so IMAGE_BASE_URL and IMAGE_MODEL are not proven."
    if settings.image_model not in names:
        offered = ", ".join([name for name in names if "image" in name.lower()] or names[:20])
        raise SetupError(f"{_CURES[Cause.NO_SUCH_MODEL].format('IMAGE')} It lists: {offered}")
    finding = f"The image host offers {settings.image_model}."
    if settings.speech_model and settings.speech_model not in names:
        finding += " It does not list SPEECH_MODEL, so voice notes may fail: name another, or set it empty."
    return finding


async def check_database(settings: Settings) -> str:
    """Changes nothing, so it is safe beside a running bot."""
    try:
        async with aclosing(Database(settings.database_url)) as database:
            if (file := database.file) and not os.access(file if file.exists() else file.parent, os.W_OK):
                raise StoreError(f"{file} cannot be written. Make its folder, or name another file.")
            if not file:
                from storage.advisory_lock import AdvisoryLock

                await AdvisoryLock(database).check_the_address()
            is_current = (not file or file.exists()) and await schema.is_current(database)
    except StoreError as error:
        raise SetupError(f"DATABASE_URL: {error}") from None
    return "The database is up to date." if is_current else "The database will be prepared at the next start."


async def passes(check: Check, settings: Settings) -> bool:
    """Runs the check and prints what it found."""
    try:
        print(f"✓ {await check(settings)}")
    except SetupError as fault:
        print(f"✗ {fault}")
        return False
    return True


async def doctor(settings: Settings) -> None:
    results = [await passes(check, settings) for check in (check_telegram, check_chat, check_images, check_database)]
    if not all(results):
        raise SetupError("Mend what is marked ✗, in .env or in the environment, and run this again.")


def _explained(prefix: str, fault: Fault) -> SetupError:
    cure = _CURES.get(fault.cause, _NO_ANSWER).format(prefix, fault.cause.replace("_", " "))
    return SetupError(f"{cure} It said: {fault.detail}" if fault.detail else cure)
