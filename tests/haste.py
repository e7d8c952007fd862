"""A pytest plugin that takes out of each test the costs that no test is about."""

import asyncio
import gc
import shutil
from contextlib import aclosing, asynccontextmanager
from functools import lru_cache, partial
from pathlib import Path
from unittest.mock import AsyncMock

import psycopg
import pytest
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine

from handlers.entry import menus
from sandbox import postgres, preloaded  # noqa: F401 - now, so that its modules are frozen too
from sandbox.clock import Clock
from sandbox.forking import Fork
from sandbox.models import painter
from sandbox.process import BotProcess
from storage import database, schema, sqlite, tables
from storage.advisory_lock import AdvisoryLock
from storage.database import Database

CONVERSATIONS = [Path(__file__).with_name(each) for each in ("handlers", "providers")]
KEPT = {"application_name": "kept", "options": "-c lock_timeout=20s"}
OTHER_SESSIONS = """
    FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()
    AND (application_name, state) != ('kept', 'idle')
"""


class CompiledSql(dict):
    """Outlives the engine of one test. A key begins with that engine's own dialect, of which only the class counts."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


COMPILED_SQL = CompiledSql()


class BlockingEngine:
    """An AsyncEngine's face on the ordinary driver. That spares each statement a thread and a greenlet."""

    def __init__(self, engine):
        self.sync_engine, self._idle = engine, []

    @asynccontextmanager
    async def connect(self):
        with self.sync_engine.connect() as connection:
            yield BlockingConnection(connection)

    @asynccontextmanager
    async def begin(self):
        connection = self._idle.pop() if self._idle else self.sync_engine.connect()
        try:
            with connection.begin():
                yield BlockingConnection(connection)
        finally:
            self._idle.append(connection)

    async def dispose(self):
        while self._idle:
            self._idle.pop().close()
        if self.sync_engine.name == "sqlite":  # a new PostgreSQL session would have to plan each query again
            self.sync_engine.dispose()


class BlockingConnection:
    def __init__(self, connection):
        self._connection, self.dialect = connection, connection.dialect

    def __getattr__(self, name):
        return partial(self.run_sync, getattr(sa.Connection, name))

    async def run_sync(self, function, *arguments):
        await asyncio.sleep(0)  # other tasks still get in between two statements
        return function(self._connection, *arguments)


def fork_without_certificates(folder, environment, arguments):
    return Fork.start(folder, {"SSL_CERT_DIR": str(folder), **environment}, arguments)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("slow"))  # and small chunks spread them over the workers


def pytest_collection_finish():
    gc.set_threshold(50_000, 20, 100)


def pytest_runtest_logstart():
    gc.collect()
    gc.freeze()  # or each full collection walks every imported module, and what earlier tests have left


@pytest.fixture(scope="session", autouse=True)
def quick_starts_and_commits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "storage.database.create_async_engine",
            partial(create_async_engine, execution_options={"compiled_cache": COMPILED_SQL}),
        )
        patch.setattr(BotProcess, "launch", staticmethod(fork_without_certificates))
        patch.setattr(painter, "landscape", lru_cache(maxsize=32)(painter.landscape))
        patch.setattr(sqlite, "PRAGMAS", (*sqlite.PRAGMAS, "synchronous=OFF"))  # no test cuts the power
        yield


@pytest.fixture(autouse=True)
def menus_only_if_marked(request, monkeypatch):
    if not request.node.get_closest_marker("menus"):
        monkeypatch.setattr(menus, "keep_published", lambda app: asyncio.Event().wait())


@pytest.fixture(autouse=True)
def conversations_block_on_the_database(request, monkeypatch, kept_engines):
    """The tests of the store and of the process keep the asynchronous drivers."""

    def make_engine(url, connect_args, **options):
        options |= {"execution_options": {"compiled_cache": COMPILED_SQL}}
        if url.get_backend_name() == "sqlite":
            return BlockingEngine(sa.create_engine(url.set(drivername="sqlite"), connect_args=connect_args, **options))
        if url not in kept_engines:
            kept_engines[url] = sa.create_engine(url, connect_args=connect_args | KEPT, pool_size=20, **options)
        return BlockingEngine(kept_engines[url])

    if any(map(request.path.is_relative_to, CONVERSATIONS)) and not request.node.get_closest_marker("async_drivers"):
        monkeypatch.setattr(database, "create_async_engine", make_engine)
        monkeypatch.setattr(sqlite, "set_up", lambda connection, _: connection.executescript(sqlite.set_up_script()))
        monkeypatch.setattr(AdvisoryLock, "check_the_address", AsyncMock())


@pytest.fixture(scope="session")
def kept_engines():
    return {}


@pytest.fixture
async def clock():
    with pytest.MonkeyPatch.context() as patch:
        yield Clock(patch.setattr)


def migrate(url):
    async def run():
        async with aclosing(Database(url)) as new:
            await schema.migrate(new)

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(run())


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("migrated") / "inkbot.db"
    migrate(f"sqlite:///{file}")
    return file


@pytest.fixture(scope="session")
def migrated_database():
    with postgres.scratch_database() as url, psycopg.connect(url, autocommit=True) as db:
        migrate(url)
        yield url, db


@pytest.fixture
def ready_sqlite_url(migrated_file, sqlite_url, tmp_path):
    shutil.copyfile(migrated_file, tmp_path / "inkbot.db")
    return sqlite_url


@pytest.fixture
def ready_postgres_url(migrated_database):
    url, db = migrated_database
    yield url
    db.execute(f"SELECT pg_terminate_backend(pid) {OTHER_SESSIONS}")
    db.execute("".join(f"DELETE FROM {table.name};" for table in reversed(tables.metadata.sorted_tables)))
