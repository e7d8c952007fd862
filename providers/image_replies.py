"""Reads what an image host answers: pictures that are checked and in the shape asked for, or links to them."""

import asyncio
import codecs
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import log
from typing import IO

import httpx2
import pybase64
from pydantic import BaseModel

from providers import cutting, pictures
from providers.faults import Cause, Fault, Service, faults_of
from providers.image_apis.base import ImageApi, ImageRequest, proportion
from providers.metadata import without_metadata
from providers.prices import Used
from providers.shapes import Image

PICTURE_BYTES = 50 * 2**20
REPLY_BYTES = PICTURE_BYTES * 4 // 3 + 2**20  # the same in base64, with room for the other fields
ROUNDING = 0.03  # of a ratio: hosts round each edge to a multiple of up to 64 pixels


@dataclass(frozen=True)
class Painting:
    data: bytes
    edit_state: str | None
    revised_prompt: str | None
    uncut: bytes | None = None  # what came, if that had another shape


@dataclass(frozen=True)
class Result:
    """All that one request brought."""

    paintings: Sequence[Painting]
    used: Used


class Address(BaseModel):
    url: str
    edit_state: str | None
    revised_prompt: str | None

    @property
    def to_show(self) -> str:
        """Without the login that it may have taken from the host's own address."""
        return str(httpx2.URL(self.url).copy_with(userinfo=b""))


class Link(BaseModel):
    """A result that is paid for, and still to be fetched."""

    addresses: list[Address]
    used: Used
    cut_to: str | None


class ReplyReader:
    def __init__(self, api: ImageApi, base_url: str, key: str) -> None:
        self._api, self._base, self._key = api, httpx2.URL(base_url), key
        self._host = self._base.netloc.decode()

    def result_in(self, file: IO[bytes], asked: ImageRequest) -> Result | Link:
        """A picture that cannot be used is left out, unless that leaves none."""
        found, causes, used = self._pictures_in(file, asked)
        if paintings := [each for each in found if isinstance(each, Painting)]:
            return Result(paintings, used)
        if not found:
            raise Fault(Service.IMAGE, causes[0], used=used)
        return Link(addresses=[each for each in found if isinstance(each, Address)], used=used, cut_to=asked.ratio)

    async def as_it_is_kept(self, result: Result, ratio: str | None) -> Result:
        """In shape, since a host may lack a ratio, or pass over it without saying so.

        A server of one's own writes its settings or its workflow into the file. A hosted one's marks of origin stay.
        """
        paintings = result.paintings
        if not self._api.is_billed:
            paintings = [replace(each, data=await asyncio.to_thread(_bare, each.data)) for each in paintings]
        if ratio:
            slack = ROUNDING if self._api.can.nearest(ratio) == ratio else 0
            paintings = [await _cut(each, proportion(ratio), slack) for each in paintings]
        return replace(result, paintings=paintings)

    def own_state(self, stored: str | None) -> str | None:
        """An edit state is stored behind the name of the host that gave it. Release 1 stored it bare."""
        host, _tab, state = (stored or "").rpartition("\t")
        return state if state and host in ("", self._host) else None

    def _pictures_in(self, file: IO[bytes], asked: ImageRequest) -> tuple[list[Painting | Address], list[Cause], Used]:
        """Gives causes, since a Fault's traceback would hold the refused picture in memory past its turn."""
        with faults_of(Service.IMAGE, self._key):
            images, used = self._api.result(json.loads(_as_ascii(file.read())))
        found, causes = [], []
        for image in images[: asked.count]:
            try:
                found.append(self._picture_in(image, asked.prompt))
            except Fault as fault:
                causes.append(fault.cause)
        return found, causes, replace(used, pictures=len(found) + len(causes))

    def _picture_in(self, image: Image, prompt: str) -> Painting | Address:
        said, as_sent = (image.revised_prompt or "").strip(), self._api.options.prefixed(prompt)
        revised = None if said in ("", prompt, as_sent) else said
        state = image.encrypted_edit_state and f"{self._host}\t{image.encrypted_edit_state}"
        try:
            if not image.b64_json and image.url and not image.url.startswith("data:"):
                return Address(url=str(self._reachable(image.url)), edit_state=state, revised_prompt=revised)
            image.b64_json, image.url = (image.b64_json or image.url or "").rpartition(",")[2], None
            return Painting(checked(pybase64.b64decode(image.b64_json)), state, revised)
        except (ValueError, httpx2.InvalidURL):  # no base64, or no address
            raise Fault(Service.IMAGE, Cause.MALFORMED) from None

    def _reachable(self, address: str) -> httpx2.URL:
        """A self-hosted server may name its picture by a path, or by what it calls itself."""
        if (url := self._base.join(address)).scheme not in ("http", "https"):
            raise ValueError("not a web address")
        if url.host in ("localhost", "0.0.0.0") or (url.host == "127.0.0.1" != self._base.host):
            return self._base.copy_with(raw_path=url.raw_path)
        return url


async def _cut(painting: Painting, shape: float, slack: float) -> Painting:
    """A picture that is paid for and cannot be cut is kept as it came."""
    with suppress(*pictures.FAILURES):
        header = await asyncio.to_thread(pictures.identify, painting.data)
        if abs(log(header.width / header.height / shape)) > slack:
            cut = await cutting.cut(painting.data, shape)
            if len(cut) <= PICTURE_BYTES:
                return replace(painting, data=cut, edit_state=None, uncut=painting.data)
    return painting


def _bare(data: bytes) -> bytes:
    try:
        return without_metadata(data, pictures.identify(data).format)
    except ValueError:
        raise Fault(Service.IMAGE, Cause.MALFORMED) from None


def _as_ascii(reply: bytes) -> str:
    """The same JSON. One raw emoji beside the picture would make its text take four bytes a character."""
    if not reply.isascii():
        reply = reply.removeprefix(codecs.BOM_UTF8)
        reply = re.sub(rb"[\x80-\xff]+", lambda run: json.dumps(run[0].decode(errors="replace"))[1:-1].encode(), reply)
    return reply.decode()


def checked(data: bytes) -> bytes:
    if len(data) > PICTURE_BYTES:
        raise Fault(Service.IMAGE, Cause.TOO_LARGE)
    try:
        pictures.checked(data)
    except ValueError as error:
        cause = Cause.TOO_LARGE if isinstance(error, pictures.TooManyPixels) else Cause.MALFORMED
        raise Fault(Service.IMAGE, cause) from None
    return data
