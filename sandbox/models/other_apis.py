"""The image APIs that are not OpenAI's: how each takes an order, refuses, and hands a picture over."""

import base64
from abc import ABC, abstractmethod

from aiohttp import web

from sandbox.loopback import Json
from sandbox.models.endpoint import Call
from sandbox.models.script import Rejected

RATIOS = ("1:1", "2:3", "3:2", "3:4", "4:3", "4:5", "5:4", "9:16", "16:9", "21:9")
OPENROUTER_COST = 0.0417
OPENROUTER_MODELS = {
    "openai/gpt-image-2.6-flare": ("aspect_ratio", "quality", "n", "input_references"),
    "google/gemini-nano-banana-2.1": ("aspect_ratio", "resolution", "input_references"),
}


class Api(ABC):
    def admits(self, request: web.Request, key: str) -> bool:
        return request.headers.get("Authorization") == f"Bearer {key}"

    def prompt(self, body: Json) -> str:
        return str(body.get("prompt", ""))

    @abstractmethod
    def references(self, body: Json) -> list[str]:
        """In base64, with or without the head of a data URL."""

    @abstractmethod
    def size(self, call: Call) -> tuple[int, int]:
        """Raises Rejected for anything in the request that the host would not take."""

    @abstractmethod
    def hand_over(self, pictures: list[bytes]) -> Json: ...


class OpenRouter(Api):
    def references(self, body: Json) -> list[str]:
        return [each["image_url"]["url"] for each in body.get("input_references", [])]

    def size(self, call: Call) -> tuple[int, int]:
        if (model := call.body["model"]) not in OPENROUTER_MODELS:
            raise Rejected(f"{model} is not a valid model ID")
        if unknown := call.body.keys() - {"model", "prompt", *OPENROUTER_MODELS[model]}:
            raise Rejected(f"{model} does not support {min(unknown)}")
        return _size_at(call.body.get("aspect_ratio", "1:1"))

    def hand_over(self, pictures: list[bytes]) -> Json:
        usage = {"prompt_tokens": 90, "completion_tokens": 1300, "total_tokens": 1390, "cost": OPENROUTER_COST}
        return {"created": 0, "data": [{"b64_json": _encoded(each)} for each in pictures], "usage": usage}


class Gemini(Api):
    def admits(self, request: web.Request, key: str) -> bool:
        return request.headers.get("x-goog-api-key") == key and "Authorization" not in request.headers

    def prompt(self, body: Json) -> str:
        return "".join(part.get("text", "") for part in self._parts(body))

    def references(self, body: Json) -> list[str]:
        return [part["inlineData"]["data"] for part in self._parts(body) if "inlineData" in part]

    def size(self, call: Call) -> tuple[int, int]:
        if unknown := call.body.keys() - {"contents", "generationConfig", "safetySettings"}:
            raise Rejected(f"Invalid JSON payload received. Unknown name {min(unknown)}")
        if int(call.headers["Content-Length"]) > 20_000_000:
            raise Rejected("Request payload size exceeds the limit.")
        return _size_at(call.body["generationConfig"]["imageConfig"]["aspectRatio"])

    def hand_over(self, pictures: list[bytes]) -> Json:
        trial = {"thought": True, "inlineData": {"mimeType": "image/png", "data": _encoded(b"a first try")}}
        parts = [
            trial,
            {"text": "Here it is."},
            {"inlineData": {"mimeType": "image/png", "data": _encoded(pictures[0])}},
        ]
        usage = {"promptTokenCount": 90, "candidatesTokenCount": 1120, "totalTokenCount": 1210}
        return {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}], "usageMetadata": usage}

    def _parts(self, body: Json) -> list[Json]:
        return [part for content in body.get("contents", []) for part in content["parts"]]


class WebUi(Api):
    def admits(self, request: web.Request, key: str) -> bool:
        return request.headers.get("Authorization") == f"Basic {_encoded(key.encode())}"

    def prompt(self, body: Json) -> str:
        return super().prompt(body) or "whatever comes of no prompt"

    def references(self, body: Json) -> list[str]:
        return list(body.get("init_images", []))

    def size(self, call: Call) -> tuple[int, int]:
        return call.body.get("width", 512), call.body.get("height", 512)

    def hand_over(self, pictures: list[bytes]) -> Json:
        return {"images": list(map(_encoded, pictures)), "parameters": {}, "info": "{}"}


BY_ROOT: dict[str, Api] = {"api": OpenRouter(), "v1beta": Gemini(), "sdapi": WebUi()}


def api_at(path: str) -> Api | None:
    """None for OpenAI's."""
    return None if path.startswith("/v1beta/openai") else BY_ROOT.get(path.split("/")[1])


def _size_at(ratio: str) -> tuple[int, int]:
    if ratio not in RATIOS:
        raise Rejected(f"The aspect ratio {ratio} is not supported.")
    across, down = map(int, ratio.split(":"))
    scale = 1344 // max(across, down)
    return across * scale, down * scale


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
