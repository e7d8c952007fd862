"""Puts references into a request, without holding any of them in memory whole."""

import json
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import pybase64

from providers import heavy, pictures
from providers.endpoint import Headers
from providers.faults import Cause, Fault, Service
from providers.image_apis.base import Call, Inline, Reference

STEP_BYTES = 3 * 2**16  # in threes, so that the pieces of base64 join up
SHRUNK_EDGES = (2048, 1024, 512)


def payload_of(call: Call) -> tuple[Headers, dict[str, Any]]:
    """The headers, and what else `post` takes."""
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


async def within(reference: Reference, limit: int | None) -> Reference:
    """The reference itself, or else a shrunk one, which has no edit state and whose file the caller closes."""
    if limit is None or heavy.size_of(reference.file) <= limit:
        return reference
    with suppress(*pictures.FAILURES):
        for edge in SHRUNK_EDGES:
            if len(shrunk := await heavy.run(pictures.shrunk, reference.file, str(edge))) <= limit:
                return Reference(await heavy.set_aside(shrunk), "jpeg")
    raise Fault(Service.IMAGE, Cause.REJECTED, "A reference picture is too large for it, and could not be shrunk.")
