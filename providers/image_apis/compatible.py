"""OpenAI's Images API, as OpenAI serves it and as others do."""

import json
import random
import re
from contextlib import suppress
from dataclasses import replace

from providers.image_apis.base import (
    ONE_MEGAPIXEL,
    Abilities,
    Call,
    ImageApi,
    ImageRequest,
    Inline,
)
from providers.prices import is_gpt_image

DATA_URL_LENGTH = 20_971_520
_SD_SETTINGS = re.compile(r"<sd_cpp_extra_args>(.*?)</sd_cpp_extra_args>")


class Compatible(ImageApi):
    """Edits go as a form, which is all that most such hosts read."""

    usually_can = Abilities(has_qualities=True)

    @classmethod
    def abilities(cls, model: str) -> Abilities:
        """With any other model, many hosts pass over `n`."""
        return replace(cls.usually_can, pictures_per_request=10) if is_gpt_image(model) else cls.usually_can

    def call(self, asked: ImageRequest) -> Call:
        state = asked.references[0].edit_state if asked.references else None
        body = self.endpoint.body(prompt=asked.prompt, **self._fields(asked), encrypted_edit_state=state)
        return Call("/images/edits" if asked.references else "/images/generations", body, asked.references)

    def _fields(self, asked: ImageRequest) -> dict[str, object]:
        return {
            self.options.size_field: self.options.sizes.get(asked.ratio),
            "quality": asked.rough_quality or self.options.quality,
            "n": asked.count if asked.count > 1 else None,
        }


class OpenAI(Compatible):
    """Edits go as JSON, since only there can OpenAI be told not to keep one for 30 days."""

    usually_can = Abilities(pictures_per_request=10, has_qualities=True, most_pixels=8_294_400, longest_edge=3840)

    def call(self, asked: ImageRequest) -> Call:
        call = super().call(asked)
        if not asked.references:
            return call
        images = [{"image_url": Inline(each)} for each in asked.references]
        return Call(call.path, self.endpoint.body(**call.body | {"images": images, "store": False}))

    def _fields(self, asked: ImageRequest) -> dict[str, object]:
        fields = super()._fields(asked)
        if asked.is_large and (size := self.can.largest(asked.ratio)):
            fields[self.options.size_field] = "{}x{}".format(*size)
        # A sketch is never anyone's original, and a JPEG is a tenth of the bytes to wait for.
        return fields | ({"output_format": "jpeg", "output_compression": 85} if asked.rough_quality else {})

    def bytes_for_each(self, references: int) -> int:
        return (DATA_URL_LENGTH - len("data:image/jpeg;base64,")) // 4 * 3


class StableDiffusionCpp(Compatible):
    """Its seed is always 42 unless a tag in the prompt gives another."""

    usually_can = Abilities(pictures_per_request=4)
    root = "/v1"
    sizes = ONE_MEGAPIXEL
    is_billed = False

    def call(self, asked: ImageRequest) -> Call:
        settings = {"seed": random.randrange(2**31)}
        if own := _SD_SETTINGS.search(asked.prompt):  # from IMAGE_PROMPT_PREFIX; the server reads only one
            with suppress(ValueError, TypeError):
                settings |= json.loads(own[1])
        tag = f"<sd_cpp_extra_args>{json.dumps(settings)}</sd_cpp_extra_args>"
        return super().call(replace(asked, prompt=f"{_SD_SETTINGS.sub('', asked.prompt).strip()} {tag}"))
