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
from sandbox.models.script import Reply
from sandbox.models.speech import Speech


class Models:
    def __init__(self) -> None:
        self.url = ""
        self.chat = Chat(f"sk-chat-{secrets.token_hex(12)}")
        self.images = Images(f"sk-image-{secrets.token_hex(12)}")
        self.speech = Speech(self.images.key)
        self.listed = ["deepseek-flash", "gpt-image-2.6-flare", "gpt-image-2.6-sunburst", "gpt-transcribe"]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        routes = [
            web.post("/v1/chat/completions", self.chat.handle),
            web.post("/v1/images/generations", self.images.handle),
            web.post("/v1/images/edits", self.images.handle),
            web.post("/v1/audio/transcriptions", self.speech.handle),
            web.get("/v1/models", self._describe),
            web.get("/v1/models/{name}", self._describe),
            web.get("/pictures/{name}", self.images.download),
        ]
        async with serving(routes) as root:
            self.url = f"{root}/v1"
            yield self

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
