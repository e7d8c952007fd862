"""The settings of one image model: the default one, or one that IMAGE_MODELS names and that has a prefix."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, PositiveInt, PrivateAttr, ValidationError, ValidationInfo, field_validator

from bot import presets
from bot.presets import IMAGE_APIS, KINDS, PRESETS, Kind
from bot.values import BaseUrl, Given, JsonObject, Key, Proxy, Seconds, Url, one_of, problems_in
from providers.prices import FREE, Price, is_gpt_image
from providers.workflows import Workflow
from storage.records import DEFAULT_MODEL
from studio.ratios import RATIOS

if TYPE_CHECKING:
    from providers.image_apis.base import Abilities, ImageApi

OPENAI = "https://api.openai.com/v1"
_OF_A_HOST = {"provider", "provider_url", "image_api", "image_base_url"}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")  # which a proxy elsewhere cannot reach
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,19}")  # it must fit a button's data
_TAKEN = (DEFAULT_MODEL, "chat", "image")  # CHAT_API_KEY would be the key of the model "chat"


def is_on_host(url: str | None, default: str) -> bool:
    return url is not None and urlsplit(url).hostname == urlsplit(default).hostname


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


class ImageSettings(Given):
    provider: Annotated[str, one_of(PRESETS)] | None = Field(
        None,
        description="This names a [preset](providers.md), which gives the settings of the models that its host has: "
        f"{_listed(PRESETS)}. Other settings override it.",
    )
    provider_url: Url | None = None
    """This replaces the scheme, name and port of the preset's host, for a mirror. The paths stay."""
    api_key: Key | None = None
    """This is the key for the preset's host. It is sent to no other."""
    model_proxy: Proxy | None = None
    """The chat, image and speech models are called through this HTTP or SOCKS5 proxy."""
    image_base_url: BaseUrl = OPENAI
    """Pictures are requested from this address."""
    image_api: Annotated[str, one_of(IMAGE_APIS)] | None = Field(
        None,
        description=f"The image host speaks this API: {_listed(IMAGE_APIS)}. "
        "If unset, it is `openai` on OpenAI's host and `compatible` on any other.",
    )
    image_edits: bool = True
    """Set this `off` for a host that cannot edit. The bot then offers no Retouch and takes no photos. With `sdcpp`
    it is off unless you set it, and with `comfyui` it follows `COMFYUI_EDIT_WORKFLOW`."""
    image_api_key: Key | None = None
    """This is the image host's key. It is required only for OpenAI."""
    image_model: str = "gpt-image-2.6-flare"
    """This model paints the pictures."""
    image_quality: str = "high"
    """The image model is asked for this quality. If you set it empty, none is sent."""
    image_sizes: JsonObject | None = None
    """This JSON gives the size to request for a ratio, as in `{"16:9": "1344x768"}`. A null sends no size."""
    image_size_field: str = "size"
    """The size is sent in this field of an image request."""
    image_extra_body: JsonObject | None = None
    """This JSON is merged into each image request. A field that is set to null is left out."""
    image_prompt_prefix: str = ""
    """This text is put before each image prompt, for hosts that rewrite prompts unless told not to."""
    image_timeout: Seconds = 300
    """One request to the image model may take this many seconds. With `comfyui` it is 1800 unless you set it."""
    image_concurrency: PositiveInt = 4
    """This process paints at most this many pictures at once, and chats take turns. With `a1111`, `comfyui`
    and `sdcpp` it is 1 unless you set it."""
    sketch_quality: str | None = None
    """Sketches are painted at this quality, and four count as one picture. If unset, it is `low` for `gpt-image`
    models. With none, or if you set it empty, sketches are full pictures and count as four."""
    comfyui_workflow: Path | None = None
    """ComfyUI paints with [this workflow](providers.md#comfyui), a file in API format that holds `%prompt%`."""
    comfyui_edit_workflow: Path | None = None
    """ComfyUI retouches, and paints from a photo, with this workflow, which holds `%image%` too."""

    _name: str = PrivateAttr(DEFAULT_MODEL)
    _prefixed: dict[str, str] = PrivateAttr({})  # the names that the owner knows its settings by

    @property
    def name(self) -> str:
        return self._name

    @property
    def api(self) -> "type[ImageApi]":
        return _api_named(self.image_api or ("openai" if is_on_host(self.image_base_url, OPENAI) else "compatible"))

    @property
    def image_url(self) -> str:
        """With the API's usual path, if the address has none."""
        return self.image_base_url + ("" if urlsplit(self.image_base_url).path else self.api.root)

    @property
    def abilities(self) -> "Abilities":
        can = self.api.abilities(self.image_model)
        return can if self.image_edits else replace(can, edits=False, references=0)

    @property
    def sizes(self) -> dict[str, str | None]:
        return {**RATIOS, **self.api.sizes, **(self.image_sizes or {})}

    @property
    def rough_quality(self) -> str | None:
        """SKETCH_QUALITY, if it can reach the host."""
        if not self.abilities.has_qualities or "quality" in (self.image_extra_body or {}):
            return None
        usual = "low" if is_gpt_image(self.image_model) else None
        return usual if self.sketch_quality is None else self.sketch_quality or None

    @property
    def instead(self) -> dict[str, str]:
        """The settings that a preset has given, and the one to mend in place of each."""
        names = {}
        for kind in (each for each in KINDS if hasattr(self, f"{each}_api_key")):
            if presets.is_provided(dict(self), kind) and getattr(self, f"{kind}_api_key") == self.api_key:
                names[f"{kind.upper()}_API_KEY"] = "API_KEY"
                names[f"{kind.upper()}_BASE_URL"] = "PROVIDER_URL"
        return names

    def as_set(self, words: str) -> str:
        """The words, with each setting named as the owner has set it."""
        return _renamed(_renamed(words, self.instead), self._prefixed)

    def price_by(self, prices: Mapping[str, Price] | None) -> Price:
        """`prices` are the owner's own."""
        price = listed_price(prices, self.image_model, self.image_api)
        return price.for_sketches if price.sketch and self.image_quality == self.rough_quality else price

    @classmethod
    def _completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = presets.applied(given)
        if is_comfyui := str(given.get("image_api")).lower() == "comfyui":
            given = {"image_edits": "comfyui_edit_workflow" in given} | given
        if not is_comfyui or presets.paints_remotely(given):  # only a painter needs the files
            return given | {"comfyui_workflow": None, "comfyui_edit_workflow": None}
        wanted = ValueError("is missing: export your workflow from ComfyUI in API format, and name that file")
        return {"comfyui_workflow": wanted} | given

    @field_validator("api_key")
    @classmethod
    def _is_there_if_needed(cls, key: str | None, info: ValidationInfo) -> str | None:
        preset = PRESETS.get(info.data.get("provider") or "")
        if preset and preset.keys_at and not key:
            raise ValueError(f"is missing: make a key for {preset.title} at {preset.keys_at}")
        return key

    @field_validator("image_api_key")
    @classmethod
    def _has_image_key(cls, key: str | None, info: ValidationInfo) -> str | None:
        if not key:
            refuse_if_needed("image", OPENAI, "an OpenAI key", info.data)
        return key

    @field_validator("image_sizes")
    @classmethod
    def _maps_ratios(cls, sizes: dict[str, Any] | None) -> dict[str, Any] | None:
        if any(ratio not in RATIOS or not isinstance(size, str | None) for ratio, size in (sizes or {}).items()):
            raise ValueError(f'must map ratios ({", ".join(RATIOS)}) to sizes such as "1024x1024", or to null')
        return sizes

    @field_validator("comfyui_workflow", "comfyui_edit_workflow")
    @classmethod
    def _is_a_workflow(cls, file: Path | None, info: ValidationInfo) -> Path | None:
        is_for_edits = info.field_name == "comfyui_edit_workflow"
        if file:
            Workflow.read(file := file.expanduser(), is_for_edits=is_for_edits)
        elif is_for_edits and info.data.get("comfyui_workflow") and info.data.get("image_edits"):
            raise ValueError("is missing, and IMAGE_EDITS is on: name a workflow that holds %image%, or remove that")
        return file


_OWN = [name for name in ImageSettings.model_fields if name != "model_proxy"]


def named_in(given: Mapping[str, Any], listed: str) -> tuple[dict[str, ImageSettings], dict[str, str]]:
    """The models that are listed, from all that was given, and what is wrong with their settings."""
    models, problems = dict[str, ImageSettings](), dict[str, str]()
    names = [name for name in dict.fromkeys(re.split(r"[\s,，]+", listed.lower())) if name not in ("", DEFAULT_MODEL)]
    for name in names:
        prefix = f"{name.replace('-', '_')}_"
        own = {each: given[prefix + each] for each in _OWN if prefix + each in given}
        if not _NAME.fullmatch(name) or name in _TAKEN or any(f"{each}_" == prefix for each in _with_images(names)):
            problems["IMAGE_MODELS"] = (
                f"cannot have the name {name}: use a word of up to 20 Latin letters, such as fine"
            )
        elif not own:
            problems[f"{prefix}image_model".upper()] = (
                f"is missing, and no other setting of a model has {prefix.upper()}"
            )
        elif why := _why_it_needs_a_host(name, own, given):
            problems[f"{prefix}provider".upper()] = f"is missing: {why}"
        else:
            values, prefixed = _values_of(own, given), _prefixed(prefix, own)
            try:
                models[name] = model = ImageSettings.model_validate(values)
                model._name, model._prefixed = name, prefixed
                if not model.api.is_billed and urlsplit(model.image_base_url).hostname in _THIS_MACHINE:
                    model.model_proxy = None
            except ValidationError as error:
                problems |= {prefixed.get(at, at): _renamed(why, prefixed) for at, why in problems_in(error).items()}
    return models, problems


def listed_price(prices: Mapping[str, Price] | None, image_model: str, image_api: str | None) -> Price:
    free = {} if not image_api or _api_named(image_api).is_billed else {image_model: FREE}
    return presets.prices_with({**free, **(prices or {})})[image_model]


def refuse_if_needed(kind: Kind, default_url: str, wanted: str, known: dict[str, Any]) -> None:
    if is_on_host(known.get(f"{kind}_base_url"), default_url) and not presets.is_provided(known, kind):
        one_key = "" if known.get("provider") else ", or set PROVIDER and API_KEY"
        raise ValueError(f"is missing: give {wanted}, or set {kind.upper()}_BASE_URL to another host{one_key}")


def _why_it_needs_a_host(name: str, own: Mapping[str, Any], given: Mapping[str, Any]) -> str | None:
    """Where a model would be on the default's host by an oversight."""
    if own.keys() & _OF_A_HOST:
        return None
    host = str(given.get("image_api") or given.get("provider") or "openai").lower()
    if name in PRESETS and name != host and own.keys() & {"api_key", "image_api_key"}:
        return f"without it, the key for {PRESETS[name].title} would go to the default model's host"
    if (
        host == "comfyui"
        and "image_model" in own
        and "comfyui_workflow" not in own
        and not presets.paints_remotely(given)
    ):
        return f"without it, the default's ComfyUI workflow would paint, and not {own['image_model']}"
    return None


def _values_of(own: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A model with a host of its own inherits nothing, so that no key goes to a host that it is not for."""
    shared = {name: given[name] for name in ("model_proxy", "painters") if name in given}
    if own.keys() & _OF_A_HOST:
        needed = ValueError(
            "is missing, but PROVIDER_URL and API_KEY need it. With IMAGE_API, set IMAGE_BASE_URL and IMAGE_API_KEY"
        )
        return shared | ({"provider": needed} if own.keys() & {"provider_url", "api_key"} else {}) | own
    values = shared | {name: given[name] for name in _OWN if name in given}
    key_name = "api_key" if presets.is_provided(values, "image") else "image_api_key"
    return values | {key_name if name.endswith("api_key") else name: value for name, value in own.items()}


def _prefixed(prefix: str, own: Mapping[str, Any]) -> dict[str, str]:
    keys = ["api_key", "image_api_key"] if any(name.endswith("api_key") for name in own) else []
    names = _OWN if own.keys() & _OF_A_HOST else [*own, *keys]
    return {name.upper(): (prefix + name).upper() for name in names}


def _with_images(names: Iterable[str]) -> list[str]:
    """FINE_IMAGE_API_KEY would be the API_KEY of a model "fine-image" too."""
    return [f"{name.replace('-', '_')}_image" for name in names]


def _renamed(words: str, names: Mapping[str, str]) -> str:
    return re.sub(r"\b[A-Z][A-Z_]+\b", lambda found: names.get(found[0], found[0]), words)


def _api_named(name: str) -> "type[ImageApi]":
    from providers.image_apis import APIS  # which takes a second to import

    return APIS[name]
