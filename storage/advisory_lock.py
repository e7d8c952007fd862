"""The lease on PostgreSQL: a lock that lasts as long as its session, and is taken again after an outage."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, LiteralString

import psycopg
import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPIConnection

from storage.database import POSTGRES_OPTIONS, Database, StoreError
from storage.facts import HOLDER

log = logging.getLogger(__name__)

LOCK_KEY = 0x696E6B626F74  # "inkbot"
PAINTERS_KEY = LOCK_KEY + 1
# The server then frees that of a painter whose machine vanished after 30 s.
_PAINTERS_SETTINGS = "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
CHECK_SECONDS = 0.5
SILENCE_SECONDS = 4
HANDOVER_SECONDS = 2 * CHECK_SECONDS  # for a holder that lost only its session to notice, and stop polling
HEAD_START_SECONDS = 8  # after an outage, for the holder to come back first
# The server then frees the lock of a machine that vanished after 6 s, by when its holder has given up. Keep-alives
# reach no further than a pooler, so behind one it is the idle session that ends, after 15 s.
_SETTINGS = {
    "tcp_keepalives_idle": "3",
    "tcp_keepalives_interval": "1",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "6000",
    "idle_session_timeout": "15000",
}
_END_EARLIER_SESSIONS = """
    SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
    WHERE application_name = current_setting('application_name') AND pid != pg_backend_pid()
"""
_SHARED_SESSIONS = (
    "it leads to a pooler that shares sessions, as PgBouncer does in transaction mode. The lock that keeps a second "
    "bot out cannot be held there. Connect directly, or use session mode"
)


class _Session:
    def __init__(self, connection: psycopg.AsyncConnection[Any]) -> None:
        self._connection = connection

    async def ask(self, query: LiteralString, *values: object) -> Any:
        """The first value of the answer. Raises psycopg.Error, also if the server is silent."""

        async def fetch() -> Any:
            row = await (await self._connection.execute(query, values)).fetchone()
            return row and row[0]

        # Not `wait_for`: cancelling a query waits for the very server that has gone silent.
        answer = asyncio.create_task(fetch())
        try:
            await asyncio.wait([answer], timeout=SILENCE_SECONDS)
        finally:
            if not answer.done():
                self._hang_up()
            await asyncio.gather(answer, return_exceptions=True)
        return answer.result()

    async def backend(self) -> int:
        return int(await self.ask("SELECT pg_backend_pid()"))

    async def takes_the_lock(self) -> bool:
        return bool(await self.ask("SELECT pg_try_advisory_lock(%s)", LOCK_KEY))

    def _hang_up(self) -> None:
        with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(self._connection.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)


class AdvisoryLock:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def held(self) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        await self.check_the_address()
        self._database.gate.close()
        keeping = asyncio.create_task(self._keep())
        opened = asyncio.create_task(self._database.gate.wait())
        try:
            await asyncio.wait([keeping, opened], return_when=asyncio.FIRST_COMPLETED)
            if keeping.done():
                keeping.result()
            yield lambda: asyncio.shield(keeping)
        finally:
            keeping.cancel()
            opened.cancel()
            await asyncio.gather(keeping, opened, return_exceptions=True)

    async def check_the_address(self) -> None:
        """Raises StoreError unless each connection gets a session of its own, and keeps it."""
        try:
            async with self._session() as one, self._session() as other:
                ours, theirs = {await one.backend(), await one.backend()}, await other.backend()
        except psycopg.Error as error:
            raise StoreError(f"cannot use the database: {_on_one_line(error)}") from None
        if len(ours) > 1 or theirs in ours:
            raise StoreError(_SHARED_SESSIONS)

    async def _keep(self) -> None:
        gate, has_held, is_after_outage = self._database.gate, False, False
        while True:
            try:
                async with self._session() as session:
                    await self._set_up(session)
                    await (self._take_again(session) if has_held else self._stand_by(session, is_after_outage))
                    has_held, is_after_outage = True, False
                    gate.open()
                    await self._watch(session)
            except psycopg.Error as error:
                gate.close()
                if not is_after_outage:
                    log.warning("The database is unavailable; waiting for it: %s", _on_one_line(error))
                is_after_outage = True
            await asyncio.sleep(CHECK_SECONDS)

    async def _set_up(self, session: _Session) -> None:
        for name, value in (_SETTINGS | {"application_name": f"inkbot {self._database.committer.name}"}).items():
            await session.ask("SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s", value, name)

    async def _stand_by(self, session: _Session, is_after_outage: bool) -> None:
        if is_after_outage:
            await asyncio.sleep(HEAD_START_SECONDS)
        if not await session.takes_the_lock():
            log.info("Another Inkbot is running on this database; standing by")
            while not await session.takes_the_lock():
                await asyncio.sleep(CHECK_SECONDS)
            await asyncio.sleep(HANDOVER_SECONDS)

    async def _take_again(self, session: _Session) -> None:
        while await session.ask(_END_EARLIER_SESSIONS):  # the server may not know yet that they are dead
            await asyncio.sleep(CHECK_SECONDS)
        committer = self._database.committer
        # One that came and went has made what this process holds in memory stale.
        if not await session.takes_the_lock() or (
            committer.signs_commits
            and await session.ask("SELECT value FROM facts WHERE name = %s", HOLDER) != committer.name
        ):
            raise StoreError("another Inkbot took the lock while this one was cut off from the database")
        log.info("The database is back, and the lock is held again")

    async def _watch(self, session: _Session) -> None:
        backend = await session.backend()
        while await session.backend() == backend:
            await asyncio.sleep(CHECK_SECONDS)
        self._database.gate.close()
        raise StoreError(_SHARED_SESSIONS)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[_Session]:
        options: dict[str, Any] = {"autocommit": True, "prepare_threshold": None, **POSTGRES_OPTIONS}
        connection = await psycopg.AsyncConnection.connect(self._database.address, **options)
        try:
            yield _Session(connection)
        finally:
            await connection.close()


def _on_one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def join_the_painters(database: Database) -> None:
    """Each connection holds a lock that painters share, so that the database is not moved from under them."""

    def take_the_lock(connection: DBAPIConnection, _record: object) -> None:
        connection.cursor().execute(f"{_PAINTERS_SETTINGS}; SELECT pg_advisory_lock_shared({PAINTERS_KEY})")
        connection.commit()

    sa.event.listen(database.engine.sync_engine, "connect", take_the_lock)
