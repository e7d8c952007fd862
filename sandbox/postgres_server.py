"""A PostgreSQL server of one's own, to stop and start, and the things that can stand between it and a bot."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from sandbox.loopback import HOST

INITDB = shutil.which("initdb") or max(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)
PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
_OWNER = "postgres" if os.geteuid() == 0 else None  # neither server runs as root


class Server:
    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        with _folder() as self._folder, _reserved_port() as port:
            self._port = port.getsockname()[1]
            self.url = f"postgresql://postgres@{HOST}:{self._port}/postgres"
            await self._run("initdb", "--no-sync", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale")
            await self.start()
            try:
                yield self
            finally:
                with suppress(subprocess.CalledProcessError):
                    await self.stop("immediate")

    async def start(self) -> None:
        options = f"-h {HOST} -p {self._port} -k {self._folder} -c fsync=off"
        await self._run("pg_ctl", "start", "-w", "-l", f"{self._folder}/log", "-o", options)

    async def stop(self, manner: Literal["fast", "immediate"] = "fast") -> None:
        """An immediate stop is a crash."""
        await self._run("pg_ctl", "stop", "-w", "-m", manner)

    async def _run(self, program: str, *arguments: str) -> None:
        assert INITDB, "PostgreSQL is not installed"
        command = [str(Path(INITDB).with_name(program)), "-D", f"{self._folder}/data", *arguments]
        await asyncio.to_thread(subprocess.run, command, user=_OWNER, cwd="/", check=True, stdout=subprocess.DEVNULL)


@asynccontextmanager
async def pgbouncer(url: str, mode: Literal["session", "transaction"]) -> AsyncIterator[str]:
    """Gives the same database's address through a real PgBouncer."""
    assert PGBOUNCER, "PgBouncer is not installed"
    with _folder() as folder, _reserved_port() as reserved:
        port = reserved.getsockname()[1]
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host={HOST} port={urlsplit(url).port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {mode}\nserver_login_retry = 1\n"
        )
        process = await asyncio.create_subprocess_exec(PGBOUNCER, "-q", f"{folder}/pgbouncer.ini", user=_OWNER)
        try:
            while process.returncode is None and not _answers(port):
                await asyncio.sleep(0.02)
            yield _at(url, port)
        finally:
            process.kill()
            await process.wait()


class Wire:
    """Carries connections to a server, and can cut one at the worst moment."""

    def __init__(self) -> None:
        self.cuts_after: bytes | None = None  # the commit that follows these bytes is made, but never confirmed
        self.is_down = False

    @asynccontextmanager
    async def to(self, url: str) -> AsyncIterator[str]:
        self._port, self._relays = urlsplit(url).port, set[asyncio.Task[None]]()
        server = await asyncio.start_server(
            lambda *ends: self._relays.add(asyncio.create_task(self._relay(*ends))), HOST
        )
        with closing(server):
            try:
                yield _at(url, server.sockets[0].getsockname()[1])
            finally:
                await self.cut()

    async def cut(self) -> None:
        self.is_down = True
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    async def _relay(self, client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection(HOST, self._port)
        is_doomed = False

        async def requests() -> None:
            nonlocal is_doomed
            with closing(to_server), suppress(ConnectionError):
                while data := await client.read(2**16):
                    if self.cuts_after and self.cuts_after in data:
                        is_doomed, self.cuts_after = True, None
                    to_server.write(data)

        async def answers() -> None:
            with closing(to_client), suppress(ConnectionError):
                while (data := await server.read(2**16)) and not (is_doomed and b"COMMIT" in data):
                    to_client.write(data)

        with closing(to_client), closing(to_server):
            if not self.is_down:
                await asyncio.gather(requests(), answers())


def _folder() -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory(prefix="inkbot-postgres-", dir="/tmp")
    if _OWNER:
        shutil.chown(folder.name, _OWNER)
    return folder


def _reserved_port() -> socket.socket:
    """Being bound, it is handed to nobody else while its server is down."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind((HOST, 0))
    return reserved


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _at(url: str, port: int) -> str:
    return urlsplit(url)._replace(netloc=f"postgres@{HOST}:{port}").geturl()
