"""Pieces of SQL that several subjects share."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from storage.database import Connection
from storage.records import Json, Seat
from storage.renders import PAINTED, UNSENT, Sketches
from storage.tables import erasures, renders

Record = TypeVar("Record")
UNSETTLED = renders.c.settled == sa.false()

NOT_YET_SENT = UNSETTLED & renders.c.state.in_(UNSENT)
FINISHED = renders.c.state.in_(PAINTED) & (renders.c.kind != Sketches.name)


def at(table: sa.Table, seat: Seat) -> sa.ColumnElement[bool]:
    columns = table.c
    return (
        (columns.chat_id == seat.chat_id) & (columns.topic_id == seat.topic_id) & (columns.person_id == seat.person_id)
    )


@cache
def unerased(table: sa.Table) -> sa.ColumnElement[bool]:
    """Every query that can reach a chat's old rows needs this, because an erasure hides them before it deletes them."""
    return ~sa.exists().where(erasures.c.chat_id == table.c.chat_id, erasures.c.up_to > table.c.id)


def matching(table: sa.Table, *names: str, prefix: str = "") -> sa.ColumnElement[bool]:
    """For a statement that every turn runs: building it once, with parameters, halves its cost.

    An UPDATE needs a prefix, because there a parameter named after a column sets that column.
    """
    return sa.and_(*(table.c[name] == sa.bindparam(prefix + name) for name in names))


async def every(
    db: Connection, record: Callable[..., Record], query: sa.Executable, values: Json | None = None
) -> list[Record]:
    return [record(**row) for row in (await db.execute(query, values)).mappings()]


async def first(
    db: Connection, record: Callable[..., Record], query: sa.Executable, values: Json | None = None
) -> Record | None:
    return next(iter(await every(db, record, query, values)), None)


async def changes(db: Connection, statement: sa.Update | sa.Delete) -> bool:
    return (await db.execute(statement)).rowcount > 0


async def add_if_new(db: Connection, table: sa.Table, row: Mapping[str, Any]) -> bool:
    """False if the row clashes with a key."""
    return (await db.execute(_ignoring_insert(db.dialect.name, table), row)).first() is not None


async def add_those_that_are_new(db: Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        await db.execute(_insert(db.dialect.name, table).on_conflict_do_nothing(), rows)


async def put(db: Connection, table: sa.Table, row: Mapping[str, Any], *, add: bool = False) -> None:
    """Inserts the row, or sets (or adds to) these columns of the row that has its primary key."""
    await db.execute(_upsert(db.dialect.name, table, tuple(row), add), row)


def _insert(dialect: str, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


@cache
def _ignoring_insert(dialect: str, table: sa.Table) -> sa.Executable:
    return _insert(dialect, table).on_conflict_do_nothing().returning(*table.primary_key)


@cache
def _upsert(dialect: str, table: sa.Table, columns: tuple[str, ...], add: bool) -> sa.Executable:
    insert = _insert(dialect, table)
    given = {name: insert.excluded[name] for name in columns if not table.c[name].primary_key}
    values = {name: table.c[name] + value if add else value for name, value in given.items()}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
