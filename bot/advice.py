"""Tells whoever runs Inkbot what a host's fault means for their settings, and what something costs."""

from urllib.parse import urlsplit

from bot.image_settings import ImageSettings
from bot.presets import PRESETS
from bot.settings import PainterSettings, SetupError
from providers.faults import Cause, Fault
from storage.records import DEFAULT_MODEL

_CURES = {
    Cause.BAD_KEY: "{0}_API_KEY: the {2} host rejected it. Copy it again, and check that it is a key for {0}_BASE_URL.",
    Cause.NO_BALANCE: "{0}_API_KEY: its account has no balance. Top it up.",
    Cause.FORBIDDEN: "{0}_API_KEY: its account may not use {0}_MODEL. The organisation may need to be verified.",
    Cause.NO_SUCH_MODEL: "{0}_MODEL: the host does not know it, or has retired it. Name one that it offers.",
    Cause.DATA_POLICY: "{0}_MODEL: the account's data policy rules it out. Name another, or loosen that at the host.",
    Cause.REJECTED: "{0}_BASE_URL: the host refused the request. Check the address (often …/v1) and {0}_EXTRA_BODY.",
    Cause.NO_ROUTE: "{0}_BASE_URL: the host has no such route. Check the address, which often ends in /v1.",
    Cause.RATE_LIMIT: "{0}_API_KEY: its account is rate limited. Try again in a minute.",
    Cause.WORKFLOW: "COMFYUI_WORKFLOW: ComfyUI could not run it, or the one for edits.",
}
_MISHAPS = {
    Cause.MODERATION: "The {1} model refused this under its content safety rules. Other words may pass.",
    Cause.DECLINED: "The {1} model declined to paint this. Other words may pass.",
    Cause.REJECTED: "The {1} model rejected the request.",
    Cause.NO_EDITS: "The {1} model cannot work from these photos.",
    Cause.OVER_BUDGET: "DAILY_BUDGET: too little is left of it until midnight UTC.",
    Cause.TIMEOUT: "The {1} model took longer than {0}_TIMEOUT allows.",
    Cause.FORGOTTEN: "The {1} model has dropped the job, or was restarted.",
}
_WANTS_A_KEY = "{0}_API_KEY: none is set, and the {2} host wants one, or a login as user:password."
_NO_ANSWER = "{0}_BASE_URL: no usable answer ({1}). Check the address, the server, and MODEL_PROXY if you need one."
UNPRICED = " Its price is unknown, and PRICES can give it."


def explained(settings: ImageSettings, prefix: str, fault: Fault) -> SetupError:
    is_keyless = fault.cause == Cause.BAD_KEY and not getattr(settings, f"{prefix.lower()}_api_key")
    words = _WANTS_A_KEY if is_keyless else _CURES.get(fault.cause, _NO_ANSWER)
    cure = naming(settings, words.format(prefix, fault.cause.replace("_", " "), prefix.lower()))
    if words == _NO_ANSWER and prefix == "IMAGE" and not settings.api.is_billed:  # a server that may just be off
        server = urlsplit(settings.image_base_url).netloc.rpartition("@")[2]
        cure = SetupError(f"{cure} Is it running at {server}?")
    return SetupError(f"{cure} It said: “{fault.detail}”") if fault.detail else cure


def on_a_fault(settings: ImageSettings, fault: Fault) -> str:
    """In one line, for a fault that may be the words' and not a setting's."""
    if fault.cause in _CURES.keys() - {Cause.REJECTED} | {Cause.UNREACHABLE}:
        return str(explained(settings, fault.service.upper(), fault))
    words = _MISHAPS.get(fault.cause, "The {1} model failed ({2}).")
    said = f" It said: “{fault.detail}”" if fault.detail else ""
    return settings.as_set(words.format(fault.service.upper(), fault.service, fault.cause.replace("_", " "))) + said


def not_offered(settings: ImageSettings, prefix: str, names: list[str]) -> SetupError:
    return SetupError(
        f"{settings.as_set(_CURES[Cause.NO_SUCH_MODEL].format(prefix))} It lists: {', '.join(names[:20])}"
    )


def naming(settings: ImageSettings, cure: str) -> SetupError:
    """In terms of the settings that the operator has set."""
    for given in settings.instead:
        cure = cure.replace(f"key for {given}", f"key for {PRESETS[settings.provider or ''].title}")
    return SetupError(settings.as_set(cure))


def chosen_model(settings: PainterSettings, name: str) -> ImageSettings:
    if model := settings.all_image_models.get(name or DEFAULT_MODEL):
        return model
    raise SetupError(
        f"--model {name}: IMAGE_MODELS does not name it. There are: {', '.join(settings.all_image_models)}."
    )


def exact_dollars(amount: float) -> str:
    return f"${amount:.4f}".removesuffix("0").removesuffix("0")


def cost_in_words(dollars: float | None, *, is_exact: bool = False) -> str:
    if not dollars:
        return "unknown (PRICES can give it)" if dollars is None else "$0.00"
    return exact_dollars(dollars) if is_exact else f"about {exact_dollars(dollars)}"
