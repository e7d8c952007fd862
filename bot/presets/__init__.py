"""The presets, one file for each value of PROVIDER, and the settings that they stand for."""

import re
import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from providers.prices import Price, Prices

Kind = Literal["chat", "image"]
KINDS: tuple[Kind, ...] = ("chat", "image")


class Section(BaseModel, extra="forbid"):
    path: str
    settings: dict[str, str]
    for_its_model: dict[str, str] = {}  # which another model of the same host might refuse


class Preset(BaseModel, extra="forbid"):
    title: str
    host: str
    keys_at: str | None = None  # None for a server of one's own, which needs no key
    priced_on: date
    chat: Section | None = None
    image: Section | None = None
    prices: dict[str, Price] = {}

    def section(self, kind: Kind) -> Section | None:
        return self.chat if kind == "chat" else self.image

    def settings_for(self, kind: Kind, given: dict[str, Any]) -> dict[str, str]:
        if not (section := self.section(kind)):
            return {}
        own_model = section.settings[f"{kind}_model"]
        return section.settings | (section.for_its_model if given.get(f"{kind}_model", own_model) == own_model else {})

    def base_url(self, kind: Kind, mirror: str | None = None) -> str | None:
        section, origin = self.section(kind), re.match(r"\w+://[^/?#]+", mirror or self.host)
        return origin[0] + section.path if section and origin else None


PRESETS = {
    file.stem: Preset.model_validate(tomllib.loads(file.read_text("utf-8")))
    for file in sorted(Path(__file__).parent.glob("*.toml"))
}
PRICES = {model: price for preset in PRESETS.values() for model, price in preset.prices.items()}
IMAGE_APIS = ["compatible", *(preset.image.settings["image_api"] for preset in PRESETS.values() if preset.image)]
PRICED_ON = min(preset.priced_on for preset in PRESETS.values())


def applied(given: dict[str, Any]) -> dict[str, Any]:
    """The settings with what the presets add. One that cannot stand is replaced by its ValueError."""
    if "provider" not in given:  # such names may be another program's
        given = {name: value for name, value in given.items() if name not in ("api_key", "provider_url")}
    for kind in KINDS:
        given = _defaults(given, kind) | given | _crossed_key(given, kind)
    return given


def prices_with(own: Mapping[str, Price] | None) -> Prices:
    return Prices({**PRICES, **(own or {})})


def paints_remotely(given: Mapping[str, Any]) -> bool:
    return str(given.get("painters")).lower() == "remote"


def is_provided(settings: dict[str, Any], kind: Kind) -> bool:
    """Whether that kind of model is at the very address that PROVIDER stands for, and so may be sent API_KEY."""
    provider, lender = _named(settings, "provider"), _lender(settings, kind)
    url = provider.base_url(kind, settings.get("provider_url")) if provider and lender in (None, provider) else None
    return url is not None and url == settings.get(f"{kind}_base_url", url).rstrip("/")


def _defaults(given: dict[str, Any], kind: Kind) -> dict[str, Any]:
    provider, url = _named(given, "provider"), f"{kind}_base_url"
    if provider and is_provided(given, kind):
        host = {url: provider.base_url(kind, given.get("provider_url")), f"{kind}_api_key": given.get("api_key")}
        return provider.settings_for(kind, given) | host
    if lender := _lender(given, kind):
        is_needed = lender.keys_at and url not in given and not paints_remotely(given)
        key = ValueError(f"is missing: give a key for {lender.title}, with IMAGE_BASE_URL={lender.base_url(kind)}")
        return lender.settings_for(kind, given) | {
            url: lender.base_url(kind),
            "image_api_key": key if is_needed else None,
        }
    if provider and f"{kind}_api_key" not in given:
        return {url: ValueError(f"is missing: {provider.title} has no {kind} model, so name a host that has one")}
    return {}


def _crossed_key(given: dict[str, Any], kind: Kind) -> dict[str, ValueError]:
    """A preset has changed the default host, so a key that is left from before would go to the wrong one."""
    key, url = f"{kind}_api_key", f"{kind}_base_url"
    if key not in given or url in given or not (_named(given, "provider") or _lender(given, kind)):
        return {}
    advice = ". If it is left from before PROVIDER, which uses API_KEY, remove it" if is_provided(given, kind) else ""
    return {key: ValueError(f"needs {url.upper()} beside it, to say which host it is for{advice}")}


def _lender(settings: dict[str, Any], kind: Kind) -> Preset | None:
    """IMAGE_API alone brings the model and the rest that suit it. OpenAI's are the defaults anyway."""
    preset = _named(settings, "image_api")
    return preset if kind == "image" and preset is not PRESETS["openai"] else None


def _named(settings: dict[str, Any], name: str) -> Preset | None:
    return PRESETS.get(str(settings.get(name)).lower())
