"""Checks an image host, and says what its model can do. It buys nothing."""

import json
from contextlib import aclosing

from bot import clients
from bot.advice import UNPRICED, exact_dollars, explained, naming, not_offered
from bot.image_settings import ImageSettings
from bot.presets import PRICED_ON
from bot.settings import Settings, StudioSettings
from providers.faults import Cause, Fault, faults_of
from providers.image_apis.base import ImageRequest
from providers.images import ImageModel
from providers.prices import plain_name
from providers.workflows import Workflow
from studio.ratios import RATIOS

_NO_PAINTING = (
    "IMAGE_BASE_URL: nothing paints at {path} under it. Give the address without that part, and check IMAGE_API."
)
_NO_EDITS = "IMAGE_EDITS: the host paints, but has no route for edits. Set this to off."
_REMOTE = " With PAINTERS=remote, the bot takes that from its own settings, so keep them the same as the painters'."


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
        return words + (UNPRICED if price is None else " Pictures are free.")
    is_the_owners = {own.image_model, plain_name(own.image_model)} & (settings.prices or {}).keys()
    source = "PRICES" if is_the_owners else f"the prices of {PRICED_ON}"
    return f"{words} A picture costs about {exact_dollars(price)}, by {source}."
