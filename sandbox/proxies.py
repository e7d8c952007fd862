"""A proxy that speaks HTTP and SOCKS5, and forwards to this machine alone."""

import asyncio
import base64
import socket
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Self
from urllib.parse import urlsplit

from sandbox.loopback import HOST

_SOCKS5, _BY_NAME, _WITH_PASSWORD = b"\5", 3, b"\2"


class Refused(ConnectionError):
    """A wrong login, or a target on another machine."""


class Proxy:
    def __init__(self, login: str = "") -> None:
        """`login` is the "user:password" that clients must give."""
        self.port = 0
        self.reached: set[int] = set()  # the ports that it has forwarded to
        self.accepted = 0
        self.is_silent = False  # new connections are accepted, and then hear nothing
        self._login = login.encode()
        self._clients: set[asyncio.Task[None]] = set()
        self._dropped: set[asyncio.Task[None]] = set()

    def drop_silently(self) -> None:
        """The open connections stay open, but nothing passes through them any more."""
        self._dropped |= self._clients

    @asynccontextmanager
    async def running(self, port: int = 0) -> AsyncIterator[Self]:
        with closing(await asyncio.start_server(self._accept, HOST, port)) as server:
            self.port = server.sockets[0].getsockname()[1]
            try:
                yield self
            finally:
                for client in self._clients:
                    client.cancel()
                await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        self.accepted += 1
        self._clients.add(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        client = asyncio.current_task()

        async def relay(source: StreamReader, sink: StreamWriter) -> None:
            with closing(sink), suppress(ConnectionError):
                while data := await source.read(65536):
                    if client not in self._dropped:
                        sink.write(data)
                        await sink.drain()
                if client in self._dropped:
                    await asyncio.Event().wait()

        with closing(writer), suppress(ConnectionError, asyncio.IncompleteReadError):
            if self.is_silent:
                await reader.read()
                return
            first = await reader.readexactly(1)
            head = b"" if first == _SOCKS5 else first + await reader.readuntil(b"\r\n\r\n")
            host, port = self._greet_http(head, writer) if head else await self._greet_socks(reader, writer)
            if host not in (HOST, "localhost") or not port:
                raise Refused
            far_reader, far_writer = await asyncio.open_connection(HOST, port)
            self.reached.add(port)
            far_writer.write(head)
            await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))

    def _greet_http(self, head: bytes, writer: StreamWriter) -> tuple[str | None, int | None]:
        """Plain http only, as the sandbox has no TLS. Its servers take the request as it came."""
        if self._login and base64.b64encode(self._login) not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            raise Refused
        target = urlsplit(head.split()[1].decode())
        return target.hostname, target.port

    async def _greet_socks(self, reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
        async def counted() -> bytes:
            return await reader.readexactly((await reader.readexactly(1))[0])

        await counted()  # the ways in which the client can log in
        writer.write(_SOCKS5 + (_WITH_PASSWORD if self._login else b"\0"))
        if self._login:
            await reader.readexactly(1)
            if await counted() + b":" + await counted() != self._login:
                writer.write(b"\1\1")
                raise Refused
            writer.write(b"\1\0")
        kind = (await reader.readexactly(4))[3]
        host = (await counted()).decode() if kind == _BY_NAME else socket.inet_ntoa(await reader.readexactly(4))
        port = int.from_bytes(await reader.readexactly(2))
        writer.write(_SOCKS5 + b"\0\0\1" + bytes(6))
        return host, port
