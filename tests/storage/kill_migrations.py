"""Migrates a database again and again, each time in a process that is killed one change later, until one ends.

It prints how each process ended, and waits for a line before it starts the next.
"""

import asyncio
import gc
import itertools
import os
import signal
import sys
from contextlib import aclosing

import sqlalchemy as sa

from storage import schema
from storage.database import Database


async def migrate(url, changes_allowed):
    changes = itertools.count()

    def after_statement(_db, _cursor, statement, *_rest):
        is_change = statement.split()[0] in ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE")
        if is_change and next(changes) == changes_allowed:
            os.kill(os.getpid(), signal.SIGKILL)

    async with aclosing(Database(url)) as database:
        sa.event.listen(database.engine.sync_engine, "after_cursor_execute", after_statement)
        await schema.migrate(database)


async def warm_up(url):
    """So that no process has to load its driver or Alembic."""
    async with aclosing(Database(url)) as database:
        await schema.revision_of(database)
    async with aclosing(Database("sqlite:///warm-up.db")) as database, schema.changing(database) as db:
        await db.run_sync(schema.upgrade, schema.REVISIONS[0])
        await db.run_sync(schema.upgrade, schema.REVISIONS[-1])


asyncio.run(warm_up(sys.argv[1]))
gc.freeze()
for allowed in itertools.count():
    if not (child := os.fork()):
        asyncio.run(migrate(sys.argv[1], allowed))
        os._exit(0)
    print(ending := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    if ending != -signal.SIGKILL or not sys.stdin.readline():
        break
