"""Tells a database that is down, locked or full from a query with a mistake in it."""

import sqlalchemy as sa

RETRY_SECONDS = 0.5
OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
_PASSING_IN_SQLITE = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "NOMEM", "PROTOCOL")
)
# The connection, a deadlock, resources, a lock, the operator, and the system.
_PASSING_IN_POSTGRES = ("08", "40", "53", "55P03", "57", "58")


def is_outage(error: Exception) -> bool:
    """Whether waiting can help. The drivers raise the same classes for a query with a mistake in it."""
    if code := getattr(getattr(error, "orig", error), "sqlite_errorname", None):
        return bool(code.startswith(_PASSING_IN_SQLITE))
    if not isinstance(error, sa.exc.DBAPIError):
        return isinstance(error, OUTAGES)
    state = getattr(error.orig, "sqlstate", None) or ""
    may_pass = not error.statement or state.startswith(_PASSING_IN_POSTGRES)
    return error.connection_invalidated or (may_pass and isinstance(error, OUTAGES))
