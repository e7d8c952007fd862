"""OpenAI's Images API, as OpenAI serves it and as others do."""

import json
import random
import re
from collections.abc import Sequence
from contextlib import suppress

from providers.image_apis.base import ONE_MEGAPIXEL, Abilities, Call, ImageApi, Inline, Reference

DATA_URL_LENGTH = 20_971_520
_SD_SETTINGS = re.compile(r"<sd_cpp_extra_args>(.*?)</sd_cpp_extra_args>")


class Compatible(ImageApi):
    """Edits go as a form, which is all that most such hosts read."""

    can = Abilities(pictures_per_request=10)

    def call(self, prompt: str, ratio: str, references: Sequence[Reference]) -> Call:
        fields = {self.options.size_field: self.options.sizes.get(ratio), "quality": self.options.quality}
        if not references:
            return Call("/images/generations", self.endpoint.body(prompt=prompt, **fields))
        body = self.endpoint.body(prompt=prompt, **fields, encrypted_edit_state=references[0].edit_state)
        return Call("/images/edits", body, references)


class OpenAI(Compatible):
    """Edits go as JSON, since only there can OpenAI be told not to keep one for 30 days."""

    def call(self, prompt: str, ratio: str, references: Sequence[Reference]) -> Call:
        call = super().call(prompt, ratio, references)
        if not references:
            return call
        images = [{"image_url": Inline(each)} for each in references]
        return Call(call.path, self.endpoint.body(**call.body | {"images": images, "store": False}))

    def bytes_for_each(self, references: int) -> int:
        return (DATA_URL_LENGTH - len("data:image/jpeg;base64,")) // 4 * 3


class StableDiffusionCpp(Compatible):
    """Its seed is always 42 unless a tag in the prompt gives another."""

    can = Abilities(pictures_per_request=4)
    root = "/v1"
    sizes = ONE_MEGAPIXEL
    is_billed = False

    def call(self, prompt: str, ratio: str, references: Sequence[Reference]) -> Call:
        settings = {"seed": random.randrange(2**31)}
        if own := _SD_SETTINGS.search(prompt):  # from IMAGE_PROMPT_PREFIX; the server reads only one
            with suppress(ValueError, TypeError):
                settings |= json.loads(own[1])
        tag = f"<sd_cpp_extra_args>{json.dumps(settings)}</sd_cpp_extra_args>"
        return super().call(f"{_SD_SETTINGS.sub('', prompt).strip()} {tag}", ratio, references)
