"""ComfyUI, which paints with its owner's workflow. `providers/comfyui.py` follows each job to its end."""

import re
import secrets
from typing import Any
from urllib.parse import urlencode

from openai import omit
from pydantic import BaseModel

from providers.endpoint import Headers
from providers.faults import Cause, Fault, Service, detail_of
from providers.image_apis.base import ONE_MEGAPIXEL, Abilities, Call, Found, ImageApi, ImageRequest
from providers.prices import Used
from providers.shapes import Image

SEEDS = 2**31  # some nodes take no more
USUAL_SIZE = "1024x1024"


class _File(BaseModel):
    filename: str
    subfolder: str = ""
    type: str = "output"


class _Output(BaseModel):
    images: list[_File] = []


class _Status(BaseModel):
    status_str: str = "success"
    messages: list[tuple[str, dict[str, Any]]] = []


class _Ended(BaseModel):
    status: _Status | None = None
    outputs: dict[str, _Output] = {}


class _Problem(BaseModel):
    message: str = ""
    details: str = ""


class _NodeProblems(BaseModel):
    class_type: str
    errors: list[_Problem]


class _Refusal(BaseModel):
    error: _Problem
    node_errors: dict[str, _NodeProblems] | list[Any] = {}


class _Stats(BaseModel):
    system: dict[str, Any]


class ComfyUI(ImageApi):
    usually_can = Abilities(references=1)
    sizes = ONE_MEGAPIXEL
    models_path = "/system_stats"
    is_billed = False
    has_jobs = True

    @property
    def headers(self) -> Headers:
        """It has no keys. A login for a proxy in front of it goes in the address."""
        return {"Authorization": omit}

    def call(self, asked: ImageRequest) -> Call:
        if not (workflow := self.options.edit_workflow if asked.references else self.options.workflow):
            raise Fault(Service.IMAGE, Cause.NO_EDITS)
        edges = re.search(r"(\d+)\D+(\d+)", f"{self.options.sizes.get(asked.ratio)} {USUAL_SIZE}")
        assert edges
        graph = workflow.filled(
            prompt=asked.prompt,
            width=int(edges[1]),
            height=int(edges[2]),
            seed=secrets.randbelow(SEEDS),
            image=asked.references[0].name if asked.references else "",
        )
        return Call("/prompt", self.endpoint.body(model=None, prompt=graph, prompt_id=asked.job and asked.job.id))

    def result(self, reply: Any) -> Found:
        """From a job's entry in the history. Of several pictures, the last that was saved is the finished one."""
        ended = _Ended.model_validate(reply)
        if ended.status and ended.status.status_str != "success":
            if error := dict(ended.status.messages).get("execution_error"):
                raise self._fault_in(error.get("node_type"), error.get("node_id"), str(error.get("exception_message")))
            raise Fault(Service.IMAGE, Cause.FORGOTTEN)  # its owner has stopped it
        if not (files := [output.images[0] for output in ended.outputs.values() if output.images]):
            raise Fault(Service.IMAGE, Cause.WORKFLOW, "It gave no picture. It needs a SaveImage node.")
        file = ([each for each in files if each.type == "output"] or files)[-1]
        return Found([Image(url=f"{self.endpoint.base_url}/view?{urlencode(file.model_dump())}")], Used(pictures=1))

    def refusal(self, reply: Any) -> Fault:
        """Of a graph that the server would not queue."""
        read = _Refusal.model_validate(reply)
        for key, node in read.node_errors.items() if isinstance(read.node_errors, dict) else ():
            said = "; ".join(f"{each.message}: {each.details}" for each in node.errors)
            return self._fault_in(node.class_type, key, said)
        return Fault(Service.IMAGE, Cause.WORKFLOW, detail_of(f"{read.error.message} {read.error.details}", self.key))

    def model_names(self, listing: bytes) -> None:
        _Stats.model_validate_json(listing)

    def _fault_in(self, kind: object, key: object, said: str) -> Fault:
        """Without the lists of all choices, or the traceback, that may follow its first words."""
        words = detail_of(re.sub(r"(?s)([{\[]\s*[\"'{]|Traceback).*", "…", said), self.key)
        return Fault(Service.IMAGE, Cause.WORKFLOW, f"{kind} (node {key}): {words}")
