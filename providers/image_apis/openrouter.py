"""OpenRouter's Image API, which has one route for painting and for editing, and says what each picture cost."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from providers.image_apis.base import Abilities, Call, ImageApi, Inline, Reference

REQUEST_BYTES = 20_000_000  # a cautious figure: the limit is that of whichever company serves the model
_ALWAYS_TAKEN = {"model", "prompt", "provider"}


class _Listed(BaseModel):
    id: str
    supported_parameters: dict[str, Any] | None = None


class _Listing(BaseModel):
    data: list[_Listed]


class OpenRouter(ImageApi):
    # What its GPT and Gemini models have in common.
    can = Abilities(references=14, ratios=("1:1", "2:3", "3:2", "3:4", "4:3", "9:16", "16:9", "21:9"))
    root = "/api/v1"
    models_path = "/images/models"
    lists_all_models = False

    def call(self, prompt: str, ratio: str, references: Sequence[Reference]) -> Call:
        pictures = [{"type": "image_url", "image_url": {"url": Inline(each)}} for each in references]
        fields = {"aspect_ratio": ratio, "quality": self.options.quality, "input_references": pictures or None}
        return Call("/images", self.endpoint.body(prompt=prompt, **fields))

    def bytes_for_each(self, references: int) -> int:
        return REQUEST_BYTES * 3 // 4 // references

    def fields_lacking(self, listing: bytes) -> list[str]:
        models = {each.id: each.supported_parameters for each in _Listing.model_validate_json(listing).data}
        if (taken := models.get(self.endpoint.model)) is None:
            return []
        return sorted(self.call("", "1:1", []).body.keys() - taken.keys() - _ALWAYS_TAKEN)
