"""Image generations and edits."""

import asyncio
import base64
import secrets
import time
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from aiohttp import web

from prompts.messages import ENLARGE, FINISH
from sandbox.loopback import Json, Upload
from sandbox.models import painter
from sandbox.models.dialects import DIALECTS, Host, edit_state_of
from sandbox.models.endpoint import Call, Endpoint, interrupt
from sandbox.models.other_apis import api_at
from sandbox.models.script import Rejected, Reply

_PROMPT_LENGTH = 32_000


@dataclass
class ImageCall(Call):
    pictures: list[bytes] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        self.api = api_at(self.path)
        inline = (
            self.api.references(self.body) if self.api else [each["image_url"] for each in self.body.get("images", [])]
        )
        self.uploads += map(_as_upload, inline)

    @property
    def prompt(self) -> str:
        return self.api.prompt(self.body) if self.api else str(self.body.get("prompt", ""))

    @property
    def picture(self) -> bytes:
        return self.pictures[0] if self.pictures else b""

    @property
    def count(self) -> int:
        return int(self.body.get("n") or self.body.get("n_iter") or 1)

    @property
    def is_edit(self) -> bool:
        return self.path.endswith("/edits") or bool(self.uploads)


class Images(Endpoint[ImageCall]):
    call_type = ImageCall
    dialect: Host = "openai"
    has_edits = True
    paint_seconds = 0.0
    one_at_a_time = False  # as on a single GPU
    tiny = False  # swatches that cost nothing to make, in place of landscapes

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self._easel = asyncio.Lock()
        self._painted = 0
        self._seeds: dict[int, str] = {}
        self._linked: dict[str, bytes] = {}

    async def download(self, request: web.Request) -> web.Response:
        if (picture := self._linked.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.Response(body=picture, content_type="image/png")

    def admits(self, request: web.Request) -> bool:
        api = api_at(request.path)
        return api.admits(request, self.key) if api and self.key else super().admits(request)

    def _is_an_order(self, call: ImageCall) -> bool:
        return bool(call.prompt)

    def _check(self, call: ImageCall) -> None:
        if call.is_edit and not self.has_edits:
            raise Rejected("Not Found", "not_found", 404)
        if not 1 <= len(call.prompt) <= _PROMPT_LENGTH:
            raise Rejected(f"The prompt must have 1 to {_PROMPT_LENGTH} characters.")
        if call.is_edit and not call.uploads:
            raise Rejected("Missing required parameter: 'image'.", "missing_required_parameter")
        if call.api:
            call.api.size(call)
        else:
            DIALECTS[self.dialect].check(call)

    def _word(self, rejection: Rejected) -> Reply:
        if DIALECTS[self.dialect].plain_errors:
            return replace(rejection.reply, body={"code": str(rejection.reply.status), "error": str(rejection)})
        return rejection.reply

    async def _answer(self, request: web.Request, call: ImageCall, reply: Reply) -> web.Response:
        async with self._easel if self.one_at_a_time else nullcontext():
            await interrupt(request, reply)
            await asyncio.sleep(self.paint_seconds)
            painting = (self._paint(call) for _ in range(call.count))
            call.pictures = await asyncio.gather(*painting) if reply.picture is None else [reply.picture] * call.count
        if call.api:
            return web.json_response(call.api.hand_over(call.pictures))
        images = [self._hand_over(request, picture, reply) for picture in call.pictures]
        answer: Json = {"created": int(time.time()), DIALECTS[self.dialect].list_field: images}
        if self.dialect == "openai":
            answer["usage"] = _usage(call)
        return web.json_response(answer, headers=reply.headers)

    def _hand_over(self, request: web.Request, picture: bytes, reply: Reply) -> Json:
        self._linked[name := f"{secrets.token_hex(8)}.png"] = picture
        image = DIALECTS[self.dialect].hand_over(picture, f"{request.url.origin()}/pictures/{name}")
        if reply.revised_prompt is not None:
            image["revised_prompt"] = reply.revised_prompt
        if self.dialect == "openai":
            image["encrypted_edit_state"] = edit_state_of(picture)
        return image

    async def _paint(self, call: ImageCall) -> bytes:
        """A finished sketch, or a large picture, is the same landscape again."""
        self._painted += 1
        size = call.api.size(call) if call.api else DIALECTS[self.dialect].size_of(call)
        if self.tiny:
            return painter.swatch(self._painted, size)
        is_kept = call.uploads and call.prompt.startswith((FINISH, ENLARGE))
        seed = self._seeds.get(hash(call.uploads[0].data), "") if is_kept else f"{self._painted} {call.prompt}"
        picture = await asyncio.to_thread(painter.landscape, seed, size)
        self._seeds[hash(picture)] = seed
        return picture


def _as_upload(text: str) -> Upload:
    head, _comma, data = text.rpartition(",")
    return Upload(
        "", "inline", head.removeprefix("data:").removesuffix(";base64"), base64.b64decode(data, validate=True)
    )


def _usage(call: ImageCall) -> Json:
    read = {"text_tokens": len(call.prompt) // 4, "image_tokens": 500 * len(call.uploads)}
    tokens_in, tokens_out = sum(read.values()), call.count * (130 if call.body.get("quality") == "low" else 1300)
    return {
        "input_tokens": tokens_in,
        "input_tokens_details": read,
        "output_tokens": tokens_out,
        "total_tokens": tokens_in + tokens_out,
    }
