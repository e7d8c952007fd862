"""What the sandbox's servers share: a port on this machine alone, and the reading of request bodies."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from aiohttp import BodyPartReader, web
from aiohttp.typedefs import Middleware
from PIL import Image

Json = dict[str, Any]

HOST = "127.0.0.1"
MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class Upload:
    field: str
    name: str
    mime_type: str
    data: bytes


@asynccontextmanager
async def serving(
    routes: Iterable[web.RouteDef], *, port: int = 0, middlewares: Iterable[Middleware] = ()
) -> AsyncIterator[str]:
    """Gives the server's address. A handler is cancelled when its client goes away."""
    app = web.Application(client_max_size=100 * MEGABYTE, middlewares=middlewares)
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, port, backlog=1024).start()
        yield f"http://{HOST}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def read_body(request: web.Request) -> tuple[Json, list[Upload]]:
    """The fields and the files of a JSON, form or multipart body."""
    if request.content_type == "application/json":
        return await request.json(), []
    if request.content_type != "multipart/form-data":
        return {**request.query, **await request.post()}, []
    fields, uploads = {}, []
    async for part in await request.multipart():
        assert isinstance(part, BodyPartReader) and part.name
        if part.filename is None:
            fields[part.name] = await part.text()
        else:
            mime_type = part.headers.get("Content-Type", "")
            uploads.append(Upload(part.name, part.filename, mime_type, bytes(await part.read())))
    return fields, uploads


def picture_header(data: bytes) -> Image.Image | None:
    """A picture's format and size, with no pixel decoded; None for anything else."""
    try:
        return Image.open(BytesIO(data))
    except (OSError, Image.DecompressionBombError):
        return None
