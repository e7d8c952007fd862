"""Copies a whole store, as it is at one moment, to a file or to another database."""

import os
import sqlite3
from contextlib import aclosing, closing
from pathlib import Path

import sqlalchemy as sa

from storage import schema, space, tables
from storage.database import Connection, Database, StoreError, explained
from storage.facts import BACKUP
from storage.lease import lease


async def copy(source: Database, target: Database) -> int:
    """All or nothing. Returns the number of rows. The copy keeps the source's schema, even an earlier one."""
    _require(source)
    if not (revision := await schema.revision_of(source)):
        raise StoreError("the database is empty: run the bot on it once first")
    with explained():
        async with target.engine.connect() as new:
            if await new.run_sync(_holds_data):
                raise StoreError("the target already holds data and was left as it is: name an empty database")
        if (await schema.revision_of(target) or revision) > revision:
            raise StoreError("the target was prepared by a later Inkbot than the source: name a new database")
        async with source.engine.connect() as old, schema.changing(target) as new:
            await new.run_sync(schema.upgrade, revision)
            await _hold_snapshot(source, old)
            return sum([await _copy_table(table, old, new) for table in await new.run_sync(_own_tables)])


async def back_up(source: Database, file: Path) -> None:
    """The backup is a SQLite file, whichever the source is. It gets its name only when it is whole."""
    _require(source)
    if file.exists():
        raise StoreError(f"{file} already exists and was left as it is: name a new file")
    if not file.parent.is_dir():
        raise StoreError(f"there is no folder {file.parent}")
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
            _mark_as_a_backup(partial)
            partial.rename(file)
        finally:
            partial.unlink(missing_ok=True)


async def compact(database: Database) -> None:
    """For a SQLite file, while its bot is stopped."""
    _require(database)
    assert database.file
    async with lease(database):
        await schema.revision_of(database)  # refuses a newer version's
        await database.engine.dispose()
        try:
            with explained():
                space.compact(database.file)
        except sqlite3.Error as error:
            raise StoreError(f"{error}. It needs the file to itself, and disk for a copy of what is kept") from None


def url_of(file: Path) -> str:
    return sa.URL.create("sqlite", database=str(file)).render_as_string()


def _mark_as_a_backup(file: Path) -> None:
    """The bot goes on after a backup, and may buy all that waited in it. See `Store.restored_up_to`."""
    try:
        with closing(sqlite3.connect(file)) as db, db:
            ids = "SELECT max(id) AS id FROM inbox UNION SELECT max(id) FROM renders UNION SELECT 0"
            db.execute(f"REPLACE INTO facts (name, value) SELECT ?, max(id) FROM ({ids})", (BACKUP,))
    except sqlite3.Error as error:
        raise StoreError(f"cannot use the database: {error}") from None


def _require(source: Database) -> None:
    if source.file and not source.file.exists():
        raise StoreError(f"there is no database at {source.file}")


def _holds_data(db: sa.Connection) -> bool:
    """A file is one program's. On a server, the tables of extensions and of the painters' queue may stay."""
    names = set(sa.inspect(db).get_table_names()) - {"alembic_version"}
    if db.dialect.name != "sqlite":
        names &= set(tables.metadata.tables)
    return any(db.scalar(sa.select(sa.exists().select_from(sa.table(name)))) for name in names)


def _own_tables(db: sa.Connection) -> list[sa.Table]:
    """As the database has them, parents first, in types that both databases know."""
    found = sa.MetaData()
    found.reflect(db, only=lambda name, _metadata: name in tables.metadata.tables)
    for column in (column for table in found.sorted_tables for column in table.c):
        column.type = sa.JSON(none_as_null=True) if isinstance(column.type, sa.JSON) else column.type.as_generic()
    return found.sorted_tables


async def _hold_snapshot(source: Database, db: Connection) -> None:
    await db.exec_driver_sql("BEGIN" if source.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


async def _copy_table(table: sa.Table, old: Connection, new: Connection) -> int:
    copied, batch = 0, 1 if table.name in (tables.pictures.name, tables.uncut.name) else 500
    async with old.stream(table.select().execution_options(yield_per=batch)) as result:
        async for rows in result.mappings().partitions(batch):
            await new.execute(table.insert(), [dict(row) for row in rows])
            copied += len(rows)
    return copied
