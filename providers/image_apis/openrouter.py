"""OpenRouter's Image API, which has one route for painting and for editing, and says what each picture cost."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from providers.faults import Cause, Fault
from providers.image_apis.base import Abilities, Call, ImageApi, ImageRequest, Inline
from providers.prices import is_gpt_image

REQUEST_BYTES = 20_000_000  # a cautious figure: the limit is that of whichever company serves the model
_ALWAYS_TAKEN = {"model", "prompt", "provider"}


class _Listed(BaseModel):
    id: str
    supported_parameters: dict[str, Any] | None = None


class _Listing(BaseModel):
    data: list[_Listed]


class OpenRouter(ImageApi):
    # What its GPT and Gemini models have in common.
    usually_can = Abilities(references=14, ratios=("1:1", "2:3", "3:2", "3:4", "4:3", "9:16", "16:9", "21:9"))
    root = "/api/v1"
    models_path = "/images/models"
    lists_all_models = False

    @classmethod
    def abilities(cls, model: str) -> Abilities:
        return (
            replace(cls.usually_can, pictures_per_request=10, has_qualities=True)
            if is_gpt_image(model)
            else cls.usually_can
        )

    def call(self, asked: ImageRequest) -> Call:
        pictures = [{"type": "image_url", "image_url": {"url": Inline(each)}} for each in asked.references]
        body = self.endpoint.body(
            prompt=asked.prompt,
            aspect_ratio=asked.ratio,
            quality=asked.rough_quality or self.options.quality,
            n=asked.count if asked.count > 1 else None,
            input_references=pictures or None,
        )
        return Call("/images", body)

    def was_free(self, fault: Fault) -> bool:
        """It bills no picture that it has failed, whatever tokens it counts."""
        has_failed_it = fault.is_answered or fault.cause == Cause.EMPTY
        return (has_failed_it or fault.cause.is_free) and not fault.used.dollars

    def bytes_for_each(self, references: int) -> int:
        return REQUEST_BYTES * 3 // 4 // references

    def fields_lacking(self, listing: bytes) -> list[str]:
        models = {each.id: each.supported_parameters for each in _Listing.model_validate_json(listing).data}
        if (taken := models.get(self.endpoint.model)) is None:
            return []
        return sorted(self.call(ImageRequest("")).body.keys() - taken.keys() - _ALWAYS_TAKEN)
