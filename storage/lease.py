"""The right to be the one bot on a database."""

import asyncio
import fcntl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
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


async def require_no_bot(database: Database) -> None:
    """Raises StoreError if one is running on it."""
    if not database.file:
        from storage.advisory_lock import LOCK_KEY

        with explained():
            async with database.engine.begin() as db:
                if not await db.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(sa.cast(LOCK_KEY, sa.BigInteger)))):
                    raise StoreError("another Inkbot is already running on this database: stop it first")
    elif _lock_of(database.file).exists():
        async with _lock_file(database.file):
            pass


def _lock_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.lock")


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
