"""How image hosts differ: what each refuses, and how it hands a picture over."""

import base64
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sandbox.loopback import Json, picture_header
from sandbox.models.endpoint import Call
from sandbox.models.script import Rejected

Host = Literal["openai", "stable-diffusion.cpp", "localai", "siliconflow", "xai", "zhipu", "seedream"]

_EDITABLE_TYPES = {"image/png", "image/jpeg", "image/webp"}


@dataclass(frozen=True)
class Dialect:
    check: Callable[[Call], None] = lambda call: None
    size_field: str = "size"
    list_field: str = "data"
    gives_url: bool = False
    plain_errors: bool = False  # `error` is a string

    def size_of(self, call: Call) -> tuple[int, int]:
        return _edges(call.body.get(self.size_field)) or (1024, 1024)

    def hand_over(self, picture: bytes, url: str) -> Json:
        return {"url": url} if self.gives_url else {"b64_json": base64.b64encode(picture).decode()}


def edit_state_of(picture: bytes) -> str:
    return f"state-{hashlib.sha256(picture).hexdigest()}"


def _edges(size: object) -> tuple[int, int] | None:
    found = re.fullmatch(r"([1-9]\d{0,3})x([1-9]\d{0,3})", str(size))
    return (int(found[1]), int(found[2])) if found else None


def _refuse_fields(call: Call, *names: str) -> None:
    for name in names:
        if name in call.body:
            raise Rejected(f"Unknown parameter: '{name}'.", "unknown_parameter")


def _check_quality(call: Call, *known: str) -> None:
    if call.body.get("quality") not in (None, *known):
        raise Rejected(f"Invalid quality '{call.body['quality']}'.")


def _check_size(call: Call, fits: Callable[[int, int], bool], *named: str) -> None:
    """`fits` is given the short edge, then the long one."""
    size = call.body.get("size")
    if size not in (None, *named) and not ((edges := _edges(size)) and fits(*sorted(edges))):
        raise Rejected(f"Invalid size '{size}'.")


def _fits_gpt_image(short: int, long: int) -> bool:
    return short % 16 == long % 16 == 0 and long <= min(3840, 3 * short) and 655_360 <= short * long <= 8_294_400


def _check_openai(call: Call) -> None:
    _refuse_fields(call, "style", "response_format", "input_fidelity", "user")
    _check_quality(call, "low", "medium", "high", "xhigh", "max", "auto")
    _check_size(call, _fits_gpt_image, "auto")
    if any(len(each["image_url"]) > 20_971_520 for each in call.body.get("images", [])):
        raise Rejected("An image_url is too long.")
    if "json" not in call.headers["Content-Type"]:
        _refuse_fields(call, "store")
    if len(call.uploads) > 16:
        raise Rejected("An edit takes at most 16 images.")
    for upload in call.uploads:
        header = picture_header(upload.data)
        if not header or not {upload.mime_type, f"image/{header.format}".lower()} <= _EDITABLE_TYPES:
            raise Rejected(f"'{upload.name}' is not a PNG, JPEG or WebP image.", "invalid_image_file")
    state = call.body.get("encrypted_edit_state")
    if state is not None and not (call.uploads and state == edit_state_of(call.uploads[0].data)):
        raise Rejected("The edit state does not belong to the first image.")


def _check_siliconflow(call: Call) -> None:
    if not _edges(call.body.get("image_size")):
        raise Rejected("`image_size` is required.")


# These two hosts have sizes and qualities of their own. The figures are examples that OpenAI's defaults do not pass.
def _check_zhipu(call: Call) -> None:
    _check_quality(call, "standard", "hd")
    _check_size(call, lambda short, long: short % 32 == long % 32 == 0 and short >= 512 and long <= 2048)


def _check_seedream(call: Call) -> None:
    _check_quality(call)
    _check_size(call, lambda short, long: short * long >= 2560 * 1440, "2K", "4K")


DIALECTS: dict[Host, Dialect] = {
    "openai": Dialect(_check_openai),
    "stable-diffusion.cpp": Dialect(lambda call: _refuse_fields(call, "store", "images", "encrypted_edit_state")),
    "localai": Dialect(gives_url=True),
    "siliconflow": Dialect(_check_siliconflow, size_field="image_size", list_field="images", gives_url=True),
    "xai": Dialect(lambda call: _refuse_fields(call, "size"), gives_url=True, plain_errors=True),
    "zhipu": Dialect(_check_zhipu, gives_url=True),
    "seedream": Dialect(_check_seedream, gives_url=True),
}
