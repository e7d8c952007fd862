from contextlib import aclosing
from pathlib import Path

import pytest
import sqlalchemy as sa

from storage import schema, tables
from storage.database import Database, StoreError

pytestmark = pytest.mark.new_database


def described(connection):
    """All that the database itself says of the tables, partial indexes and cascades included."""
    found = sa.inspect(connection)
    aspects = (
        found.get_columns,
        found.get_foreign_keys,
        found.get_indexes,
        found.get_unique_constraints,
        found.get_check_constraints,
    )

    def options(name):
        return found.get_table_options(name) if connection.dialect.name == "sqlite" else None

    def plain(value):
        return {key: plain(each) for key, each in value.items()} if isinstance(value, dict) else str(value)

    return {
        name: [
            found.get_pk_constraint(name),
            options(name),
            *(sorted(map(plain, aspect(name)), key=str) for aspect in aspects),
        ]
        for name in found.get_table_names()
    }


@pytest.fixture
async def database(database_url):
    async with aclosing(Database(database_url)) as database:
        yield database


async def test_the_migrations_give_exactly_what_a_new_database_has(database):
    def described_and_dropped(db):
        found = sa.MetaData()
        found.reflect(db)
        rows = {name: db.execute(table.select()).all() for name, table in found.tables.items()}
        schema_and_rows = described(db), rows
        found.drop_all(db)
        return schema_and_rows

    async with database.engine.begin() as db:
        await db.run_sync(schema.upgrade, schema.REVISIONS[0])
        await db.run_sync(schema.upgrade, schema.REVISIONS[-1])
        migrated = await db.run_sync(described_and_dropped)
    await schema.migrate(database)
    async with database.engine.begin() as db:
        assert migrated == await db.run_sync(described_and_dropped)
    assert set(migrated[0]) == {*tables.metadata.tables, "alembic_version"}


async def test_a_migration_that_fails_halfway_leaves_nothing_behind(database):
    async with database.engine.begin() as db:
        await db.exec_driver_sql("CREATE TABLE renders (id INTEGER)")
    with pytest.raises(StoreError, match="renders"):
        await schema.migrate(database)
    async with database.engine.connect() as db:
        assert await db.run_sync(lambda connection: sa.inspect(connection).get_table_names()) == ["renders"]


async def test_a_database_from_a_newer_version_is_refused_and_untouched(database, idle_bot, telegram):
    await schema.migrate(database)
    async with database.engine.begin() as db:
        await db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    await database.aclose()
    before = {file: file.read_bytes() for file in Path().glob("*.db")}

    with pytest.raises(StoreError, match="newer"):
        await idle_bot.start()
    assert {file: file.read_bytes() for file in Path().glob("*.db")} == before
    assert not telegram.calls
    async with database.engine.connect() as db:
        assert await db.scalar(sa.text("SELECT version_num FROM alembic_version")) == "9999"


def test_a_pictures_bytes_come_last_so_that_sqlite_need_not_read_past_them():
    assert [table.c.keys()[-1] for table in (tables.pictures, tables.uncut)] == ["data", "data"]
