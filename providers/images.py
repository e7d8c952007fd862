"""The image model. One call here sends at most one billable request."""

import asyncio
import io
import json
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import IO, Any, TypeVar

import httpx2
import pybase64
from openai import APIStatusError

from providers import heavy, pictures
from providers.endpoint import Endpoint, Headers, Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.image_apis.base import Call, HostJob, ImageApi, ImageOptions, ImageRequest, Inline, Reference
from providers.image_replies import PICTURE_BYTES, REPLY_BYTES, Link, Painting, ReplyReader, Result, checked

FREE_RETRY_WAITS = (1, 3)
STEP_BYTES = 3 * 2**16  # in threes, so that the pieces of base64 join up
SHRUNK_EDGES = (2048, 1024, 512)

Answer = TypeVar("Answer")


class ImageModel(Provider):
    """Keeps no idle connections: one that had gone stale would make a render's outcome unknown."""

    service = Service.IMAGE
    streams_its_replies = True

    def __init__(self, endpoint: Endpoint, options: ImageOptions, api: type[ImageApi]) -> None:
        super().__init__(endpoint)
        self.api = api(endpoint, options)
        self._replies = ReplyReader(self.api, endpoint.base_url, self._client.api_key)

    @asynccontextmanager
    async def painting(self, asked: ImageRequest) -> AsyncIterator[Result | Link]:
        """Paints the prompt, or edits the references by it, and holds the result in its turn. Raises Fault."""
        prompt, ratio = self.api.options.prefixed(asked.prompt), self.api.can.nearest(asked.ratio)
        async with self._as_it_takes_them(asked.references) as taken:
            sent = replace(asked, prompt=prompt, ratio=ratio, references=taken)
            try:
                reply = await until_taken(partial(self._request, self.api.call(sent)))
            except Fault as fault:
                if taken and fault.cause == Cause.NO_ROUTE:
                    raise Fault(self.service, Cause.NO_EDITS) from None
                raise
        with reply:
            async with heavy.turn(heavy.size_of(reply) * 3 // 4):
                result = await asyncio.to_thread(self._replies.result_in, reply, asked)
                yield result if isinstance(result, Link) else await self._replies.as_it_is_kept(result, asked.ratio)

    @asynccontextmanager
    async def fetching(self, link: Link, *, waits_for_all: bool = True) -> AsyncIterator[Result]:
        """One try, which raises Fault. A picture that cannot be had is left out, unless that leaves none."""
        with ExitStack() as stack:
            files, paintings, room, last_fault = [], [], PICTURE_BYTES, Fault(self.service, Cause.EMPTY)
            for address in link.addresses:
                try:
                    files.append((address, file := stack.enter_context(await self._download(address.url, room))))
                    room -= heavy.size_of(file)
                except Fault as fault:
                    if (last_fault := fault).cause == Cause.DOWNLOAD_FAILED and waits_for_all:
                        raise
            async with heavy.turn(PICTURE_BYTES - room):
                for address, file in files:
                    try:
                        data = await asyncio.to_thread(checked, await heavy.read(file))
                        paintings.append(Painting(data, address.edit_state, address.revised_prompt))
                    except Fault as fault:
                        last_fault = Fault(self.service, fault.cause)  # without the traceback, which holds the picture
                if not paintings:
                    raise last_fault
                yield await self._replies.as_it_is_kept(Result(paintings, link.used), link.cut_to)

    def new_job_id(self) -> str | None:
        """To store before a request is sent, if the host can be asked about it later."""
        return None

    async def can_tell_of(self, job_id: str) -> bool:
        """Whether that job went to this host, and not to another painter's."""
        return False

    async def outcome_of(self, job: HostJob, ratio: str) -> Link:
        """Waits for a job that was sent before, and withdraws it once it is not wanted. Raises Fault."""
        raise Fault(self.service, Cause.FORGOTTEN)

    async def listing(self) -> bytes:
        """The host's list of models, for the API to read."""
        with faults_of(self.service, self._client.api_key):
            return await self._get(self.api.models_path, self.api.headers)

    async def has_route(self, *, for_edits: bool = False) -> bool:
        """Asks for no picture, which a route that is there refuses. Raises Fault if the key or the like is refused."""
        call = self.api.call(ImageRequest("", references=[Reference(io.BytesIO(), "png")] if for_edits else []))
        empty = replace(call, body={name: value for name, value in call.body.items() if name == "model"})
        try:
            if self.api.paints_anything:
                await self._look_at(call.path)
            else:
                with await self._request(empty) as reply, faults_of(self.service, self._client.api_key):
                    reply.seek(0)
                    self.api.result(json.loads(reply.read()))
        except Fault as fault:
            if fault.cause not in (Cause.REJECTED, Cause.SERVER_ERROR, Cause.EMPTY, Cause.NO_ROUTE):
                raise
            return fault.cause != Cause.NO_ROUTE
        return True

    async def _look_at(self, path: str) -> None:
        with faults_of(self.service, self._client.api_key):
            try:
                await self._get(path, self.api.headers)
            except APIStatusError as refusal:
                if refusal.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
                    return
                raise
        raise Fault(self.service, Cause.MALFORMED)  # some other site

    @asynccontextmanager
    async def _as_it_takes_them(self, references: Sequence[Reference]) -> AsyncIterator[list[Reference]]:
        if len(references) > self.api.can.references:  # a painter's settings differ from its bot's
            raise Fault(self.service, Cause.NO_EDITS)
        with ExitStack() as shrunk_files:
            taken = []
            for original in references:
                reference = await _within(original, self.api.bytes_for_each(len(references)))
                if reference is not original:
                    shrunk_files.enter_context(reference.file)
                taken.append(replace(reference, edit_state=self._replies.own_state(reference.edit_state)))
            yield taken

    async def _download(self, url: str, limit: int) -> IO[bytes]:
        """The key is not sent."""
        try:
            async with (
                asyncio.timeout(self.endpoint.timeout),
                self._http.stream("GET", url, follow_redirects=True, timeout=30) as response,
            ):
                return await _collect(response.raise_for_status().aiter_bytes(), limit)
        except (httpx2.HTTPError, OSError):
            raise Fault(self.service, Cause.DOWNLOAD_FAILED) from None

    async def _request(self, call: Call) -> IO[bytes]:
        headers, payload = _payload_of(call)
        with faults_of(self.service, self._client.api_key):
            async with (
                asyncio.timeout(self.endpoint.timeout),
                aclosing(await self._post(call.path, {**headers, **self.api.headers}, **payload)) as response,
            ):
                return await _collect(response.aiter_bytes(), REPLY_BYTES)


async def until_taken(request: Callable[[], Awaitable[Answer]]) -> Answer:
    """Repeats only what never reached the host."""
    for wait in FREE_RETRY_WAITS:
        try:
            return await request()
        except Fault as fault:
            if fault.cause != Cause.UNREACHABLE:
                raise
        await asyncio.sleep(wait)
    return await request()


async def _collect(chunks: AsyncIterator[bytes], limit: int) -> IO[bytes]:
    return await heavy.collect(chunks, limit, Fault(Service.IMAGE, Cause.TOO_LARGE), is_paid_for=True)


def _payload_of(call: Call) -> tuple[Headers, dict[str, Any]]:
    """The headers, and what else `post` takes. No reference is held in memory whole."""
    if call.uploads:
        name = "image" if len(call.uploads) == 1 else "image[]"
        files = [
            (name, (f"reference-{n}.{each.format}", each.file, each.mime_type))
            for n, each in enumerate(call.uploads, 1)
        ]
        return {"Content-Type": "multipart/form-data"}, {"body": call.body, "files": files}
    mark, inlines = secrets.token_hex(), list[Reference]()

    def stand_in(inline: Inline) -> str:
        inlines.append(inline.reference)
        return f"data:{inline.reference.mime_type};base64,{mark}" if inline.as_url else mark

    head, *tails = json.dumps(call.body, default=stand_in).encode().split(mark.encode())

    async def pieces() -> AsyncIterator[bytes]:
        yield head
        for reference, tail in zip(inlines, tails, strict=True):
            reference.file.seek(0)
            while step := reference.file.read(STEP_BYTES):
                yield pybase64.b64encode(step)
            yield tail

    length = len(head) + sum(map(len, tails)) + sum(-(-heavy.size_of(each.file) // 3) * 4 for each in inlines)
    return {"Content-Length": str(length)}, {"content": pieces()}


async def _within(reference: Reference, limit: int | None) -> Reference:
    """The reference itself, or else a shrunk one, which has no edit state and whose file the caller closes."""
    if limit is None or heavy.size_of(reference.file) <= limit:
        return reference
    with suppress(*pictures.FAILURES):
        for edge in SHRUNK_EDGES:
            if len(shrunk := await heavy.run(pictures.shrunk, reference.file, edge)) <= limit:
                return Reference(await heavy.set_aside(shrunk), "jpeg")
    raise Fault(Service.IMAGE, Cause.REJECTED, "A reference picture is too large for it, and could not be shrunk.")
