"""Gemini's own API, in which a picture is part of a model's answer, and a refusal is a 200."""

import re
from collections.abc import Mapping
from typing import Any

from openai import omit
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from providers.endpoint import Headers
from providers.faults import Cause, Fault, Service, detail_of, raise_if_error
from providers.image_apis.base import Abilities, Call, Found, ImageApi, ImageRequest, Inline
from providers.prices import plain_name
from providers.shapes import Answer, Image

REQUEST_BYTES = 19_500_000  # 20 MB, less room for the prompt
_BLOCKED = re.compile(r"SAFETY|PROHIBITED|RECITATION|BLOCKLIST|SPII")


class _Part(BaseModel):
    text: str = ""
    thought: bool = False  # it may sketch while it thinks
    picture: str = Field(
        "", validation_alias=AliasChoices(AliasPath("inlineData", "data"), AliasPath("inline_data", "data"))
    )


class _Reply(Answer):
    parts: list[_Part] = Field([], validation_alias=AliasPath("candidates", 0, "content", "parts"))
    finish_reason: str = Field("", validation_alias=AliasPath("candidates", 0, "finishReason"))
    block_reason: str = Field("", validation_alias=AliasPath("promptFeedback", "blockReason"))


class _Listed(BaseModel):
    name: str


class _Listing(BaseModel):
    models: list[_Listed]


class Gemini(ImageApi):
    usually_can = Abilities(
        references=14,
        ratios=("1:1", "2:3", "3:2", "3:4", "4:3", "4:5", "5:4", "9:16", "16:9", "21:9"),
        most_pixels=4096**2,
        longest_edge=6336,
    )
    root = "/v1beta"
    models_path = "/models?pageSize=1000"

    @property
    def headers(self) -> Headers:
        return {"Authorization": omit, "x-goog-api-key": self.key}

    def call(self, asked: ImageRequest) -> Call:
        pictures = [
            {"inlineData": {"mimeType": each.mime_type, "data": Inline(each, as_url=False)}}
            for each in asked.references
        ]
        body = {
            "contents": [{"role": "user", "parts": [*pictures, {"text": asked.prompt}]}],
            "generationConfig": {"responseModalities": ["IMAGE"], "imageConfig": {"aspectRatio": asked.ratio}},
        }
        size = {"generationConfig": {"imageConfig": {"imageSize": "4K"}}} if asked.is_large else {}
        return Call(
            f"/models/{plain_name(self.endpoint.model)}:generateContent",
            _merged(_merged(body, self.endpoint.extra_body), size),
        )

    def result(self, reply: Any) -> Found:
        read = _Reply.model_validate(reply)
        parts = [part for part in read.parts if not part.thought]
        if images := [Image(b64_json=part.picture) for part in parts if part.picture]:
            return Found(images, read.used)
        raise_if_error(Service.IMAGE, read.error, self.key)
        words = detail_of(" ".join(part.text for part in parts), self.key)
        if read.block_reason or _BLOCKED.search(read.finish_reason):
            raise Fault(Service.IMAGE, Cause.MODERATION, words)
        is_declined = read.finish_reason == "NO_IMAGE" or (read.finish_reason == "STOP" and words)
        raise Fault(Service.IMAGE, Cause.REJECTED if is_declined else Cause.EMPTY, words)

    def bytes_for_each(self, references: int) -> int:
        return REQUEST_BYTES * 3 // 4 // references

    def model_names(self, listing: bytes) -> list[str]:
        return [plain_name(model.name) for model in _Listing.model_validate_json(listing).models]


def _merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """All of its options are nested, so an extra one must not push out those beside it."""
    nested = {name for name in body if isinstance(body[name], dict) and isinstance(extra.get(name), dict)}
    merged = {**body, **extra} | {name: _merged(body[name], extra[name]) for name in nested}
    return {name: value for name, value in merged.items() if value is not None}
