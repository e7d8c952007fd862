"""The Stable Diffusion WebUI of AUTOMATIC1111, and Forge. It paints with whichever checkpoint it has loaded."""

import re
from base64 import b64encode
from typing import Any

from openai import omit
from pydantic import BaseModel

from providers.endpoint import Headers
from providers.faults import Cause, Fault, Service
from providers.image_apis.base import ONE_MEGAPIXEL, Abilities, Call, Found, ImageApi, ImageRequest, Inline
from providers.prices import Used
from providers.shapes import Image

CROP_AND_RESIZE = 1  # its default would stretch a photo to the ratio


class _Reply(BaseModel):
    images: list[str] | None


class A1111(ImageApi):
    usually_can = Abilities(edits=False, references=1, pictures_per_request=4)  # img2img follows no instruction
    sizes = ONE_MEGAPIXEL
    models_path = "/sdapi/v1/sd-models"
    is_billed = False
    paints_anything = True

    @property
    def headers(self) -> Headers:
        """Its key is the `user:password` of `--api-auth`."""
        return {"Authorization": f"Basic {b64encode(self.key.encode()).decode()}" if self.endpoint.key else omit}

    def call(self, asked: ImageRequest) -> Call:
        edges = re.findall(r"\d+", self.options.sizes.get(asked.ratio) or "")
        fields: dict[str, Any] = dict(zip(("width", "height"), map(int, edges), strict=False))
        if references := asked.references:
            fields |= {"init_images": [Inline(references[0], as_url=False)], "resize_mode": CROP_AND_RESIZE}
        body = self.endpoint.body(model=None, prompt=asked.prompt, seed=-1, n_iter=asked.count, **fields)
        return Call("/sdapi/v1/img2img" if references else "/sdapi/v1/txt2img", body)

    def result(self, reply: Any) -> Found:
        if not (images := _Reply.model_validate(reply).images):
            raise Fault(Service.IMAGE, Cause.EMPTY)
        return Found([Image(b64_json=each) for each in images], Used())

    def model_names(self, listing: bytes) -> None:
        return None
