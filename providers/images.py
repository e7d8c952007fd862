"""The image model. One call here sends at most one billable request."""

import asyncio
import codecs
import json
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import IO, Any

import httpx2
import pybase64

from providers import heavy, pictures
from providers.endpoint import Endpoint, Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.shapes import Images

PICTURE_BYTES = 50 * 2**20
REPLY_BYTES = PICTURE_BYTES * 4 // 3 + 2**20  # the same in base64, with room for the other fields
FREE_RETRY_WAITS = (1, 3)
LONGEST_RETRY_WAIT = 30


@dataclass(frozen=True)
class ImageOptions:
    sizes: Mapping[str, str | None]
    size_field: str
    quality: str | None
    prompt_prefix: str


@dataclass(frozen=True)
class Painting:
    data: bytes
    edit_state: str | None
    revised_prompt: str | None
    tokens: int


@dataclass(frozen=True)
class Link:
    """A painting that is paid for, and still to be fetched."""

    url: str
    edit_state: str | None
    revised_prompt: str | None
    tokens: int


@dataclass(frozen=True)
class Reference:
    file: IO[bytes]
    format: str
    edit_state: str | None = None


class ImageModel(Provider):
    """Keeps no idle connections: one that had gone stale would make a render's outcome unknown."""

    service = Service.IMAGE
    streams_its_replies = True

    def __init__(self, endpoint: Endpoint, options: ImageOptions) -> None:
        super().__init__(endpoint)
        self._options = options

    @asynccontextmanager
    async def painting(
        self, prompt: str, ratio: str, references: Sequence[Reference] = ()
    ) -> AsyncIterator[Painting | Link]:
        """Paints the prompt, or edits the references by it, and holds the result in its turn. Raises Fault."""
        options = self._options
        fields = {options.size_field: options.sizes.get(ratio), "quality": options.quality}
        # Unless told not to, the host may keep an edit for 30 days.
        for_edits = {"store": False, "encrypted_edit_state": references[0].edit_state} if references else {}
        sent_prompt = f"{options.prompt_prefix} {prompt}".strip()
        body = self.endpoint.body(prompt=sent_prompt, **fields, **for_edits)
        with await self._request_until_taken(body, references) as reply:
            async with heavy.turn(heavy.size_of(reply) * 3 // 4):
                yield await asyncio.to_thread(self._result_in, reply, asked=(prompt, sent_prompt))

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
                yield Painting(data, link.edit_state, link.revised_prompt, link.tokens)

    def _result_in(self, file: IO[bytes], asked: Sequence[str]) -> Painting | Link:
        with faults_of(self.service, self._client.api_key):
            reply = Images.model_validate(json.loads(_as_ascii(file.read())))
        if not (items := reply.data or reply.images):
            raise Fault(self.service, Cause.EMPTY)
        item, revised = items[0], (items[0].revised_prompt or "").strip()
        remarks = item.encrypted_edit_state, None if revised in ("", *asked) else revised, reply.tokens
        try:
            if not item.b64_json and item.url and not item.url.startswith("data:"):
                return Link(str(self._reachable(item.url)), *remarks)
            item.b64_json, item.url = (item.b64_json or item.url or "").rpartition(",")[2], None
            return Painting(_checked(pybase64.b64decode(item.b64_json)), *remarks)
        except (ValueError, httpx2.InvalidURL):  # no base64, or no address
            raise Fault(self.service, Cause.MALFORMED) from None

    async def _request_until_taken(self, body: dict[str, Any], references: Sequence[Reference]) -> IO[bytes]:
        """Repeats only what certainly cost nothing and may pass by itself."""
        for wait in FREE_RETRY_WAITS:
            try:
                return await self._request(body, references)
            except Fault as fault:
                pause = fault.retry_after or wait
                if fault.cause not in (Cause.UNREACHABLE, Cause.RATE_LIMIT) or pause > LONGEST_RETRY_WAIT:
                    raise
                await asyncio.sleep(pause)
        return await self._request(body, references)

    async def _request(self, body: dict[str, Any], references: Sequence[Reference]) -> IO[bytes]:
        images, prompt = self._client.images.with_streaming_response, body["prompt"]
        files = [
            (f"reference-{n}.{each.format}", each.file, f"image/{each.format}") for n, each in enumerate(references, 1)
        ]
        if files:
            call = images.edit(prompt=prompt, image=files[0] if len(files) == 1 else files, extra_body=body)
        else:
            call = images.generate(prompt=prompt, extra_body=body)
        with faults_of(self.service, self._client.api_key):
            async with asyncio.timeout(self.endpoint.timeout), call as response:
                return await _collect(response.iter_bytes(), REPLY_BYTES)

    def _reachable(self, address: str) -> httpx2.URL:
        """A self-hosted server may name its picture by a path, or by what it calls itself."""
        base = httpx2.URL(self.endpoint.base_url)
        if (url := base.join(address)).scheme not in ("http", "https"):
            raise ValueError("not a web address")
        if url.host in ("localhost", "0.0.0.0") or (url.host == "127.0.0.1" != base.host):
            return base.copy_with(raw_path=url.raw_path)
        return url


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
