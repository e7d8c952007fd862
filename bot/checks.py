"""`inkbot doctor`: checks the set-up, and buys no picture unless asked.

Each check returns its finding, or raises SetupError.
"""

import io
import json
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PIL import Image
from telegram.error import InvalidToken, TelegramError

from bot import bot_api, clients, hosting
from bot.advice import cost_in_words, exact_dollars, explained, naming, not_offered
from bot.image_settings import ImageSettings
from bot.presets import PRICED_ON
from bot.settings import Settings, SetupError, StudioSettings
from prompts import messages
from providers import pictures
from providers.faults import Cause, Fault, Service, faults_of
from providers.image_apis.base import ImageRequest
from providers.image_replies import Link, Result
from providers.images import ImageModel
from providers.prices import Price, plain_name
from providers.workflows import Workflow
from storage import schema
from storage.database import Database, StoreError
from storage.records import Seat
from storage.usage import Charge, Charges, Spent
from studio.ratios import RATIOS

AnySettings = TypeVar("AnySettings", bound=StudioSettings)

TRIAL_PROMPT = "A crane standing in shallow water, in a few strokes of ink wash on bare rice paper."
NOBODY = 0
_REJECTED = "IMAGE_QUALITY, IMAGE_SIZES or IMAGE_EXTRA_BODY: the host refused the request."
_NO_PAINTING = (
    "IMAGE_BASE_URL: nothing paints at {path} under it. Give the address without that part, and check IMAGE_API."
)
_UNPRICED = " Its price is unknown, and PRICES can give it."
_NO_EDITS = "IMAGE_EDITS: the host paints, but has no route for edits. Set this to off."
_REMOTE = " With PAINTERS=remote, the bot takes that from its own settings, so keep them the same as the painters'."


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
    return f"The chat model {settings.chat_model} answers." + ("" if price.covers_tokens else _UNPRICED)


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


async def check_images(settings: StudioSettings, own: ImageSettings | None = None) -> str:
    """`own` are the settings of the model to check, if that is not the default."""
    own, is_remote = own or settings, isinstance(settings, Settings) and settings.painters == "remote"
    host = f"The image host of “{own.name}”" if settings.image_models else "The image host"
    async with aclosing(clients.image_model(own)) as model:
        try:
            names = await _listed_models(own, model)
            await _prove_routes(own, model)
        except Fault as fault:
            if is_remote and fault.cause == Cause.UNREACHABLE:
                return f"{host} is out of reach, but only painters need it. {_abilities(settings, own)}{_REMOTE}"
            raise explained(own, "IMAGE", fault) from None
    findings = [f"{host} paints, and offers {own.image_model}." if names else f"{host} paints."]
    if not names and model.api.is_billed:
        findings += [own.as_set("It lists no models, so IMAGE_MODEL is not proven.")]
    speech_model = settings.speech_model if own is settings else ""
    if names and speech_model and speech_model not in names and model.api.lists_all_models:
        findings += ["It does not list SPEECH_MODEL, so voice notes may fail: name another, or set it empty."]
    if workflow := model.api.options.workflow:
        findings += _doubts_about(workflow)
    return " ".join([*findings, _abilities(settings, own)]) + (_REMOTE if is_remote else "")


def _doubts_about(workflow: Workflow) -> list[str]:
    doubts = {
        "Its workflow has no %seed%, so Again and Sketches give the same picture.": "seed" in workflow.placeholders,
        "Its workflow has no %width%, so pictures are cut to shape.": "width" in workflow.placeholders,
        "Its workflow seems to have no Save Image node, without which no picture comes.": any(
            word in kind.lower() for kind in workflow.kinds_of_node for word in ("save", "preview")
        ),
    }
    return [doubt for doubt, is_unfounded in doubts.items() if not is_unfounded]


async def _listed_models(settings: ImageSettings, model: ImageModel) -> list[str] | None:
    """Raises SetupError if the list shows that the model is wrong."""
    try:
        listing = await model.listing()
    except Fault as fault:
        if fault.cause in (Cause.REJECTED, Cause.FORBIDDEN, Cause.NO_ROUTE):
            return None
        raise
    with faults_of(model.service, model.api.key):
        if lacking := model.api.fields_lacking(listing):
            nulls = json.dumps(dict.fromkeys(lacking))
            raise naming(
                settings, f"IMAGE_EXTRA_BODY: that model does not take all that is sent. Leave it out with {nulls}."
            )
        names = model.api.model_names(listing)
    if names and plain_name(model.endpoint.model) not in map(plain_name, names):
        raise not_offered(settings, "IMAGE", [name for name in names if "image" in name.lower()] or names)
    return names


async def _prove_routes(settings: ImageSettings, model: ImageModel) -> None:
    if not await model.has_route():
        raise naming(
            settings,
            _NO_PAINTING.format(path="/prompt" if model.api.has_jobs else model.api.call(ImageRequest("")).path),
        )
    if settings.abilities.references and not await model.has_route(for_edits=True):
        raise naming(settings, _NO_EDITS)


def _abilities(settings: StudioSettings, own: ImageSettings) -> str:
    can, price = own.abilities, own.price_by(settings.prices).picture
    photos = {0: "no photos", 1: "one photo"}.get(can.references, f"up to {can.references} photos")
    cut = ", ".join(ratio for ratio in RATIOS if can.nearest(ratio) != ratio)
    words = f"It {'can' if can.edits else 'cannot'} retouch, takes {photos}, and "
    words += f"paints every shape but {cut}, which the bot cuts from the nearest." if cut else "paints every shape."
    if not price:
        return words + (_UNPRICED if price is None else " Pictures are free.")
    is_the_owners = {own.image_model, plain_name(own.image_model)} & (settings.prices or {}).keys()
    source = "PRICES" if is_the_owners else f"the prices of {PRICED_ON}"
    return f"{words} A picture costs about {exact_dollars(price)}, by {source}."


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
