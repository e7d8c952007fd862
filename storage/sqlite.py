"""Opens SQLite connections."""

import sqlite3
from pathlib import Path
from typing import Any

import aiosqlite
from aiosqlite.context import contextmanager

# FULL: an acknowledged update survives a power cut. secure_delete: erased words leave the file.
PRAGMAS = ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "journal_size_limit=16777216")
BUSY_SECONDS = 2


class _Cursor(aiosqlite.Cursor):
    async def close(self) -> None:
        self._cursor.close()


class _Connection(aiosqlite.Connection):
    """Makes and closes cursors on the spot, since neither does I/O.

    That halves a statement's trips to the connection's thread, which in a crowd are what the one writer waits on.
    """

    @contextmanager
    async def cursor(self) -> aiosqlite.Cursor:
        return _Cursor(self, self._conn.cursor())


def connect(file: Path | str, **_options: Any) -> aiosqlite.Connection:
    def open_file() -> sqlite3.Connection:
        connection = sqlite3.connect(file, timeout=BUSY_SECONDS, check_same_thread=False)
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    connection = _Connection(open_file, iter_chunk_size=64)
    connection._thread.daemon = True  # one that is left open must not keep the process alive
    return connection
