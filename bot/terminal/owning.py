"""Several runs may share the store. Locks tell which are alive, and which posts each is at work on."""

import fcntl
import hashlib
import os
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import IO

from bot.settings import SetupError, StudioSettings
from bot.terminal import home
from bot.terminal.runs import OWNER, Run, wind_up
from storage.database import Database, StoreError, explained
from storage.records import Seat
from storage.store import Store

_OPENING = 0  # the byte of the lock file that is held while the store is prepared


@asynccontextmanager
async def own_run(settings: StudioSettings | None = None, posts: Collection[str] = ()) -> AsyncIterator[Run]:
    """A run locks the byte of the lock file that has its id. The system lets go of that however the run ends.

    With settings, it first tends what other runs have left. The pictures that wait for those posts are its own to add.
    """
    async with aclosing(Database(home.database_url())) as database:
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
            for seat in {render.seat for render in await store.renders.unsettled()}:
                if settings and _can_lock(locks, seat.topic_id):  # and keeps it, so no other winds it up too
                    await wind_up(Run(store, seat), "An earlier run", settings, resumed=posts)
            try:
                yield run
            finally:
                await wind_up(run, "This run", settings, tries_links=False)


@contextmanager
def own_posts(posts: Collection[str]) -> Iterator[list[str]]:
    """Those of them that no other run has, for as long as this one lasts."""
    file = home.data_folder() / "posts.lock"
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        locks = file.open("ab")
    except OSError as error:
        raise SetupError(f"{file}: {error.strerror}") from None
    with locks:
        yield [each for each in posts if _can_lock(locks, int(key_of(each)[:15], 16))]


def key_of(post: str) -> str:
    return hashlib.sha256(os.fsencode(post)).hexdigest()


def _can_lock(locks: IO[bytes], start: int, length: int = 1) -> bool:
    try:
        fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
    except OSError:
        return False
    return True
