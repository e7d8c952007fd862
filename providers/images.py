"""The image model. One call here sends at most one billable request."""

import asyncio
import codecs
import io
import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import IO

import httpx2
import pybase64
from openai import APIStatusError
from pydantic import BaseModel

from providers import cutting, heavy, image_requests, pictures
from providers.endpoint import Endpoint, Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.image_apis.base import Call, Commission, ImageApi, Reference, proportion
from providers.image_apis.base import ImageOptions as ImageOptions
from providers.image_apis.compatible import Compatible
from providers.prices import Used
from providers.shapes import Image

PICTURE_BYTES = 50 * 2**20
REPLY_BYTES = PICTURE_BYTES * 4 // 3 + 2**20  # the same in base64, with room for the other fields
FREE_RETRY_WAITS = (1, 3)
LONGEST_RETRY_WAIT = 30


@dataclass(frozen=True)
class Painting:
    data: bytes
    edit_state: str | None
    revised_prompt: str | None
    tokens: int


@dataclass(frozen=True)
class Result:
    """All that one request brought."""

    paintings: Sequence[Painting]
    used: Used


class Address(BaseModel):
    url: str
    edit_state: str | None
    revised_prompt: str | None


class Link(BaseModel):
    """A result that is paid for, and still to be fetched."""

    addresses: list[Address]
    used: Used
    cut_to: str | None


class ImageModel(Provider):
    """Keeps no idle connections: one that had gone stale would make a render's outcome unknown."""

    service = Service.IMAGE
    streams_its_replies = True

    def __init__(self, endpoint: Endpoint, options: ImageOptions, api: type[ImageApi] = Compatible) -> None:
        super().__init__(endpoint)
        self.api = api(endpoint, options)
        self._host = httpx2.URL(endpoint.base_url).netloc.decode()

    @asynccontextmanager
    async def painting(self, asked: Commission) -> AsyncIterator[Result | Link]:
        """Paints the prompt, or edits the references by it, and holds the result in its turn. Raises Fault."""
        prompt, ratio = f"{self.api.options.prompt_prefix} {asked.prompt}".strip(), self.api.can.nearest(asked.ratio)
        async with self._as_it_takes_them(asked.references) as taken:
            sent = replace(asked, prompt=prompt, ratio=ratio, references=taken)
            try:
                reply = await self._request_until_taken(self.api.call(sent))
            except Fault as fault:
                if taken and fault.cause == Cause.NO_ROUTE:
                    raise Fault(self.service, Cause.NO_EDITS) from None
                raise
        cut_to = None if ratio == asked.ratio else asked.ratio
        with reply:
            async with heavy.turn(heavy.size_of(reply) * 3 // 4):
                result = await asyncio.to_thread(self._result_in, reply, asked, cut_to)
                yield result if isinstance(result, Link) else await _in_shape(result, cut_to)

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
                        data = await asyncio.to_thread(_checked, await heavy.read(file))
                        paintings.append(Painting(data, address.edit_state, address.revised_prompt, link.used.tokens))
                    except Fault as fault:
                        last_fault = fault
                if not paintings:
                    raise last_fault
                yield await _in_shape(Result(paintings, link.used), link.cut_to)

    async def listing(self) -> bytes:
        """The host's list of models, for the API to read."""
        with faults_of(self.service, self._client.api_key):
            return await self._get(self.api.models_path, self.api.headers)

    async def has_route(self, *, for_edits: bool = False) -> bool:
        """Asks for no picture, which a route that is there refuses. Raises Fault if the key or the like is refused."""
        call = self.api.call(Commission("", references=[Reference(io.BytesIO(), "png")] if for_edits else []))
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
                reference = await image_requests.within(original, self.api.bytes_for_each(len(references)))
                if reference is not original:
                    shrunk_files.enter_context(reference.file)
                taken.append(replace(reference, edit_state=self._own_state(reference.edit_state)))
            yield taken

    def _own_state(self, stored: str | None) -> str | None:
        """An edit state is stored behind the name of the host that gave it. Release 1 stored it bare."""
        host, _tab, state = (stored or "").rpartition("\t")
        return state if state and host in ("", self._host) else None

    def _result_in(self, file: IO[bytes], asked: Commission, cut_to: str | None) -> Result | Link:
        """A picture that cannot be used is left out, unless that leaves none."""
        with faults_of(self.service, self._client.api_key):
            images, used = self.api.result(json.loads(_as_ascii(file.read())))
        found, faults = list[Painting | Address](), []
        for image in images[: asked.count]:
            try:
                found.append(self._picture_in(image, asked.prompt, used))
            except Fault as fault:
                faults.append(fault)
        if paintings := [each for each in found if isinstance(each, Painting)]:
            return Result(paintings, used)
        if not found:
            raise faults[0]
        return Link(addresses=[each for each in found if isinstance(each, Address)], used=used, cut_to=cut_to)

    def _picture_in(self, image: Image, prompt: str, used: Used) -> Painting | Address:
        said, as_sent = (image.revised_prompt or "").strip(), f"{self.api.options.prompt_prefix} {prompt}".strip()
        revised = None if said in ("", prompt, as_sent) else said
        state = image.encrypted_edit_state and f"{self._host}\t{image.encrypted_edit_state}"
        try:
            if not image.b64_json and image.url and not image.url.startswith("data:"):
                return Address(url=str(self._reachable(image.url)), edit_state=state, revised_prompt=revised)
            image.b64_json, image.url = (image.b64_json or image.url or "").rpartition(",")[2], None
            return Painting(_checked(pybase64.b64decode(image.b64_json)), state, revised, used.tokens)
        except (ValueError, httpx2.InvalidURL):  # no base64, or no address
            raise Fault(self.service, Cause.MALFORMED) from None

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

    async def _request_until_taken(self, call: Call) -> IO[bytes]:
        """Repeats only what certainly cost nothing and may pass by itself."""
        for wait in FREE_RETRY_WAITS:
            try:
                return await self._request(call)
            except Fault as fault:
                pause = fault.retry_after or wait
                if fault.cause not in (Cause.UNREACHABLE, Cause.RATE_LIMIT) or pause > LONGEST_RETRY_WAIT:
                    raise
                await asyncio.sleep(pause)
        return await self._request(call)

    async def _request(self, call: Call) -> IO[bytes]:
        headers, payload = image_requests.payload_of(call)
        with faults_of(self.service, self._client.api_key):
            async with (
                asyncio.timeout(self.endpoint.timeout),
                aclosing(await self._post(call.path, {**headers, **self.api.headers}, **payload)) as response,
            ):
                return await _collect(response.aiter_bytes(), REPLY_BYTES)

    def _reachable(self, address: str) -> httpx2.URL:
        """A self-hosted server may name its picture by a path, or by what it calls itself."""
        base = httpx2.URL(self.endpoint.base_url)
        if (url := base.join(address)).scheme not in ("http", "https"):
            raise ValueError("not a web address")
        if url.host in ("localhost", "0.0.0.0") or (url.host == "127.0.0.1" != base.host):
            return base.copy_with(raw_path=url.raw_path)
        return url


async def _in_shape(result: Result, ratio: str | None) -> Result:
    return replace(result, paintings=[await _cut(each, ratio) for each in result.paintings]) if ratio else result


async def _cut(painting: Painting, ratio: str) -> Painting:
    """A picture that is paid for and cannot be cut is kept as it came."""
    with suppress(ValueError, MemoryError, TimeoutError, OSError, SyntaxError):
        if len(cut := await cutting.middle_of(painting.data, proportion(ratio))) <= PICTURE_BYTES:
            return replace(painting, data=cut, edit_state=None)
    return painting


async def _collect(chunks: AsyncIterator[bytes], limit: int) -> IO[bytes]:
    """An ordinary picture stays in memory, where a full disk cannot lose it."""
    too_large = Fault(Service.IMAGE, Cause.TOO_LARGE)
    return await heavy.collect(chunks, limit, too_large, in_memory=heavy.LIGHT_BYTES * 4 // 3)


def _as_ascii(reply: bytes) -> str:
    """The same JSON. One raw emoji beside the picture would make its text take four bytes a character."""
    if not reply.isascii():
        reply = reply.removeprefix(codecs.BOM_UTF8)
        reply = re.sub(rb"[\x80-\xff]+", lambda run: json.dumps(run[0].decode(errors="replace"))[1:-1].encode(), reply)
    return reply.decode()


def _checked(data: bytes) -> bytes:
    if len(data) > PICTURE_BYTES:
        raise Fault(Service.IMAGE, Cause.TOO_LARGE)
    try:
        pictures.checked(data)
    except ValueError as error:
        cause = Cause.TOO_LARGE if isinstance(error, pictures.TooManyPixels) else Cause.MALFORMED
        raise Fault(Service.IMAGE, cause) from None
    return data
