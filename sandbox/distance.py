"""Makes a loopback server seem far away."""

import asyncio
import time
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from sandbox.loopback import HOST


@dataclass
class Distance:
    round_trip: float = 0.15
    bytes_per_second: float = 2_500_000
    connections: int = 0

    @asynccontextmanager
    async def to(self, url: str) -> AsyncIterator[str]:
        """Gives another address for the server. As with TCP and TLS, a new connection first costs two round trips."""
        relays: set[asyncio.Task[None]] = set()

        async def relay(near_reader: StreamReader, near_writer: StreamWriter) -> None:
            self.connections += 1
            with closing(near_writer):
                await asyncio.sleep(2 * self.round_trip)
                far_reader, far_writer = await asyncio.open_connection(HOST, urlsplit(url).port)
                await asyncio.gather(self._carry(near_reader, far_writer), self._carry(far_reader, near_writer))

        server = await asyncio.start_server(lambda *ends: relays.add(asyncio.create_task(relay(*ends))), HOST)
        with closing(server):
            try:
                yield urlsplit(url)._replace(netloc=f"{HOST}:{server.sockets[0].getsockname()[1]}").geturl()
            finally:
                for each in relays:
                    each.cancel()
                await asyncio.gather(*relays, return_exceptions=True)

    async def _carry(self, source: StreamReader, sink: StreamWriter) -> None:
        loop, sent_at = asyncio.get_running_loop(), 0.0
        with closing(sink), suppress(ConnectionError):
            while data := await source.read(2**16):
                sent_at = max(sent_at, time.monotonic()) + len(data) / self.bytes_per_second
                loop.call_at(sent_at + self.round_trip / 2, sink.write, data)
            await asyncio.sleep(max(0, sent_at - time.monotonic()) + self.round_trip)
