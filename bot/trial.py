"""`inkbot doctor --paint`: buys the cheapest picture that the host paints, and says what it cost."""

import os
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from bot import clients
from bot.advice import cost_in_words, explained
from bot.settings import Settings, SetupError
from providers import pictures
from providers.faults import Cause, Fault, Service
from providers.image_apis.base import ImageRequest
from providers.image_replies import Link, Result
from providers.images import ImageModel
from providers.prices import Price
from storage import schema
from storage.charges import Charge, Charges
from storage.database import Database
from storage.usage import Spent, today

PROMPT = "A crane standing in shallow water, in a few strokes of ink wash on bare rice paper."
NOBODY = 0
_REJECTED = "IMAGE_QUALITY, IMAGE_SIZES or IMAGE_EXTRA_BODY: the host refused the request."


def listed_price(settings: Settings) -> Price:
    price = settings.price_table[settings.image_model]
    return price.for_sketches if settings.rough_quality else price


async def paint_one(settings: Settings) -> str:
    """A check, like those of `doctor`."""
    if not os.access(".", os.W_OK):
        raise SetupError("This folder cannot be written, so nothing was bought. Run this in a folder of your own.")
    price = listed_price(settings)
    cheapest = settings.model_copy(update={"image_quality": settings.rough_quality or settings.image_quality})
    async with _charged(settings, price.picture) as correct, aclosing(clients.image_model(cheapest)) as model:
        try:
            result = await _paint(model)
        except Fault as fault:
            if is_free := model.api.was_free(fault):
                await correct(0, 0)
            cost = "It cost nothing." if is_free else "It may have been billed."
            if fault.cause == Cause.REJECTED:
                raise SetupError(f"{_REJECTED} {cost} {fault.detail}".strip()) from None
            raise SetupError(f"{explained(settings, 'IMAGE', fault)} {cost}") from None
        [painting] = result.paintings
        file = Path(f"inkbot-{time.strftime('%Y%m%d-%H%M%S')}.{pictures.identify(painting.data).format}")
        file.write_bytes(painting.data)
        await correct(result.used.tokens, dollars := price.of(result.used, 1))
    return f"Painted {file}. The cost was {cost_in_words(dollars, is_exact=result.used.dollars is not None)}."


async def _paint(model: ImageModel) -> Result:
    async with model.painting(ImageRequest(PROMPT)) as result:
        if not isinstance(result, Link):
            return result
    try:
        async with model.fetching(result) as fetched:
            return fetched
    except Fault:
        url = result.addresses[0].url
        raise SetupError(f"IMAGE_BASE_URL: the picture is painted, but could not be fetched from {url}") from None


@asynccontextmanager
async def _charged(
    settings: Settings, dollars: float | None
) -> AsyncIterator[Callable[[int, float | None], Awaitable[None]]]:
    """Reserves the price, unless the bot has yet to prepare its database. Gives the way to correct it."""
    charge = Charge(
        id=secrets.token_hex(12),
        day=today(),
        person_id=NOBODY,
        chat_id=NOBODY,
        service=Service.IMAGE,
        purpose="doctor",
        model=settings.image_model,
        dollars=dollars,
    )
    async with aclosing(Database(settings.database_url)) as database:
        charges = Charges(database) if await schema.is_current(database) else None

        async def correct(tokens: int, dollars: float | None) -> None:
            if charges:
                await charges.close(replace(charge, tokens=tokens, dollars=dollars))

        try:
            if charges:
                await charges.reserve(charge, settings.daily_budget)
        except Spent:
            raise SetupError("DAILY_BUDGET: too little is left of it today, so nothing was bought.") from None
        yield correct
