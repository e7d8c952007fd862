"""A run's settings and its store. Several runs may share that: each has a seat there, and tends its own renders."""

import fcntl
import hashlib
import os
import shlex
import sys
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import platformdirs

from bot import clients
from bot.settings import SetupError, StudioSettings
from bot.terminal import console
from providers.faults import Cause
from providers.image_replies import Link
from storage import copying
from storage.database import Database, StoreError, explained
from storage.records import DEFAULT_MODEL, Seat
from storage.renders import Render, RenderState
from storage.store import Store

OWNER = 1  # the id of the one chat and the one person. A run's id is its topic
_OPENING = 0  # the byte of the lock file that is held while the store is prepared


def settings_file(env_file: Path | None) -> Path:
    return env_file or platformdirs.user_config_path("inkbot") / ".env"


def load_settings(env_file: Path | None) -> StudioSettings:
    """From the environment and one file: a `.env` in the working directory may be a stranger's. It asks for a key."""
    file = settings_file(env_file)
    load = partial(StudioSettings.load, file, database_url=_database_url(), dyno=None)
    try:
        return load()
    except SetupError:
        if not console.is_attended() or (file.exists() and not file.is_file()):  # such as /dev/null
            raise
    from bot.first_run import ask_for_keys

    with redirect_stdout(sys.stderr):
        ask_for_keys(load, file)
    return load()


@dataclass(frozen=True)
class Run:
    store: Store
    seat: Seat

    async def new_id(self) -> int:
        return await self.store.facts.next_id()

    async def settle(self, render: Render) -> None:
        """Records that the person has its picture, or has been told that there is none."""
        await self.store.ledger.mark_all_told([render], RenderState.DELIVERED, after=render.id)
        await self.store.ledger.settle(render.id)


@asynccontextmanager
async def own_run(settings: StudioSettings | None = None, posts: Collection[str] = ()) -> AsyncIterator[Run]:
    """A run locks the byte of the lock file that has its id. The system lets go of that however the run ends.

    With settings, it first tends what other runs have left. The pictures that wait for those posts are its own to add.
    """
    async with aclosing(Database(_database_url())) as database:
        store, file = Store(database), database.file
        assert file
        try:
            with explained():
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                locks = file.with_suffix(".lock").open("ab")
            fcntl.lockf(locks, fcntl.LOCK_EX, 1, _OPENING)
            await store.open()
        except StoreError as error:
            raise SetupError(f"{file}: {error}") from None
        with locks:
            if settings and _can_lock(locks, _OPENING, length=0):  # every byte, since a live run needs its references
                await store.drop_originals_older_than(settings.keep_originals_days)
            run = Run(store, Seat(OWNER, await store.facts.next_id(), OWNER))
            fcntl.lockf(locks, fcntl.LOCK_EX, 1, run.seat.topic_id)
            fcntl.lockf(locks, fcntl.LOCK_UN, run.seat.topic_id, _OPENING)  # all before its own byte, and all after
            fcntl.lockf(locks, fcntl.LOCK_UN, 0, run.seat.topic_id + 1)
            for seat in {render.seat for render in await store.ledger.unsettled()}:
                if settings and _can_lock(locks, seat.topic_id):  # and keeps it, so no other winds it up too
                    await _wind_up(Run(store, seat), "An earlier run", settings, resumed=posts)
            try:
                yield run
            finally:
                await _wind_up(run, "This run", settings, tries_links=False)


@contextmanager
def own_posts(posts: Collection[str]) -> Iterator[list[str]]:
    """Those of them that no other run has, for as long as this one lasts."""
    file = platformdirs.user_data_path("inkbot") / "posts.lock"
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        locks = file.open("ab")
    except OSError as error:
        raise SetupError(f"{file}: {error.strerror}") from None
    with locks:
        yield [each for each in posts if _can_lock(locks, int(key_of(each)[:15], 16))]


def key_of(post: str) -> str:
    return hashlib.sha256(os.fsencode(post)).hexdigest()


def _database_url() -> str:
    return copying.url_of(platformdirs.user_data_path("inkbot") / "terminal.db")


def _can_lock(locks: IO[bytes], start: int, length: int = 1) -> bool:
    try:
        fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
    except OSError:
        return False
    return True


async def _wind_up(
    run: Run, which: str, settings: StudioSettings | None, *, tries_links: bool = True, resumed: Collection[str] = ()
) -> None:
    """Withdraws what the run had not sent, and tells of what it had. A picture stays owed until it is saved."""
    ledger, posts_owed = run.store.ledger, set[str]()
    for render in (each for each in await ledger.unsettled() if each.seat == run.seat):
        if settings and render.state == RenderState.SENT:
            await _ask_once_more(run.store, render, settings, tries_links=tries_links)
    await ledger.cancel(run.seat, before=await run.new_id())
    for render in (each for each in await ledger.unsettled() if each.seat == run.seat):
        if not (link := render.progress.link):
            await ledger.fail(render.id, Cause.INTERRUPTED, is_free=False)  # if it was sent
        now = await ledger.get(OWNER, render.id) or render
        if (
            (post := now.delivery.buyer)
            and not link
            and Path(post).exists()
            and (post in resumed or now.state == RenderState.STORED)
        ):
            posts_owed.add(post)
        elif now.state == RenderState.STORED:
            console.show(f"{which} paid for a picture and did not save it. To get it free, run: inkbot save {now.id}")
        elif link:
            addresses = " ".join(each.to_show for each in Link(**link["painting"]).addresses)
            console.show(f"{which} paid for a picture and could not fetch it. It may still be at: {addresses}")
        elif now.state == RenderState.UNKNOWN:
            console.show(f"{which} was stopped while its picture was being painted. That may have been billed.")
        if now.state not in (RenderState.STORED, RenderState.SENT):
            await run.settle(now)
    for post in sorted(posts_owed - {*resumed}):
        console.show(
            f"{which} paid for pictures and did not add them. To go on, run: inkbot illustrate {shlex.quote(post)}"
        )


async def _ask_once_more(store: Store, render: Render, settings: StudioSettings, *, tries_links: bool) -> None:
    """For a picture that waits at its host. A job that has not finished is withdrawn there."""
    async with clients.painters(settings.all_image_models, store) as painters:
        painter = painters.get(render.order.queue) or painters[DEFAULT_MODEL]
        if not (link := render.progress.link):
            await painter.take_up(render, waits=False)
        elif tries_links:
            await painter.try_link(render, link)
