"""Image generations and edits."""

import asyncio
import base64
import secrets
import time
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from aiohttp import web

from sandbox.loopback import Json, Upload
from sandbox.models import painter
from sandbox.models.dialects import DIALECTS, Host, edit_state_of
from sandbox.models.endpoint import Call, Endpoint, interrupt
from sandbox.models.other_apis import api_at
from sandbox.models.script import Rejected, Reply

_PROMPT_LENGTH = 32_000


@dataclass
class ImageCall(Call):
    picture: bytes = field(default=b"", repr=False)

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
            call.picture = await self._paint(call) if reply.picture is None else reply.picture
        if call.api:
            return web.json_response(call.api.hand_over(call.picture))
        dialect, name = DIALECTS[self.dialect], f"{secrets.token_hex(8)}.png"
        self._linked[name] = call.picture
        image = dialect.hand_over(call.picture, f"{request.url.origin()}/pictures/{name}")
        if reply.revised_prompt is not None:
            image["revised_prompt"] = reply.revised_prompt
        answer: Json = {"created": int(time.time()), dialect.list_field: [image]}
        if self.dialect == "openai":
            image["encrypted_edit_state"] = edit_state_of(call.picture)
            answer["usage"] = _usage(call)
        return web.json_response(answer, headers=reply.headers)

    async def _paint(self, call: ImageCall) -> bytes:
        self._painted += 1
        if self.tiny:
            return painter.swatch(self._painted)
        size = call.api.size(call) if call.api else DIALECTS[self.dialect].size_of(call)
        return await asyncio.to_thread(painter.landscape, f"{self._painted} {call.prompt}", size)


def _as_upload(text: str) -> Upload:
    head, _comma, data = text.rpartition(",")
    return Upload(
        "", "inline", head.removeprefix("data:").removesuffix(";base64"), base64.b64decode(data, validate=True)
    )


def _usage(call: ImageCall) -> Json:
    read = {"text_tokens": len(call.prompt) // 4, "image_tokens": 500 * len(call.uploads)}
    tokens_in, tokens_out = sum(read.values()), 130 if call.body.get("quality") == "low" else 1300
    return {
        "input_tokens": tokens_in,
        "input_tokens_details": read,
        "output_tokens": tokens_out,
        "total_tokens": tokens_in + tokens_out,
    }
