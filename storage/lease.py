"""The right to be the one bot on a database."""

import asyncio
import fcntl
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import sqlalchemy as sa

from storage.database import Connection, Database, StoreError, explained

log = logging.getLogger(__name__)
Watch = Callable[[], Awaitable[None]]

LOCK_KEY = 0x696E6B626F74  # "inkbot"
CHECK_SECONDS = 0.5
SILENCE_SECONDS = 4
# The server then frees the lock of a machine that vanished after 6 s, by when its holder has given up.
_KEEPALIVES = {
    "tcp_keepalives_idle": 3,
    "tcp_keepalives_interval": 1,
    "tcp_keepalives_count": 3,
    "tcp_user_timeout": 6000,
}


@asynccontextmanager
async def lease(database: Database) -> AsyncIterator[Watch]:
    """Yields a function that runs while the lease holds, and raises StoreError when it is lost.

    A second process on a SQLite file is refused. On PostgreSQL it waits here for its turn.
    """
    async with _lock_file(database.file) if database.file else _advisory_lock(database) as watch:
        yield watch


@asynccontextmanager
async def _lock_file(file: Path) -> AsyncIterator[Watch]:
    with explained():
        lock = file.with_name(f"{file.name}.lock").open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreError(f"another Inkbot is already running on {file.name}: stop it first") from None
        yield asyncio.Future


@asynccontextmanager
async def _advisory_lock(database: Database) -> AsyncIterator[Watch]:
    with explained():
        db = await database.engine.connect()
    try:
        with explained():
            await db.execution_options(isolation_level="AUTOCOMMIT")
            for name, value in _KEEPALIVES.items():
                await db.exec_driver_sql(f"SET {name} = {value}")
            take = sa.select(sa.func.pg_try_advisory_lock(LOCK_KEY))
            if not await db.scalar(take):
                log.info("Another Inkbot is running on this database; standing by")
                while not await db.scalar(take):
                    await asyncio.sleep(CHECK_SECONDS)
        yield lambda: _watch(db)
    finally:
        await db.invalidate()  # closing the session frees the lock; the pool would keep it open
        await db.close()


async def _watch(db: Connection) -> None:
    while True:
        await asyncio.sleep(CHECK_SECONDS)
        # Not `wait_for`: cancelling a query waits for the very server that has gone silent.
        ping = asyncio.ensure_future(db.execute(sa.select(1)))
        await asyncio.wait([ping], timeout=SILENCE_SECONDS)
        if not ping.done() or ping.exception():
            raise StoreError("the connection that held the lock is gone, so another Inkbot may be taking over")
