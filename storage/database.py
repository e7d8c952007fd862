"""Connections and transactions. Work waits out a database that is down, locked or full."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from storage import sqlite

log = logging.getLogger(__name__)
Connection = AsyncConnection
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

RETRY_SECONDS = 0.5
OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
_PASSING_IN_SQLITE = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "NOMEM", "PROTOCOL")
)
# The connection, a deadlock, resources, a lock, the operator, and the system.
_PASSING_IN_POSTGRES = ("08", "40", "53", "55P03", "57", "58")
_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}
_POSTGRES_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 2, "tcp_user_timeout": 20_000}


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


class Database:
    def __init__(self, url: str) -> None:
        try:
            self.url = parse_url(url)
        except ValueError as error:
            raise StoreError(f"the address {error}") from None
        self.file = Path(self.url.database or "").resolve() if self.url.get_backend_name() == "sqlite" else None
        options = {"timeout": sqlite.BUSY_SECONDS} if self.file else _POSTGRES_OPTIONS
        try:
            # Every transaction is ended where it began, so the pool need not roll back once more.
            self.engine = create_async_engine(
                self.url, max_overflow=0, connect_args=options, hide_parameters=True, pool_reset_on_return=None
            )
        except ImportError:
            raise StoreError("PostgreSQL needs the postgres extra: pip install '.[postgres]'") from None
        if self.file:
            sa.event.listen(self.engine.sync_engine, "connect", sqlite.set_up)
        # One writer at a time makes every check-then-write safe, on both databases: the lease keeps out other
        # bots, and painters make only conditional updates.
        self._writer = asyncio.Lock()
        self._readers = asyncio.Semaphore(3)
        self._held_up = 0

    async def read(self, work: Callable[[Connection], Awaitable[Result]]) -> Result:
        return await self._persist(work, self._readers)

    async def write(self, work: Callable[[Connection], Awaitable[Result]]) -> Result:
        return await self._persist(work, self._writer)

    async def is_up(self) -> bool:
        try:
            await asyncio.wait_for(self.read(lambda db: db.execute(sa.select(1))), 2)
        except TimeoutError:
            return False
        return not self._held_up

    async def aclose(self) -> None:
        async with self._writer:
            await self.engine.dispose()

    async def _persist(
        self, work: Callable[[Connection], Awaitable[Result]], gate: asyncio.Lock | asyncio.Semaphore
    ) -> Result:
        async def attempt() -> Result:
            async with gate, self.engine.begin() as db:
                return await work(db)

        is_held_up = False
        try:
            while True:
                try:
                    return await asyncio.shield(attempt())  # a cancelled task must leave no transaction half done
                except OUTAGES as error:
                    if not _is_outage(error):
                        raise
                    if not is_held_up:
                        log.warning("The database is unavailable; waiting for it: %s", getattr(error, "orig", error))
                        is_held_up, self._held_up = True, self._held_up + 1
                await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._held_up -= is_held_up


def _is_outage(error: sa.exc.SQLAlchemyError) -> bool:
    """Whether waiting can help. The drivers raise the same classes for a query with a mistake in it."""
    if not isinstance(error, sa.exc.DBAPIError) or error.connection_invalidated:
        return True
    if code := getattr(error.orig, "sqlite_errorname", None):
        return bool(code.startswith(_PASSING_IN_SQLITE))
    return not error.statement or (getattr(error.orig, "sqlstate", None) or "").startswith(_PASSING_IN_POSTGRES)


class Shelf:
    """The queries on one subject. Its methods are marked `@reads` or `@writes`, and each is one transaction."""

    def __init__(self, database: Database) -> None:
        self.database = database


AnyShelf = TypeVar("AnyShelf", bound=Shelf)
Query = Callable[Concatenate[AnyShelf, Connection, Arguments], Awaitable[Result]]
Method = Callable[Concatenate[AnyShelf, Arguments], Coroutine[Any, Any, Result]]


def reads(query: Query[AnyShelf, Arguments, Result]) -> Method[AnyShelf, Arguments, Result]:
    @functools.wraps(query)
    async def method(shelf: AnyShelf, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await shelf.database.read(lambda db: query(shelf, db, *args, **kwargs))

    return method


def writes(query: Query[AnyShelf, Arguments, Result]) -> Method[AnyShelf, Arguments, Result]:
    @functools.wraps(query)
    async def method(shelf: AnyShelf, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await shelf.database.write(lambda db: query(shelf, db, *args, **kwargs))

    return method
