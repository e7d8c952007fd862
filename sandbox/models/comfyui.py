"""A ComfyUI server: it queues graphs, runs one at a time, and remembers them only until it is restarted."""

import asyncio
import io
import json
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from aiohttp import web
from PIL import Image, PngImagePlugin

from sandbox.loopback import Json, Upload, read_body, serving
from sandbox.models import painter

SECRET = "the-owners-lora"  # in the workflows, and so in each PNG
WORKFLOW: Json = {
    "1": {"class_type": "CLIPTextEncode", "inputs": {"text": f"{SECRET}, %prompt%"}},
    "2": {"class_type": "EmptyLatentImage", "inputs": {"width": "%width%", "height": "%height%", "batch_size": 1}},
    "3": {"class_type": "KSampler", "inputs": {"seed": "%seed%", "positive": ["1", 0], "latent_image": ["2", 0]}},
    "4": {"class_type": "SaveImage", "inputs": {"images": ["3", 0], "filename_prefix": "inkbot"}},
}
EDIT_WORKFLOW: Json = WORKFLOW | {"5": {"class_type": "LoadImage", "inputs": {"image": "%image%"}}}
_KINDS = {node["class_type"] for node in EDIT_WORKFLOW.values()}


@dataclass
class Job:
    id: str
    graph: Json
    picture: bytes = b""

    def input(self, name: str) -> object:
        return next((node["inputs"][name] for node in self.graph.values() if name in node["inputs"]), None)

    @property
    def prompt(self) -> str:
        return str(self.input("text")).removeprefix(f"{SECRET}, ")


class ComfyUI:
    paint_seconds = 0.0
    tiny = False
    failure: str | None = None  # what the sampler raises
    is_down = False  # as behind a proxy
    down_with = 502
    loses_its_answer = False  # to the next job that it takes

    def __init__(self) -> None:
        self.url = ""
        self.jobs: list[Job] = []  # all that it has taken
        self.queue: list[Job] = []  # the first is running
        self.uploads: dict[str, Upload] = {}
        self.may_run = asyncio.Event()
        self.may_run.set()
        self._history: Json = {}

    def settings(self, folder: Path, prefix: str = "", *, edits: bool = True) -> dict[str, str]:
        """Writes the workflows there."""
        settings = {"IMAGE_API": "comfyui", "IMAGE_BASE_URL": self.url, "IMAGE_API_KEY": ""}
        workflows = {"COMFYUI_WORKFLOW": WORKFLOW} | ({"COMFYUI_EDIT_WORKFLOW": EDIT_WORKFLOW} if edits else {})
        for name, workflow in workflows.items():
            (file := folder / f"{name.lower()}.json").write_text(json.dumps(workflow))
            settings[name] = str(file)
        return {prefix + name: value for name, value in settings.items()}

    def restart(self) -> None:
        self.queue, self._history = [], {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        routes = [
            web.post("/prompt", self._take),
            web.get("/queue", self._list),
            web.get("/history/{id}", self._look_up),
            web.get("/view", self._view),
            web.post("/upload/image", self._upload),
            web.post("/queue", self._delete),
            web.post("/interrupt", self._interrupt),
            web.get("/system_stats", self._describe),
            web.get("/object_info/{kind}", self._describe_node),
        ]
        self._arrived = asyncio.Event()
        working = asyncio.create_task(self._work())
        try:
            async with serving(routes) as self.url:
                yield self
        finally:
            working.cancel()
            with suppress(asyncio.CancelledError):
                await working

    async def _work(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            while await self.may_run.wait() and self.queue:
                job = self.queue[0]
                await asyncio.sleep(self.paint_seconds)
                job.picture = await asyncio.to_thread(self._paint, job)
                if self.failure:
                    error = {"node_id": "3", "node_type": "KSampler", "exception_message": self.failure}
                    self._end(job, "execution_error", error)
                else:
                    self._end(job, "execution_success", {})

    def _end(self, job: Job, how: str, details: Json) -> None:
        if self.queue and self.queue[0] is job:
            is_painted = how == "execution_success"
            saved = {"4": {"images": [{"filename": f"{job.id} #1.png", "subfolder": "", "type": "output"}]}}
            status = {"status_str": "success" if is_painted else "error", "messages": [[how, details]]}
            self._history[self.queue.pop(0).id] = {"status": status, "outputs": saved if is_painted else {}}

    def _paint(self, job: Job) -> bytes:
        size, seed = (int(str(job.input("width"))), int(str(job.input("height")))), int(str(job.input("seed")))
        plain = painter.swatch(2**20 + self.jobs.index(job), size) if self.tiny else painter.landscape(str(seed), size)
        (notes := PngImagePlugin.PngInfo()).add_text("prompt", json.dumps(job.graph))
        Image.open(io.BytesIO(plain)).save(file := io.BytesIO(), "PNG", pnginfo=notes, compress_level=1)
        return file.getvalue()

    async def _take(self, request: web.Request) -> web.Response:
        body = await request.json()
        job = Job(body.get("prompt_id") or str(uuid.uuid4()), body["prompt"])
        if unknown := {node["class_type"] for node in job.graph.values()} - _KINDS:
            error = {"message": f"Cannot execute because node {min(unknown)} does not exist.", "details": ""}
            return web.json_response({"error": error, "node_errors": {}}, status=400)
        if (image := job.input("image")) and image not in self.uploads:
            errors = [{"message": "Custom validation failed for node", "details": f"Invalid image file: {image}"}]
            refusal = {"error": {"message": "Prompt outputs failed validation"}}
            return web.json_response(
                refusal | {"node_errors": {"5": {"class_type": "LoadImage", "errors": errors}}}, status=400
            )
        self.jobs.append(job)
        self.queue.append(job)
        self._arrived.set()
        if self.loses_its_answer and request.transport:
            self.loses_its_answer = False
            request.transport.close()
        return web.json_response({"prompt_id": job.id, "number": len(self.jobs), "node_errors": {}})

    async def _list(self, _request: web.Request) -> web.Response:
        if self.is_down:
            return web.Response(status=self.down_with)
        entries = [[number, job.id, job.graph] for number, job in enumerate(self.queue)]
        return web.json_response({"queue_running": entries[:1], "queue_pending": entries[1:]})

    async def _look_up(self, request: web.Request) -> web.Response:
        key = request.match_info["id"]
        return web.json_response({key: self._history[key]} if key in self._history else {})

    async def _view(self, request: web.Request) -> web.Response:
        if not (job := next((each for each in self.jobs if request.query["filename"] == f"{each.id} #1.png"), None)):
            raise web.HTTPNotFound
        return web.Response(body=job.picture, content_type="image/png")

    async def _upload(self, request: web.Request) -> web.Response:
        _fields, [upload] = await read_body(request)
        self.uploads[name := f"upload ({len(self.uploads)}).png"] = upload
        return web.json_response({"name": name, "subfolder": "", "type": "input"})

    async def _delete(self, request: web.Request) -> web.Response:
        deleted = (await request.json())["delete"]
        self.queue[1:] = [job for job in self.queue[1:] if job.id not in deleted]
        return web.Response()

    async def _interrupt(self, request: web.Request) -> web.Response:
        key = (await request.json())["prompt_id"]
        if self.queue and self.queue[0].id == key:
            self._end(self.queue[0], "execution_interrupted", {})
        return web.Response()

    async def _describe(self, _request: web.Request) -> web.Response:
        return web.json_response({"system": {"comfyui_version": "0.3.64"}, "devices": []})

    async def _describe_node(self, request: web.Request) -> web.Response:
        kind = request.match_info["kind"]
        return web.json_response({kind: {"name": kind}} if kind in _KINDS else {})
