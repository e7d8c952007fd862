"""The image model. One call here sends at most one billable request."""

import asyncio
import codecs
import io
import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import IO

import httpx2
import pybase64
from openai import APIStatusError
from pydantic import BaseModel

from providers import heavy, image_requests, pictures
from providers.endpoint import Endpoint, Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.image_apis.base import Call, ImageApi, Reference, proportion
from providers.image_apis.base import ImageOptions as ImageOptions
from providers.image_apis.compatible import Compatible
from providers.prices import Used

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
    used: Used = field(default_factory=Used)


class Link(BaseModel):
    """A painting that is paid for, and still to be fetched."""

    url: str
    edit_state: str | None
    revised_prompt: str | None
    used: Used = Used()
    cut_to: str | None = None


class ImageModel(Provider):
    """Keeps no idle connections: one that had gone stale would make a render's outcome unknown."""

    service = Service.IMAGE
    streams_its_replies = True

    def __init__(self, endpoint: Endpoint, options: ImageOptions, api: type[ImageApi] = Compatible) -> None:
        super().__init__(endpoint)
        self.api = api(endpoint, options)
        self._host = httpx2.URL(endpoint.base_url).netloc.decode()

    @asynccontextmanager
    async def painting(
        self, prompt: str, ratio: str, references: Sequence[Reference] = ()
    ) -> AsyncIterator[Painting | Link]:
        """Paints the prompt, or edits the references by it, and holds the result in its turn. Raises Fault."""
        sent_prompt, painted_at = f"{self.api.options.prompt_prefix} {prompt}".strip(), self.api.can.nearest(ratio)
        cut_to = None if painted_at == ratio else ratio
        async with self._as_it_takes_them(references) as taken:
            try:
                reply = await self._request_until_taken(self.api.call(sent_prompt, painted_at, taken))
            except Fault as fault:
                raise (
                    Fault(self.service, Cause.NO_EDITS) if taken and fault.cause == Cause.NO_ROUTE else fault
                ) from None
        with reply:
            async with heavy.turn(heavy.size_of(reply) * 3 // 4):
                result = await asyncio.to_thread(self._result_in, reply, (prompt, sent_prompt), cut_to)
                if isinstance(result, Painting):
                    result = await _in_shape(result, cut_to)
                yield result

    @asynccontextmanager
    async def fetching(self, link: Link) -> AsyncIterator[Painting]:
        """One try, which raises Fault. The key is not sent."""
        try:
            async with (
                asyncio.timeout(self.endpoint.timeout),
                self._http.stream("GET", link.url, follow_redirects=True, timeout=30) as response,
            ):
                file = await _collect(response.raise_for_status().aiter_bytes(), PICTURE_BYTES)
        except (httpx2.HTTPError, OSError):
            raise Fault(self.service, Cause.DOWNLOAD_FAILED) from None
        with file:
            async with heavy.turn(heavy.size_of(file)):
                data = await asyncio.to_thread(_checked, await heavy.read(file))
                painting = Painting(data, link.edit_state, link.revised_prompt, link.used.tokens, link.used)
                yield await _in_shape(painting, link.cut_to)

    async def listing(self) -> bytes:
        """The host's list of models, for the API to read."""
        with faults_of(self.service, self._client.api_key):
            return await self._get(self.api.models_path, self.api.headers)

    async def has_route(self, *, for_edits: bool = False) -> bool:
        """Asks for no picture, which a route that is there refuses. Raises Fault if the key or the like is refused."""
        call = self.api.call("", "1:1", [Reference(io.BytesIO(), "png")] if for_edits else [])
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

    def _result_in(self, file: IO[bytes], asked: Sequence[str], cut_to: str | None) -> Painting | Link:
        with faults_of(self.service, self._client.api_key):
            [item, *_unasked], used = self.api.result(json.loads(_as_ascii(file.read())))
        said = (item.revised_prompt or "").strip()
        revised = None if said in ("", *asked) else said
        state = item.encrypted_edit_state and f"{self._host}\t{item.encrypted_edit_state}"
        try:
            if not item.b64_json and item.url and not item.url.startswith("data:"):
                url = str(self._reachable(item.url))
                return Link(url=url, edit_state=state, revised_prompt=revised, used=used, cut_to=cut_to)
            item.b64_json, item.url = (item.b64_json or item.url or "").rpartition(",")[2], None
            return Painting(_checked(pybase64.b64decode(item.b64_json)), state, revised, used.tokens, used)
        except (ValueError, httpx2.InvalidURL):  # no base64, or no address
            raise Fault(self.service, Cause.MALFORMED) from None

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


async def _in_shape(painting: Painting, ratio: str | None) -> Painting:
    """A picture that is paid for and cannot be cut is kept as it came."""
    if ratio:
        with suppress(ValueError, MemoryError, TimeoutError, OSError, SyntaxError):
            cut = await pictures.cut_to_shape(painting.data, proportion(ratio))
            if len(cut) <= PICTURE_BYTES:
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
