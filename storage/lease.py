"""The right to be the one bot on a database."""

import asyncio
import fcntl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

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
async def _lock_file(file: Path) -> AsyncIterator[Watch]:
    with explained():
        (path := file.with_name(f"{file.name}.lock")).touch(0o600)
        lock = path.open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreError(f"another Inkbot is already running on {file.name}: stop it first") from None
        yield asyncio.Future
