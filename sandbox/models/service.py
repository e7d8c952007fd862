"""The model endpoints on one server."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from aiohttp import web

from sandbox.loopback import Json, serving
from sandbox.models.chat import Chat
from sandbox.models.endpoint import bad_key, respond
from sandbox.models.images import Images
from sandbox.models.other_apis import OPENROUTER_MODELS
from sandbox.models.script import Reply
from sandbox.models.speech import Speech

_PAINTING_PATHS = (
    *("/v1/images/generations", "/v1/images/edits", "/api/v1/images", "/v1beta/models/{model}:generateContent"),
    *("/sdapi/v1/txt2img", "/sdapi/v1/img2img"),
)
_LISTINGS: dict[str, object] = {
    "/api/v1/images/models": {
        "data": [
            {"id": name, "supported_parameters": {each: {} for each in taken}}
            for name, taken in OPENROUTER_MODELS.items()
        ]
    },
    "/v1beta/models": {"models": [{"name": "models/gemini-nano-banana-2.1"}]},
    "/sdapi/v1/sd-models": [{"title": "ink.safetensors"}],
}


class Models:
    def __init__(self) -> None:
        self.root = self.url = ""
        self.chat = Chat(f"sk-chat-{secrets.token_hex(12)}")
        self.images = Images(f"sk-image-{secrets.token_hex(12)}")
        self.speech = Speech(self.images.key)
        self.listed = [
            "deepseek-flash",
            "gpt-image-2.6-flare",
            "gpt-image-2.6-sunburst",
            "gpt-transcribe",
            "sd-cpp-local",
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        routes = [
            *(web.post(f"{root}/chat/completions", self.chat.handle) for root in ("/v1", "/api/v1", "/v1beta/openai")),
            *(web.post(f"{root}/audio/transcriptions", self.speech.handle) for root in ("/v1", "/api/v1")),
            *(web.post(path, self.images.handle) for path in _PAINTING_PATHS),
            web.get("/v1/models", self._describe),
            web.get("/v1/models/{name}", self._describe),
            *(web.get(path, self._list) for path in _LISTINGS),
            web.get("/pictures/{name}", self.images.download),
        ]
        async with serving(routes) as root:
            self.root, self.url = root, f"{root}/v1"
            yield self

    def use_one_key(self) -> str:
        self.images.key = self.speech.key = self.chat.key
        return self.chat.key

    async def _list(self, request: web.Request) -> web.Response:
        return web.json_response(_LISTINGS[request.path]) if self.images.admits(request) else respond(bad_key().reply)

    async def _describe(self, request: web.Request) -> web.Response:
        if not (self.chat.admits(request) or self.images.admits(request)):
            return respond(bad_key().reply)
        name = request.match_info.get("name")
        if name is None:
            return web.json_response({"object": "list", "data": list(map(_model, self.listed))})
        if name not in self.listed:
            return respond(Reply.error(404, f"The model '{name}' does not exist.", code="model_not_found"))
        return web.json_response(_model(name))


def _model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "sandbox"}
