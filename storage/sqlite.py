"""How SQLite connections are set up."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import aiosqlite
from sqlalchemy.engine.interfaces import AdaptedConnection

log = logging.getLogger(__name__)

# FULL: an acknowledged update survives a power cut. secure_delete: a deleted row is zeroed.
PRAGMAS = ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "journal_size_limit=16777216")
BUSY_SECONDS = 2


def set_up_script() -> str:
    return "".join(f"PRAGMA {each};" for each in PRAGMAS)


def keep_private(file: Path, *_event: object) -> None:
    """Before each connection. SQLite gives a new log the file's mode, and an older release left both open to all."""
    with suppress(OSError):  # connecting then says what is wrong
        file.touch(0o600, exist_ok=False)
    for each in (file.with_name(file.name + suffix) for suffix in ("", "-wal", "-shm", ".lock")):
        try:
            if each.is_file() and (mode := each.stat().st_mode) & 0o077:
                each.chmod(mode & 0o700)
        except OSError as error:
            log.warning("%s may be open to other users, and cannot be closed to them: %s", each, error.strerror)


def set_up(connection: AdaptedConnection, _record: object) -> None:
    connection.run_async(lambda driver: driver.executescript(set_up_script()))
    # These replace two of aiosqlite's methods. Without them, the benchmark's crowd of 300 often misses its goal.
    driver = connection.driver_connection
    driver.cursor, driver.commit = partial(_LazyCursor, driver), partial(_commit_if_begun, driver)


async def _commit_if_begun(connection: aiosqlite.Connection) -> None:
    """A read begins no transaction, and so is spared this trip to the connection's thread."""
    if connection.in_transaction:
        await aiosqlite.Connection.commit(connection)


class _LazyCursor:
    """A cursor that is made along with its statement, and freed by being dropped.

    That halves a statement's trips to the connection's thread, which in a crowd are what the committer waits on.
    """

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection
        self._cursor: aiosqlite.Cursor | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, statement: str, parameters: Iterable[Any] = ()) -> None:
        self._cursor = await self._connection.execute(statement, parameters)

    async def executemany(self, statement: str, parameters: Iterable[Iterable[Any]]) -> None:
        self._cursor = await self._connection.executemany(statement, parameters)

    async def close(self) -> None:
        self._cursor = None
