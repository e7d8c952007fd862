"""The Procrastinate queue that carries render ids to remote painters. It needs the postgres extra.

A job is only a prompt to look: the ledger decides who paints, so a lost or doubled job is harmless.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import procrastinate
import sqlalchemy as sa
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager

from storage.database import Connection, Database
from storage.renders import Render

log = logging.getLogger(__name__)

TASK = "inkbot.paint"
CONNECT_SECONDS = 5  # a stop during an outage waits for this twice
QueueError = ConnectorException
UNMARKED = "03.04.00_50_post_add_retry_failed_job_procedure"  # the last of Procrastinate 3.10, which release 1 had
_MARK = "SELECT COALESCE(obj_description(oid), '') FROM pg_class WHERE oid = to_regclass('procrastinate_jobs')"
_HAS_WORKERS = "SELECT to_regclass('procrastinate_workers')"
_LIVE_WORKERS = "SELECT 1 FROM procrastinate_workers WHERE last_heartbeat > now() - interval '30 s'"


class RemoteQueue:
    def __init__(self, database: Database) -> None:
        self._database, address = database, database.address
        self._app = procrastinate.App(
            connector=procrastinate.PsycopgConnector(conninfo=address, min_size=1, max_size=3, timeout=CONNECT_SECONDS)
        )

    async def __aenter__(self) -> Self:
        await self._app.open_async()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._app.close_async()

    async def is_installed(self) -> bool:
        return await self._app.check_connection_async()

    async def install(self) -> None:
        """Makes Procrastinate's tables, or applies the migrations that its installed version has added."""
        while await self._database.write(_take_a_step):
            pass

    async def offer(self, render: Render) -> None:
        job = self._app.configure_task(
            TASK, queue=render.order.queue, priority=-render.progress.round, queueing_lock=str(render.id)
        )
        with suppress(AlreadyEnqueued):
            await job.defer_async(render_id=render.id)

    async def clear_stalled(self) -> None:
        """Drops the jobs of painters whose heartbeat has stopped."""
        for job in await self._app.job_manager.get_stalled_jobs():
            await self._app.job_manager.finish_job(job, status=Status.FAILED, delete_job=True)

    async def work(self, queue: str, paint: Callable[[int], Awaitable[None]], concurrency: int) -> None:
        """Runs until cancelled. That cancels the jobs under way, and so may a lost connection."""

        @self._app.task(name=TASK)
        async def job(render_id: int) -> None:
            await paint(render_id)

        this_task = asyncio.current_task()
        while this_task and not this_task.cancelling():  # in an outage, an error can take the place of the cancel
            try:
                await self._app.run_worker_async(
                    queues=[queue],
                    concurrency=concurrency,
                    shutdown_graceful_timeout=0,
                    delete_jobs="always",
                    fetch_job_polling_interval=1,
                    install_signal_handlers=False,
                )
            except QueueError as error:
                log.warning("The painters' queue is unavailable: %s", error.__cause__)
            await asyncio.sleep(1)


async def has_live_workers(db: Connection) -> bool:
    return bool(await db.scalar(sa.text(_HAS_WORKERS)) and await db.scalar(sa.text(_LIVE_WORKERS)))


async def _take_a_step(db: Connection) -> bool:
    """Procrastinate keeps no record of its migrations, so the last one applied is a comment on its table."""
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    applied = (await db.exec_driver_sql(_MARK)).scalar()
    if applied is None:
        script, reached = str(SchemaManager.get_schema()), migrations[-1]
    elif due := [each for each in migrations if each.stem > (applied or UNMARKED)]:
        log.info("Applying Procrastinate's migration %s", due[0].stem)
        script, reached = due[0].read_text("utf-8"), due[0]
    else:
        return False
    for statements in (script, f"COMMENT ON TABLE procrastinate_jobs IS '{reached.stem}'"):
        await db.exec_driver_sql(statements, execution_options={"no_parameters": True})
    return True
