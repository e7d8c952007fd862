"""A pytest plugin that takes out of each test the costs that no test is about."""

import asyncio
import gc
import shutil
from contextlib import aclosing
from functools import lru_cache, partial
from pathlib import Path
from unittest.mock import AsyncMock

import aiosqlite
import psycopg
import pytest
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from handlers.entry import menus
from sandbox import postgres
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
    """Outlives the engine of one test. A key begins with that engine's own dialect, of which only the name counts."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


class KeptEngine(AsyncEngine):
    """A new PostgreSQL session has to load the catalogue and plan each query again."""

    async def dispose(self):
        pass


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("slow"))  # and small chunks spread them over the workers


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every imported module
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(scope="session", autouse=True)
def quick_starts_and_commits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "storage.database.create_async_engine",
            partial(create_async_engine, execution_options={"compiled_cache": CompiledSql()}),
        )
        patch.setattr(BotProcess, "launch", Fork.start)
        patch.setattr(painter, "landscape", lru_cache(maxsize=32)(painter.landscape))
        patch.setattr(sqlite, "PRAGMAS", (*sqlite.PRAGMAS, "synchronous=OFF"))  # no test cuts the power
        yield


@pytest.fixture(autouse=True)
def menus_only_if_marked(request, monkeypatch):
    if not request.node.get_closest_marker("menus"):
        monkeypatch.setattr(menus, "keep_published", lambda app: asyncio.Event().wait())


@pytest.fixture(autouse=True)
def sqlite_without_its_threads(request, monkeypatch):
    """Trips to a thread are a quarter of a conversation's cost. The tests of the store and the process keep them."""

    async def execute(_connection, function, *args, **kwargs):
        await asyncio.sleep(0)
        return function(*args, **kwargs)

    if any(map(request.path.is_relative_to, CONVERSATIONS)):
        monkeypatch.setattr(aiosqlite.Connection, "_execute", execute)


@pytest.fixture(autouse=True)
def postgres_without_its_waits(request, monkeypatch, kept_engines):
    """Conversations share their sessions, and block on each query. The tests of the store and the process do not."""
    make_engine = database.create_async_engine

    def kept_engine(url, connect_args, **options):
        if url.get_backend_name() == "sqlite":
            return make_engine(url, connect_args=connect_args, **options)
        if url not in kept_engines:  # with room to spare, since a wait for a session binds the pool to one loop
            engine = make_engine(url, connect_args=connect_args | KEPT, pool_size=20, **options)
            kept_engines[url] = KeptEngine(engine.sync_engine)
        return kept_engines[url]

    async def wait(connection, steps, **_options):
        answer = psycopg.waiting.wait(steps, connection.pgconn.socket, interval=1)
        await asyncio.sleep(0)
        return answer

    if any(map(request.path.is_relative_to, CONVERSATIONS)):
        monkeypatch.setattr(database, "create_async_engine", kept_engine)
        monkeypatch.setattr(psycopg.AsyncConnection, "wait", wait)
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
