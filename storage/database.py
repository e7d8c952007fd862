"""Connections and transactions. Work waits out a database that is down, locked or full."""

import asyncio
import functools
import logging
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from storage import sqlite
from storage.committer import RETRY_SECONDS, Committer, is_outage
from storage.gate import Gate

log = logging.getLogger(__name__)
Connection = AsyncConnection
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}
POSTGRES_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 2, "tcp_user_timeout": 20_000}


class StoreError(Exception):
    """The database cannot be used as asked. The message is for the operator."""


def parse_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (sa.exc.ArgumentError, KeyError, ValueError):
        raise ValueError("must look like sqlite:///inkbot.db or postgresql://user:password@host/name") from None
    if url.get_backend_name() == "sqlite" and (url.host or url.database in (None, "", ":memory:")):
        raise ValueError("must name a file after three slashes, as in sqlite:///inkbot.db")
    return url


@contextmanager
def explained() -> Iterator[None]:
    """For start-up and the command line, where waiting would only hide a wrong setting."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        raise StoreError(f"cannot use the database: {' '.join(str(error.orig).split())}") from None
    except OSError as error:
        raise StoreError(f"cannot use the database: {error.strerror}: {error.filename}") from None


async def in_a_thread(work: Callable[[], Result]) -> Result:
    """A cancel waits for it, so that the file is not closed under it."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    finally:
        await asyncio.wait([running])


class Database:
    def __init__(self, url: str) -> None:
        try:
            self.url = parse_url(url)
        except ValueError as error:
            raise StoreError(f"the address {error}") from None
        self.file = Path(self.url.database or "").resolve() if self.url.get_backend_name() == "sqlite" else None
        options = {"timeout": sqlite.BUSY_SECONDS} if self.file else POSTGRES_OPTIONS
        try:
            # Every transaction is ended where it began, so the pool need not roll back once more.
            self.engine = create_async_engine(
                self.url, max_overflow=0, connect_args=options, hide_parameters=True, pool_reset_on_return=None
            )
        except ImportError:
            raise StoreError("PostgreSQL needs the postgres extra: pip install '.[postgres]'") from None
        if self.file:
            sa.event.listen(self.engine.sync_engine, "do_connect", functools.partial(sqlite.keep_private, self.file))
            sa.event.listen(self.engine.sync_engine, "connect", sqlite.set_up)
        self._descriptor: int | None = None
        self.gate, self.committer = Gate(), Committer(self.engine)
        self._readers = asyncio.Semaphore(3)
        self._held_up = 0

    @property
    def address(self) -> str:
        """For psycopg itself. It holds the password."""
        return self.url.set(drivername="postgresql").render_as_string(hide_password=False)

    @property
    def descriptor(self) -> int:
        """Of the SQLite file. It stays open, since closing it would drop the locks of this process's connections."""
        assert self.file
        if self._descriptor is None:
            self._descriptor = os.open(self.file, os.O_RDWR)
        return self._descriptor

    async def read(self, work: Callable[[Connection], Awaitable[Result]]) -> Result:
        async def attempt() -> Result:
            async with self._readers, self.engine.begin() as db:
                return await work(db)

        return await self._persist(lambda _is_repeat: asyncio.shield(attempt()))  # or a cancel leaves it half done

    async def write(self, work: Callable[[Connection], Awaitable[Result]], *, is_urgent: bool = False) -> Result:
        async def attempt(is_repeat: bool) -> Result:
            if not is_urgent:
                await self.gate.wait()
            # A repeat shares no commit, so that a picture which a full disk has no room for holds up nothing else.
            result: Result = await self.committer.submit(work, is_urgent=is_urgent, is_alone=is_repeat)
            return result

        return await self._persist(attempt)

    async def on_the_file(self, work: Callable[[Path], Result]) -> Result:
        """Runs work on the SQLite file itself, in a thread and in the committer's place."""

        async def attempt(_is_repeat: bool) -> Result:
            assert self.file
            async with self.committer.turn:
                return await in_a_thread(functools.partial(work, self.file))

        return await self._persist(attempt)

    async def is_up(self) -> bool:
        try:
            await asyncio.wait_for(self.read(lambda db: db.execute(sa.select(1))), 2)
        except TimeoutError:
            return False
        return not self._held_up

    async def aclose(self) -> None:
        await self.committer.finish()
        await self.engine.dispose()
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    async def _persist(self, attempt: Callable[[bool], Awaitable[Result]]) -> Result:
        is_held_up = False
        try:
            while True:
                try:
                    return await attempt(is_held_up)
                except Exception as error:
                    if not is_outage(error):
                        raise
                    if not self._held_up:
                        log.warning("The database is unavailable; waiting for it: %s", getattr(error, "orig", error))
                    if not is_held_up:
                        self._held_up += 1
                    is_held_up = True
                await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._held_up -= is_held_up


class Queries:
    """The queries on one subject. Each is marked `@reads`, `@writes` or `@notes`, and is done whole or not at all."""

    def __init__(self, database: Database) -> None:
        self.database = database


AnyQueries = TypeVar("AnyQueries", bound=Queries)
Query = Callable[Concatenate[AnyQueries, Connection, Arguments], Awaitable[Result]]
Method = Callable[Concatenate[AnyQueries, Arguments], Coroutine[Any, Any, Result]]


def reads(query: Query[AnyQueries, Arguments, Result]) -> Method[AnyQueries, Arguments, Result]:
    @functools.wraps(query)
    async def method(queries: AnyQueries, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await queries.database.read(lambda db: query(queries, db, *args, **kwargs))

    return method


def writes(
    query: Query[AnyQueries, Arguments, Result], *, is_urgent: bool = False
) -> Method[AnyQueries, Arguments, Result]:
    @functools.wraps(query)
    async def method(queries: AnyQueries, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await queries.database.write(lambda db: query(queries, db, *args, **kwargs), is_urgent=is_urgent)

    return method


def notes(query: Query[AnyQueries, Arguments, Result]) -> Method[AnyQueries, Arguments, Result]:
    """A write of what has already happened outside, such as a send. It goes first, and needs no lease."""
    return writes(query, is_urgent=True)
