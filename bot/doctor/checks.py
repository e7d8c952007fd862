"""Checks Telegram, the chat models, the budget and the database, and prints all findings."""

import io
import os
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from typing import TypeVar

from PIL import Image
from telegram.error import InvalidToken, TelegramError

from bot import bot_api, clients, hosting
from bot.advice import UNPRICED, exact_dollars, explained, not_offered
from bot.doctor.image_checks import check_images
from bot.settings import Settings, SetupError, StudioSettings
from prompts import messages
from providers.faults import Cause, Fault
from providers.prices import plain_name
from storage import schema
from storage.database import Database, StoreError

AnySettings = TypeVar("AnySettings", bound=StudioSettings)


async def check_telegram(settings: Settings) -> str:
    bot = bot_api.telegram(settings)
    try:
        await bot.initialize()
    except InvalidToken as error:
        raise bot_api.rejection(error) from None
    except (TelegramError, LookupError, TypeError, AttributeError) as error:  # the last three: some other site's JSON
        cure = "Check the address and the network, and TELEGRAM_PROXY if you need one."
        raise SetupError(f"TELEGRAM_API_URL: no usable answer ({type(error).__name__}). {cure}") from None
    finally:
        await bot.shutdown()
    return f"Telegram knows this bot as @{bot.username}."


async def check_chat(settings: StudioSettings) -> str:
    """A reply of one word is the only proof of key, balance, model name and extra body together."""
    async with aclosing(clients.chat_model(settings)) as model:
        try:
            await model.complete([{"role": "user", "content": "Reply with the one word: ready"}])
        except Fault as fault:
            if fault.cause == Cause.NO_SUCH_MODEL:
                with suppress(Fault):
                    raise not_offered(settings, "CHAT", await model.model_names()) from None
            raise explained(settings, "CHAT", fault) from None
    price = settings.price_table[settings.chat_model]
    return f"The chat model {settings.chat_model} answers." + ("" if price.covers_tokens else UNPRICED)


async def check_vision(settings: StudioSettings) -> str:
    Image.new("RGB", (64, 64), "white").save(blank := io.BytesIO(), "JPEG")
    model = clients.vision_model(settings)
    assert model
    async with aclosing(model):
        try:
            await model.complete(messages.check_picture("a blank sheet", "English", blank.getvalue()), as_json=True)
        except Fault as fault:
            if fault.cause not in (Cause.REJECTED, Cause.NO_SUCH_MODEL, Cause.NO_ROUTE, Cause.SERVER_ERROR):
                raise explained(settings, "CHAT", fault) from None
            cure = "the chat host did not look at a picture with it. Name one that takes pictures, or set it empty."
            raise SetupError(f"VISION_MODEL: {cure} {fault.detail}".strip()) from None
    return f"The vision model {settings.vision_model} looks at pictures."


async def check_database(settings: Settings) -> str:
    """Changes nothing, so it is safe beside a running bot."""
    try:
        async with aclosing(Database(settings.database_url)) as database:
            if (file := database.file) and not os.access(file if file.exists() else file.parent, os.W_OK):
                raise StoreError(f"{file} cannot be written. Make its folder, or name another file.")
            if not settings.allow_unmounted_database and (why := hosting.why_it_would_be_lost(file)):
                raise SetupError(why)
            if not file:
                from storage.advisory_lock import AdvisoryLock

                await AdvisoryLock(database).check_the_address()
            is_current = await schema.is_current(database)
    except StoreError as error:
        raise SetupError(f"DATABASE_URL: {error}") from None
    return "The database is up to date." if is_current else "The database will be prepared at the next start."


async def check_budget(settings: Settings) -> str:
    budget = settings.daily_budget
    picture = max(each.price_by(settings.prices).picture or 0 for each in settings.all_image_models.values())
    if budget is not None and budget < picture:
        raise SetupError(
            f"DAILY_BUDGET: it is less than one picture's {exact_dollars(picture)}. Raise it, or set it to off."
        )
    limit = "DAILY_BUDGET is off" if budget is None else f"The budget is {exact_dollars(budget)} a day"
    finding = f"{limit}, and the bot buys at most {settings.daily_pictures_total} pictures a day."
    in_use = {form for model in settings.models for form in (model, plain_name(model))}
    unused = ", ".join(sorted((settings.prices or {}).keys() - in_use))
    return f"{finding} PRICES lists {unused}, which no setting names." if unused else finding


async def passes(check: Callable[[AnySettings], Awaitable[str]], settings: AnySettings) -> bool:
    """Runs the check and prints what it found."""
    try:
        print(f"✓ {await check(settings)}")
    except SetupError as fault:
        print(f"✗ {fault}")
        return False
    return True


async def doctor(settings: Settings) -> None:
    results = [await passes(check, settings) for check in (check_telegram, check_chat)]
    if settings.vision_model and results[-1]:
        results += [await passes(check_vision, settings)]
    for each in settings.all_image_models.values():
        results += [await passes(partial(check_images, own=each), settings)]
    results += [await passes(check, settings) for check in (check_budget, check_database)]
    if not all(results):
        raise SetupError("Mend what is marked ✗, in .env or in the environment, and run this again.")
