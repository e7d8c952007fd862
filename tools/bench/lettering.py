"""How soon a picture shows with its title, and with new words."""

import asyncio
from statistics import median

from sandbox.models.script import Reply
from sandbox.stage import Stage
from tools.bench import samples
from tools.bench.rig import Figure, running

SAMPLES, RENDER_SECONDS = 5, 3


async def letter(stage: Stage) -> list[Figure]:
    images, painted, again = stage.models.images, [], []
    images.paint_seconds, images.usual = RENDER_SECONDS, Reply(picture=samples.painting())
    async with running(stage) as bot:
        for number in range(SAMPLES):
            person = stage.telegram.person(7000 + number, "Sam")
            person.say('a crane, titled "Still Water"')
            pressed = person.press(await person.chat.next_with("Approve"), "Approve").at
            painted.append((await person.chat.next_picture()).now.at - pressed)
            await asyncio.sleep(2)
            asked = person.say("/text 静水流深").now.at
            again.append((await person.chat.next_picture()).now.at - asked)
        megabytes = bot.peak_memory() / 2**20
    return [
        Figure("A lettered picture shown / its render", median(painted) / RENDER_SECONDS, 1.15),
        Figure("New words on it / that render", median(again) / RENDER_SECONDS, 0.15),
        Figure("Peak memory with them, in MB", megabytes, 400),
    ]
