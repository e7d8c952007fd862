"""Gemini's own API, in which a picture is part of a model's answer, and a refusal is a 200."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from openai import omit
from pydantic import AliasChoices, AliasPath, BaseModel, Field

from providers.endpoint import Headers
from providers.faults import Cause, Fault, Service, detail_of, raise_if_error
from providers.image_apis.base import Abilities, Call, Found, ImageApi, ImageRequest, Inline
from providers.prices import Used, plain_name
from providers.shapes import DISPENSABLE, Count, Image

REQUEST_BYTES = 19_500_000  # 20 MB, less room for the prompt
_BLOCKED = re.compile(r"SAFETY|PROHIBITED|RECITATION|BLOCKLIST|SPII")
_IN_TEXT = re.compile(r"data:image/[\w+.-]+;base64,([\w+/=\r\n]+)", re.ASCII)
_Text = Annotated[str | None, DISPENSABLE]


class _Part(BaseModel):
    text: _Text = None
    thought: Annotated[bool | None, DISPENSABLE] = None  # it may sketch while it thinks
    data: _Text = Field(
        None, validation_alias=AliasChoices(AliasPath("inlineData", "data"), AliasPath("inline_data", "data"))
    )

    @property
    def picture(self) -> str | None:
        """A mirror may send it as Markdown."""
        return self.data or next(reversed(_IN_TEXT.findall(self.text or "")), None)


class _Tokens(BaseModel):
    modality: _Text = None
    count: Count = Field(None, alias="tokenCount")


class _Usage(BaseModel):
    read: Count = Field(None, alias="promptTokenCount")
    answered: Count = Field(None, alias="candidatesTokenCount")
    thought: Count = Field(None, alias="thoughtsTokenCount")
    total: Count = Field(None, alias="totalTokenCount")
    by_modality: Annotated[list[_Tokens] | None, DISPENSABLE] = Field(None, alias="candidatesTokensDetails")

    def used(self, *, has_a_picture: bool) -> Used:
        read, thought = self.read or 0, self.thought or 0
        answered = self.answered or sum(each.count or 0 for each in self.by_modality or ())
        written = max(answered + thought, (self.total or 0) - read)
        painted = sum(each.count or 0 for each in self.by_modality or () if each.modality == "IMAGE")
        if has_a_picture and not painted:
            painted = answered or written - thought
        if has_a_picture and not written:  # its count leaves the picture out, so the listed price is nearer
            return Used()
        return Used(input_tokens=read, output_tokens=written, text_tokens=max(0, written - painted))


class _Reply(BaseModel):
    parts: list[_Part] | None = Field(None, validation_alias=AliasPath("candidates", 0, "content", "parts"))
    finish_reason: _Text = Field(None, validation_alias=AliasPath("candidates", 0, "finishReason"))
    finish_message: _Text = Field(None, validation_alias=AliasPath("candidates", 0, "finishMessage"))
    block_reason: _Text = Field(None, validation_alias=AliasPath("promptFeedback", "blockReason"))
    block_message: _Text = Field(None, validation_alias=AliasPath("promptFeedback", "blockReasonMessage"))
    usage: Annotated[_Usage | None, DISPENSABLE] = Field(None, alias="usageMetadata")
    error: Any = None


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
        parts = read.parts or []
        answer = [part for part in parts if not part.thought]
        is_blocked = read.block_reason or _BLOCKED.search(read.finish_reason or "")
        is_refused = is_blocked or read.finish_reason == "NO_IMAGE"  # and then what it thought of is no answer
        picture = _last_picture(answer) or (None if is_refused else _last_picture(parts))
        used = (read.usage or _Usage()).used(has_a_picture=bool(picture))
        if picture:
            return Found([Image(b64_json=picture)], used)
        raise_if_error(Service.IMAGE, read.error, self.key, used)
        said = read.finish_message or read.block_message or " ".join(part.text or "" for part in answer)
        cause = Cause.MODERATION if is_blocked else Cause.DECLINED if is_refused or said.strip() else Cause.EMPTY
        raise Fault(Service.IMAGE, cause, detail_of(said, self.key), used=used)

    def bytes_for_each(self, references: int) -> int:
        return REQUEST_BYTES * 3 // 4 // references

    def model_names(self, listing: bytes) -> list[str]:
        return [plain_name(model.name) for model in _Listing.model_validate_json(listing).models]


def _last_picture(parts: list[_Part]) -> str | None:
    return next(filter(None, (part.picture for part in reversed(parts))), None)


def _merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """All of its options are nested, so an extra one must not push out those beside it."""
    nested = {name for name in body if isinstance(body[name], dict) and isinstance(extra.get(name), dict)}
    merged = {**body, **extra} | {name: _merged(body[name], extra[name]) for name in nested}
    return {name: value for name, value in merged.items() if value is not None}
