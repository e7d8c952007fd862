"""/forget on a chat of over a gigabyte."""

import asyncio
import os
import tempfile
from contextlib import aclosing
from pathlib import Path

from sandbox.loopback import MEGABYTE
from sandbox.stage import Stage
from sandbox.waiting import until
from storage.database import Database
from storage.pictures import Picture, add_picture
from storage.store import Store
from tools.bench.heavy_input import watched
from tools.bench.rig import Figure, running

PICTURES, PICTURE_BYTES = 400, 3 * MEGABYTE


async def forget(stage: Stage) -> list[Figure]:
    person = stage.telegram.person(999, "Ann")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "large.db"
        await _fill(f"sqlite:///{file}", person.id)

        async def erase() -> None:
            person.say("/forget")
            person.press(await person.chat.next_with("Yes, erase"), "Yes, erase")
            await until(lambda: file.stat().st_size < PICTURE_BYTES, "the file to shrink", timeout=600)

        async with running(stage, DATABASE_URL=f"sqlite:///{file}") as bot:
            await asyncio.to_thread(os.sync)
            return await watched(stage, bot.pid, f"/forget with {PICTURES} pictures of 3 MB", erase())


async def _fill(url: str, chat_id: int) -> None:
    async with aclosing(Database(url)) as database:
        await Store(database).open()
        for number in range(PICTURES):
            async with database.engine.begin() as db:
                await add_picture(db, Picture(number + 1, chat_id, os.urandom(PICTURE_BYTES)))
