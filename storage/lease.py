"""The right to be the one bot on a database."""

import asyncio
import fcntl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa

from storage.database import Database, StoreError, explained

Watch = Callable[[], Awaitable[None]]


@asynccontextmanager
async def lease(database: Database) -> AsyncIterator[Watch]:
    """Yields a function that runs while the lease holds, and raises StoreError when another process has it.

    A second process on a SQLite file is refused. On PostgreSQL it waits here for its turn.
    """
    if database.file:
        holding = _lock_file(database.file)
    else:
        from storage.advisory_lock import AdvisoryLock

        holding = AdvisoryLock(database).held()
    async with holding as watch:
        yield watch


@asynccontextmanager
async def with_no_bot(database: Database) -> AsyncIterator[None]:
    """Keeps any from starting. Raises StoreError if a bot or a painter is running on it."""
    if database.file:
        # With no lock file, no bot has run on it, and its folder may be read-only.
        async with _lock_file(database.file) if _lock_of(database.file).exists() else nullcontext():
            yield
        return
    from storage.advisory_lock import LOCK_KEY, PAINTERS_KEY
    from storage.remote_queue import has_live_workers

    with explained():
        async with database.engine.begin() as db:
            for key, who in ((LOCK_KEY, "another Inkbot is already"), (PAINTERS_KEY, "a painter is")):
                if not await db.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(sa.cast(key, sa.BigInteger)))):
                    raise StoreError(f"{who} running on this database: stop it first")
            if await has_live_workers(db):  # a painter of release 2 takes no lock
                raise StoreError("a painter was running on this database in the last 30 s: stop it first")
            yield


@asynccontextmanager
async def _lock_file(file: Path) -> AsyncIterator[Watch]:
    with explained():
        (path := _lock_of(file)).touch(0o600)
        lock = path.open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreError(f"another Inkbot is already running on {file.name}: stop it first") from None
        yield asyncio.Future


def _lock_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.lock")
