"""More than one machine, on the PostgreSQL server that TEST_POSTGRES_URL names."""

import asyncio
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from sandbox.models import Models
from sandbox.postgres import scratch_database
from sandbox.process import BotProcess
from sandbox.stage import Stage
from sandbox.waiting import until
from tools.bench.rig import OPEN_TO_ALL, Figure, running

QUEUE, PAINT_SECONDS, TAKEOVERS = 16, 2, 3


async def painters(stage: Stage) -> list[Figure]:
    one, four = await _time_a_queue(stage, painters=1), await _time_a_queue(stage, painters=4)
    return [
        Figure(f"One painter: seconds for {QUEUE} renders of {PAINT_SECONDS} s", one),
        Figure("Four painters: times as fast as one", one / four, at_least=3.6),
    ]


async def takeover(stage: Stage) -> list[Figure]:
    person, waits = stage.telegram.person(1000, "Ann"), []
    async with AsyncExitStack() as stack:
        url, folder = stack.enter_context(scratch_database()), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        serving = await stack.enter_async_context(running(stage, DATABASE_URL=url))
        for _ in range(TAKEOVERS):
            standby = await stack.enter_async_context(stage.bot(folder, **OPEN_TO_ALL, DATABASE_URL=url))
            await _logs(standby, "standing by")
            killed = time.monotonic()
            await serving.kill()
            waits.append((await person.chat.answer_to(person.say("/help"))).now.at - killed)
            await asyncio.sleep(0.5)
            serving = standby
    return [Figure(f"Takeover: seconds from kill -9 to the standby's answer, worst of {TAKEOVERS}", max(waits), 10)]


async def _time_a_queue(stage: Stage, painters: int) -> float:
    people = [stage.telegram.person(painters * 1000 + n, f"Person {n}") for n in range(QUEUE)]
    async with AsyncExitStack() as stack:
        url, folder = stack.enter_context(scratch_database()), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        await stack.enter_async_context(running(stage, DATABASE_URL=url, PAINTERS="remote"))
        for _ in range(painters):
            box = Models()
            box.images.tiny, box.images.one_at_a_time, box.images.paint_seconds = True, True, PAINT_SECONDS
            await stack.enter_async_context(box.running())
            settings = {"IMAGE_BASE_URL": box.url, "IMAGE_API_KEY": box.images.key, "IMAGE_CONCURRENCY": "1"}
            painter = BotProcess(folder, settings | {"DATABASE_URL": url}, "painter")
            await _logs(await stack.enter_async_context(painter), "Painting")
        for person in people:
            person.say("/exact a heron")
        cards = [await person.chat.next_with("Approve") for person in people]
        start = time.monotonic()
        for person, card in zip(people, cards, strict=True):
            person.press(card, "Approve")
        return max([(await person.chat.next_picture(timeout=120)).now.at for person in people]) - start


async def _logs(process: BotProcess, words: str) -> None:
    await until(lambda: words in process.log, f"a process to log {words!r}", timeout=60)
