"""A ComfyUI server. A job is submitted once, since the same id would run twice, and is then only asked about."""

import asyncio
import hashlib
import socket
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, RootModel

from providers.endpoint import CONNECT_SECONDS, HELD_AT_MOST
from providers.faults import Cause, Fault, fault_for, faults_of
from providers.image_apis.base import HostJob, ImageRequest, Reference
from providers.image_apis.comfyui import ComfyUI
from providers.image_replies import Address, Link
from providers.images import ImageModel, until_taken

POLL_SECONDS = 0.25
ANSWER_SECONDS = 60  # it answers slowly while it loads a model
ANSWER_BYTES = 20 * 2**20  # its queue holds the whole workflow of every job, other people's too
MARK_LENGTH = 8
_History = RootModel[dict[str, Any]]


class _Queue(BaseModel):
    queue_running: list[list[Any]]
    queue_pending: list[list[Any]]


class _Uploaded(BaseModel):
    name: str
    subfolder: str = ""


class ComfyUIServer(ImageModel):
    api: ComfyUI

    def new_job_id(self) -> str:
        return str(uuid.uuid4())[:-MARK_LENGTH] + self._mark

    async def can_tell_of(self, job_id: str) -> bool:
        return job_id.endswith(self._mark) or await self._knows(job_id)

    @asynccontextmanager
    async def painting(self, asked: ImageRequest) -> AsyncIterator[Link]:
        job = asked.job or HostJob(self.new_job_id(), _always)
        async with self._as_it_takes_them(asked.references) as taken:
            uploaded = [await self._upload(each, job) for each in taken]
        prompt = self.api.options.prefixed(asked.prompt)
        call = self.api.call(replace(asked, prompt=prompt, references=uploaded, job=job))
        try:
            await until_taken(lambda: self._ask("POST", call.path, json=call.body))
        except Fault as fault:
            may_have_it = fault.cause in (Cause.TIMEOUT, Cause.CUT_OFF)
            if not may_have_it and not (fault.cause == Cause.SERVER_ERROR and await self._knows(job.id)):  # a proxy's
                raise
        yield await self.outcome_of(job, asked.ratio)

    async def outcome_of(self, job: HostJob, ratio: str) -> Link:
        gives_up_at = time.monotonic() + self.endpoint.timeout
        while True:
            try:
                if link := await self._link_if_finished(job.id, ratio):
                    return link
                cause = Cause.TIMEOUT
            except Fault as fault:
                if fault.cause in (Cause.FORGOTTEN, Cause.WORKFLOW):
                    raise
                cause = Cause.UNREACHABLE  # whatever a proxy says, so that nothing submits the job again
            is_late = time.monotonic() > gives_up_at
            if is_late or not await job.is_wanted():
                await self._withdraw(job.id)
                raise Fault(self.service, cause if is_late else Cause.INTERRUPTED)
            await asyncio.sleep(POLL_SECONDS)

    async def has_route(self, *, for_edits: bool = False) -> bool:
        """Raises Fault for a node that the server lacks."""
        workflow = self.api.options.edit_workflow if for_edits else self.api.options.workflow
        try:
            await self._is_queued("")
        except Fault as fault:
            if fault.cause != Cause.NO_ROUTE:
                raise
            return False
        for kind in sorted(workflow.kinds_of_node if workflow else ()):
            if not await self._has_node(kind):
                raise Fault(self.service, Cause.WORKFLOW, f"The server has no node {kind}.")
        return True

    @property
    def _mark(self) -> str:
        """Painters on two machines may each have a server at the same loopback address."""
        return hashlib.sha256(f"{socket.gethostname()} {self.endpoint.base_url}".encode()).hexdigest()[:MARK_LENGTH]

    async def _link_if_finished(self, job_id: str, ratio: str) -> Link | None:
        """The queue comes first, because a job leaves it only once it is in the history."""
        if await self._is_queued(job_id):
            return None
        if not (ended := await self._ended(job_id)):
            raise Fault(self.service, Cause.FORGOTTEN)
        with faults_of(self.service, self.api.key):
            [image], used = self.api.result(ended)
        return Link(addresses=[Address(url=image.url, edit_state=None, revised_prompt=None)], used=used, cut_to=ratio)

    async def _knows(self, job_id: str) -> bool:
        with suppress(Fault):
            return await self._is_queued(job_id) or bool(await self._ended(job_id))
        return False

    async def _is_queued(self, job_id: str, *, or_waiting: bool = True) -> bool:
        with faults_of(self.service, self.api.key):
            queue = _Queue.model_validate(await self._ask("GET", "/queue"))
        return any(job_id in each[1:2] for each in queue.queue_running + (queue.queue_pending if or_waiting else []))

    async def _ended(self, job_id: str) -> Any:
        with faults_of(self.service, self.api.key):
            return _History.model_validate(await self._ask("GET", f"/history/{job_id}")).root.get(job_id)

    async def _has_node(self, kind: str) -> bool:
        with suppress(Fault):  # a proxy may hide this route
            return bool(await self._ask("GET", f"/object_info/{quote(kind, safe='')}"))
        return True

    async def _withdraw(self, job_id: str) -> None:
        with suppress(Fault):
            await self._ask("POST", "/queue", json={"delete": [job_id]})
            if await self._is_queued(job_id, or_waiting=False):  # an older server stops whichever job is running
                await self._ask("POST", "/interrupt", json={"prompt_id": job_id})

    async def _upload(self, reference: Reference, job: HostJob) -> Reference:
        image = f"inkbot-{job.id}.{reference.format}", reference.file, reference.mime_type
        with faults_of(self.service, self.api.key):
            read = _Uploaded.model_validate(
                await until_taken(lambda: self._ask("POST", "/upload/image", files={"image": image}))
            )
        return replace(reference, name=f"{read.subfolder}/{read.name}".lstrip("/"))

    async def _ask(self, method: str, path: str, **payload: Any) -> Any:
        url, timeout = self.endpoint.base_url + path, httpx2.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS)
        with faults_of(self.service, self.api.key):
            limit = {HELD_AT_MOST: ANSWER_BYTES}
            response = await self._http.request(method, url, timeout=timeout, extensions=limit, **payload)
            if response.status_code == HTTPStatus.BAD_REQUEST and path == "/prompt":
                raise self.api.refusal(response.json())
            if not response.is_success:
                raise fault_for(self.service, response, self.api.key)
            return response.json() if response.content else None


async def _always() -> bool:
    return True
