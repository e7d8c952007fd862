"""Makes all the writes of a process, one at a time. Those that wait together share a commit, and urgent ones go first.

That makes every check-then-write safe, on both databases: the lease keeps out other bots, and painters make only
conditional updates. A write may be undone and run again, so it must change nothing but the database.
"""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from storage.records import IDS_PER_SECOND
from storage.tables import receipts

SHARING_SECONDS = 0.02  # after this a transaction takes in no more writes
RETRY_SECONDS = 0.5
_OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
_PASSING_IN_SQLITE = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "NOMEM", "PROTOCOL")
)
# The connection, a deadlock, resources, a lock, the operator, and the system.
_PASSING_IN_POSTGRES = ("08", "40", "53", "55P03", "57", "58")

_NEW_RECEIPT = postgresql.insert(receipts)
_SIGN = _NEW_RECEIPT.on_conflict_do_update(
    index_elements=[receipts.c.writer],
    set_={"number": _NEW_RECEIPT.excluded.number},
    where=receipts.c.number != _NEW_RECEIPT.excluded.number,
).returning(sa.true())


@dataclass(frozen=True)
class _Write:
    work: Callable[[AsyncConnection], Awaitable[Any]]
    outcome: asyncio.Future[Any]
    is_urgent: bool
    is_alone: bool


class Committer:
    def __init__(self, engine: AsyncEngine) -> None:
        self.name = secrets.token_hex(8)
        self.turn = asyncio.Lock()
        self.signs_commits = False  # on a server, whose confirmation of a commit can be lost
        self._engine = engine
        self._urgent, self._ordinary = deque[_Write](), deque[_Write]()
        self._draining: asyncio.Task[None] | None = None
        self._number = 0
        self._is_closing = False

    def submit(
        self, work: Callable[[AsyncConnection], Awaitable[Any]], *, is_urgent: bool, is_alone: bool
    ) -> asyncio.Future[Any]:
        """The write goes ahead even if its caller is cancelled. If the outcome is an error, nothing was written."""
        write = _Write(work, asyncio.get_running_loop().create_future(), is_urgent, is_alone)
        (self._urgent if is_urgent else self._ordinary).append(write)
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return write.outcome

    async def finish(self) -> None:
        self._is_closing = True
        if self._draining:
            await self._draining

    async def _drain(self) -> None:
        while self._urgent or self._ordinary:
            async with self.turn:
                await self._transact([(self._urgent or self._ordinary).popleft()], SHARING_SECONDS)

    async def _transact(self, batch: list[_Write], sharing_seconds: float) -> None:
        results: list[Any] = []
        self._number = max(self._number + 1, int(time.time() * IDS_PER_SECOND))
        shares_until = time.monotonic() + sharing_seconds
        try:
            async with self._engine.begin() as db:
                if self.signs_commits:
                    await self._sign(db)
                for write in batch:
                    results.append(await write.work(db))
                    if write is batch[-1] and time.monotonic() < shares_until:
                        batch += self._next_after(write)
        except Exception as error:
            was_committing = len(results) == len(batch)
            if not was_committing and not is_outage(error):
                _fail([batch.pop(len(results))], error)
                return await self._transact(batch, 0) if batch else None
            if not (was_committing and self.signs_commits and await self._was_committed()):
                return _fail(batch, error)
        for write, result in zip(batch, results, strict=True):
            if not write.outcome.done():
                write.outcome.set_result(result)
        return None

    def _next_after(self, write: _Write) -> list[_Write]:
        """An urgent write waits for no ordinary one to follow it."""
        queue = self._urgent if self._urgent or write.is_urgent else self._ordinary
        return [queue.popleft()] if queue and not write.is_alone and not queue[0].is_alone else []

    async def _sign(self, db: AsyncConnection) -> bool:
        """False if this number is already signed. It waits for a transaction that is still signing it."""
        return bool(await db.scalar(_SIGN, {"writer": self.name, "number": self._number}))

    async def _was_committed(self) -> bool:
        while not self._is_closing:
            try:
                async with self._engine.connect() as db:  # and rolls back
                    return not await self._sign(db)
            except sa.exc.SQLAlchemyError:
                await asyncio.sleep(RETRY_SECONDS)
        return False


def is_outage(error: Exception) -> bool:
    """Whether waiting can help. The drivers raise the same classes for a query with a mistake in it."""
    if code := getattr(getattr(error, "orig", error), "sqlite_errorname", None):
        return bool(code.startswith(_PASSING_IN_SQLITE))
    if not isinstance(error, sa.exc.DBAPIError):
        return isinstance(error, _OUTAGES)
    state = getattr(error.orig, "sqlstate", None) or ""
    may_pass = not error.statement or state.startswith(_PASSING_IN_POSTGRES)
    return error.connection_invalidated or (may_pass and isinstance(error, _OUTAGES))


def _fail(batch: list[_Write], error: Exception) -> None:
    for write in batch:
        if not write.outcome.done():
            write.outcome.set_exception(error)
