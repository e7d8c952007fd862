"""How SQLite connections are set up."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import aiosqlite
from sqlalchemy.engine.interfaces import AdaptedConnection

# FULL: an acknowledged update survives a power cut. secure_delete: erased words leave the file.
PRAGMAS = ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "journal_size_limit=16777216")
BUSY_SECONDS = 2


def set_up_script() -> str:
    return "".join(f"PRAGMA {each};" for each in PRAGMAS)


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
