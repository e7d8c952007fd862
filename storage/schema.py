"""Brings a database to the present schema, and refuses one from a newer version."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import sqlalchemy as sa

from storage import tables
from storage.database import Connection, Database, StoreError, explained

MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
_VERSION = sa.Table(  # as Alembic makes it
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32)),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


async def revision_of(database: Database) -> str | None:
    """None for an empty database. Raises StoreError if it cannot be opened, or is from a newer version."""
    with explained():
        async with database.engine.connect() as db:
            revision = await db.run_sync(_revision)
    if revision and revision not in REVISIONS:
        raise StoreError(f"the database is from a newer Inkbot (schema {revision}) and was left untouched: upgrade")
    return revision


async def is_current(database: Database) -> bool:
    """Makes no file where there is none."""
    return (not database.file or database.file.exists()) and await revision_of(database) == REVISIONS[-1]


async def migrate(database: Database) -> None:
    """All the steps are one transaction, so a kill leaves the database as it was."""
    current = await is_current(database)
    with explained():
        async with changing(database) as db:
            if not current:
                await db.run_sync(upgrade, REVISIONS[-1])


@asynccontextmanager
async def changing(database: Database) -> AsyncIterator[Connection]:
    """A transaction that holds changes to the schema too."""
    async with database.engine.begin() as db:
        if database.file:
            await db.exec_driver_sql("PRAGMA auto_vacuum=INCREMENTAL")  # takes effect only on a new file
            await db.exec_driver_sql("PRAGMA journal_mode=WAL")
            await db.exec_driver_sql("BEGIN")  # the driver would commit each CREATE by itself
        yield db


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(_VERSION.name):
        return None
    return connection.scalar(_VERSION.select())


def upgrade(connection: sa.Connection, revision: str) -> None:
    if revision == REVISIONS[-1] and not _revision(connection):
        _create(connection)
        return
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, revision)


def _create(connection: sa.Connection) -> None:
    """Gives what the migrations would, without Alembic, whose 9 MB would stay in memory until the next start."""
    tables.metadata.create_all(connection, checkfirst=False)
    _VERSION.create(connection, checkfirst=True)
    connection.execute(_VERSION.insert().values(version_num=REVISIONS[-1]))
