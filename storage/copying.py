"""Copies a whole store, as it is at one moment, to a file or to another database."""

import os
from contextlib import aclosing
from pathlib import Path

import sqlalchemy as sa

from storage import schema, tables
from storage.database import Connection, Database, StoreError, explained


async def copy(source: Database, target: Database) -> int:
    """All or nothing. Returns the number of rows."""
    _require(source)
    if not await schema.is_current(source):
        raise StoreError("the database is empty or from an older Inkbot: run the bot on it once first")
    with explained():
        async with target.engine.connect() as new:
            if await new.run_sync(_holds_data):
                raise StoreError("the target already holds data and was left as it is: name an empty database")
        await schema.migrate(target)
        async with source.engine.connect() as old, target.engine.begin() as new:
            await _hold_snapshot(source, old)
            return sum([await _copy_table(table, old, new) for table in tables.metadata.sorted_tables])


async def back_up(source: Database, file: Path) -> None:
    """The backup is a SQLite file, whichever the source is. It gets its name only when it is whole."""
    _require(source)
    if file.exists():
        raise StoreError(f"{file} already exists and was left as it is: name a new file")
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    with explained():
        try:
            partial.touch(mode=0o600)
            if source.file:  # works on any version's schema, so also just before an upgrade
                async with source.engine.connect() as db:
                    await db.execute(sa.text("VACUUM INTO :file"), {"file": str(partial)})
            else:
                async with aclosing(Database(url_of(partial))) as new:
                    await copy(source, new)
            partial.rename(file)
        finally:
            partial.unlink(missing_ok=True)


def url_of(file: Path) -> str:
    return sa.URL.create("sqlite", database=str(file)).render_as_string()


def _require(source: Database) -> None:
    if source.file and not source.file.exists():
        raise StoreError(f"there is no database at {source.file}")


def _holds_data(db: sa.Connection) -> bool:
    """A file is one program's. On a server, the tables of extensions and of the painters' queue may stay."""
    names = set(sa.inspect(db).get_table_names()) - {"alembic_version"}
    if db.dialect.name != "sqlite":
        names &= set(tables.metadata.tables)
    return any(db.scalar(sa.select(sa.exists().select_from(sa.table(name)))) for name in names)


async def _hold_snapshot(source: Database, db: Connection) -> None:
    await db.exec_driver_sql("BEGIN" if source.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


async def _copy_table(table: sa.Table, old: Connection, new: Connection) -> int:
    copied, batch = 0, 1 if table is tables.pictures else 500
    async with old.stream(table.select().execution_options(yield_per=batch)) as result:
        async for rows in result.mappings().partitions(batch):
            await new.execute(table.insert(), [dict(row) for row in rows])
            copied += len(rows)
    return copied
