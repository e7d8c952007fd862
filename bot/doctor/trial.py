"""Buys one picture, which is the only proof that a host takes all that the bot sends."""

import os
import time
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from bot import clients
from bot.advice import cost_in_words, explained
from bot.image_settings import ImageSettings
from bot.settings import Settings, SetupError
from providers import pictures
from providers.faults import Cause, Fault, Service
from providers.image_apis.base import ImageRequest
from providers.image_replies import Link, Result
from providers.images import ImageModel
from providers.prices import Price
from storage import schema
from storage.database import Database
from storage.records import Seat
from storage.usage import Charge, Charges, Spent

TRIAL_PROMPT = "A crane standing in shallow water, in a few strokes of ink wash on bare rice paper."
NOBODY = 0
_REJECTED = "IMAGE_QUALITY, IMAGE_SIZES or IMAGE_EXTRA_BODY: the host refused the request."


def lowest_price(settings: Settings, own: ImageSettings) -> Price:
    price = own.price_by(settings.prices)
    return price.for_sketches if own.rough_quality else price


async def paint_one(settings: Settings, own: ImageSettings) -> str:
    """For `--paint`: buys the cheapest picture that the host paints, and says what it cost."""
    if not os.access(".", os.W_OK):
        raise SetupError("This folder cannot be written, so nothing was bought. Run this in a folder of your own.")
    price = lowest_price(settings, own)
    charge = Charge.of(Seat(NOBODY, 0, NOBODY), Service.IMAGE, "doctor", own.image_model, price.picture)
    cheapest = own.model_copy(update={"image_quality": own.rough_quality or own.image_quality})
    async with aclosing(Database(settings.database_url)) as database, aclosing(clients.image_model(cheapest)) as model:
        charges = Charges(database) if await schema.is_current(database) else None  # the bot may not have run yet
        try:
            if charges:
                await charges.reserve(charge, settings.daily_budget)
            result = await _paint(model)
        except Spent:
            raise SetupError("DAILY_BUDGET: too little is left of it today, so nothing was bought.") from None
        except Fault as fault:
            if ((is_free := model.api.was_free(fault)) or fault.used.is_billable) and charges:
                await charges.close(replace(charge, dollars=0 if is_free else price.of(fault.used)))
            cost = "It cost nothing." if is_free else "It may have been billed."
            if fault.cause == Cause.REJECTED:
                raise SetupError(f"{own.as_set(_REJECTED)} {cost} {fault.detail}".strip()) from None
            raise SetupError(f"{explained(own, 'IMAGE', fault)} {cost}") from None
        data, dollars = result.paintings[0].data, price.of(result.used)
        (file := Path(f"inkbot-{time.strftime('%Y%m%d-%H%M%S')}.{pictures.identify(data).format}")).write_bytes(data)
        if charges:
            await charges.close(replace(charge, tokens=result.used.tokens, dollars=dollars))
    return f"Painted {file}. The cost was {cost_in_words(dollars, is_exact=result.used.dollars is not None)}."


async def _paint(model: ImageModel) -> Result:
    async with model.painting(ImageRequest(TRIAL_PROMPT)) as result:
        if not isinstance(result, Link):
            return result
    try:
        async with model.fetching(result) as fetched:
            return fetched
    except Fault:
        url = result.addresses[0].to_show
        raise SetupError(f"IMAGE_BASE_URL: the picture is painted, but could not be fetched from {url}") from None
