"""The image model. One call here sends at most one billable request."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx2

from providers import pictures
from providers.endpoint import Endpoint, Provider
from providers.faults import Cause, Fault, Service, faults_of
from providers.shapes import Image, Images

PICTURE_BYTES = 50 * 2**20
REPLY_BYTES = PICTURE_BYTES * 4 // 3 + 2**20  # the same in base64, with room for the other fields
FREE_RETRY_WAITS = (1, 3)
LONGEST_RETRY_WAIT = 30
DOWNLOAD_WAITS = (1, 2, 5)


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


class ImageModel(Provider):
    """Keeps no idle connections: one that had gone stale would make a render's outcome unknown."""

    service = Service.IMAGE

    def __init__(self, endpoint: Endpoint, options: ImageOptions) -> None:
        super().__init__(endpoint)
        self._options = options

    async def paint(
        self, prompt: str, ratio: str, references: Sequence[bytes] = (), edit_state: str | None = None
    ) -> Painting:
        """Paints the prompt, or edits the references by it. Raises Fault."""
        options = self._options
        fields = {options.size_field: options.sizes.get(ratio), "quality": options.quality}
        # Unless told not to, the host may keep an edit for 30 days.
        for_edits = {"store": False, "encrypted_edit_state": edit_state} if references else {}
        sent_prompt = f"{options.prompt_prefix} {prompt}".strip()
        body = self.endpoint.body(prompt=sent_prompt, **fields, **for_edits)
        with faults_of(self.service, self._client.api_key):
            reply = Images.model_validate(json.loads(await self._request_until_taken(body, references)))
        if not (items := reply.data or reply.images):
            raise Fault(self.service, Cause.EMPTY)
        try:
            data = await self._bytes_of(items[0])
            pictures.identify(data)
        except (ValueError, httpx2.InvalidURL):  # no base64, no address, or no picture
            raise Fault(self.service, Cause.MALFORMED) from None
        revised = (items[0].revised_prompt or "").strip()
        return Painting(
            data=data,
            edit_state=items[0].encrypted_edit_state,
            revised_prompt=None if revised in ("", prompt, sent_prompt) else revised,
            tokens=reply.tokens,
        )

    async def _request_until_taken(self, body: dict[str, Any], references: Sequence[bytes]) -> bytes:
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

    async def _request(self, body: dict[str, Any], references: Sequence[bytes]) -> bytes:
        images, prompt = self._client.images.with_streaming_response, body["prompt"]
        if files := [pictures.as_upload(data, f"reference-{n}") for n, data in enumerate(references, 1)]:
            call = images.edit(prompt=prompt, image=files[0] if len(files) == 1 else files, extra_body=body)
        else:
            call = images.generate(prompt=prompt, extra_body=body)
        with faults_of(self.service, self._client.api_key):
            async with asyncio.timeout(self.endpoint.timeout), call as response:
                return await _read(response.iter_bytes(), REPLY_BYTES)

    async def _bytes_of(self, item: Image) -> bytes:
        if not item.b64_json and item.url and not item.url.startswith("data:"):
            return await self._download(self._reachable(item.url))
        encoded = (item.b64_json or item.url or "").rpartition(",")[2]
        data = await asyncio.to_thread(base64.b64decode, encoded)
        if len(data) > PICTURE_BYTES:
            raise Fault(self.service, Cause.TOO_LARGE)
        return data

    def _reachable(self, address: str) -> httpx2.URL:
        """A self-hosted server may name its picture by a path, or by what it calls itself."""
        base = httpx2.URL(self.endpoint.base_url)
        url = base.join(address)
        if url.host in ("localhost", "0.0.0.0") or (url.host == "127.0.0.1" != base.host):
            return base.copy_with(raw_path=url.raw_path)
        return url

    async def _download(self, url: httpx2.URL) -> bytes:
        """The picture is paid for by now, so this tries several times. The key is not sent."""
        for wait in (*DOWNLOAD_WAITS, 0):
            try:
                async with (
                    asyncio.timeout(self.endpoint.timeout),
                    self._http.stream("GET", url, follow_redirects=True, timeout=30) as response,
                ):
                    return await _read(response.raise_for_status().aiter_bytes(), PICTURE_BYTES)
            except (httpx2.HTTPError, TimeoutError):
                await asyncio.sleep(wait)
        raise Fault(self.service, Cause.DOWNLOAD_FAILED)


async def _read(chunks: AsyncIterator[bytes], limit: int) -> bytes:
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > limit:
            raise Fault(Service.IMAGE, Cause.TOO_LARGE)
    return bytes(data)
