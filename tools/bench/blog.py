"""How long `inkbot illustrate` takes over many posts, and in how much memory."""

import asyncio
import tempfile
import time
from pathlib import Path

from sandbox.models.script import Reply
from sandbox.stage import Stage
from tools.bench import samples
from tools.bench.rig import Figure

PLAN_SECONDS, RENDER_SECONDS, AT_ONCE, PAGES = 3, 3, 4, 3


async def blog(stage: Stage) -> list[Figure]:
    chat, images = stage.models.chat, stage.models.images
    chat.first_word_seconds, images.paint_seconds = PLAN_SECONDS, RENDER_SECONDS
    images.usual = Reply(picture=samples.painting())
    seconds, _megabytes = await _illustrate(stage, 20)
    floor = PLAN_SECONDS + RENDER_SECONDS * 20 * PAGES / AT_ONCE
    chat.first_word_seconds = images.paint_seconds = 0
    _seconds, megabytes = await _illustrate(stage, 200)
    return [
        Figure("Twenty posts of three pictures, from the command to its end / the floor", seconds / floor, 1.15),
        Figure("Peak memory with two hundred posts, in MB", megabytes, 400),
    ]


async def _illustrate(stage: Stage, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as home:
        posts = [Path(home, f"post-{number}.md") for number in range(count)]
        for post in posts:
            post.write_text("".join(f"Part {part} of {post.name}. {'Words. ' * 70}\n\n" for part in range(20)))
        flags = "--yes", "--pages", str(PAGES)
        settings = {"HOME": home, "IMAGE_CONCURRENCY": str(AT_ONCE), "DAILY_BUDGET": "off"}
        async with stage.bot(Path(home), "illustrate", *map(str, posts), *flags, **settings) as run:
            while run.exit_code is None:
                run.peak_memory()
                await asyncio.sleep(0.05)
            seconds = time.monotonic() - run.started_at
        if run.exit_code or len(list(Path(home).glob("images/*.webp"))) != count * PAGES:
            raise RuntimeError(run.log[-2000:])
        return seconds, run.peak_memory() / 2**20
