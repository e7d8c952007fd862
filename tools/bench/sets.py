"""How soon a set shows, how soon a mended page does, and what making its files costs other chats."""

import asyncio
from statistics import median

from sandbox.models.script import Reply
from sandbox.stage import Stage
from sandbox.telegram.messages import Message
from sandbox.telegram.people import Person
from sandbox.waiting import until
from tools.bench import samples
from tools.bench.heavy_input import watched
from tools.bench.rig import Figure, running

RENDER_SECONDS = 3
LONG_RENDER_SECONDS = 6  # with less, Telegram's wait between two albums would be the floor
PAGES, AT_ONCE = 20, 4


async def a_set(stage: Stage) -> list[Figure]:
    images, ratios = stage.models.images, []
    images.paint_seconds, images.usual = RENDER_SECONDS, Reply(picture=samples.painting())
    async with running(stage, IMAGE_CONCURRENCY="6") as bot:
        for number in range(3):
            person = stage.telegram.person(6000 + number, "Sam")
            person.say("/illustrate A fox who is afraid of snow, in 6 pages")
            card = await person.chat.next_with("Approve")
            await asyncio.sleep(4)  # reading it
            pressed = person.press(card, "Approve").at
            await person.chat.next_with("PDF")
            first, *rest = ((call.ended_at or 0) - call.arrived_at for call in images.calls[-6:])
            ratios.append((person.chat.pictures[-1].now.at - pressed) / (first + max(rest)))
        megabytes = bot.peak_memory() / 2**20
    return [
        Figure("A set of six shown / two renders", median(ratios), 1.15),
        Figure("Peak memory with it, in MB", megabytes, 200),
    ]


async def long_set(stage: Stage) -> list[Figure]:
    images, person = stage.models.images, stage.telegram.person(6100, "Sam")
    images.paint_seconds, images.usual = LONG_RENDER_SECONDS, Reply(picture=samples.painting())
    async with running(stage, IMAGE_CONCURRENCY=str(AT_ONCE), DAILY_PICTURES_PER_USER="100") as bot:
        person.say(f"/illustrate A fox who is afraid of snow, in {PAGES} pages")
        seconds, closing = await _time_to_paint(person)
        render = median((call.ended_at or 0) - call.arrived_at for call in images.calls)
        whole = seconds / (render * (1 + -(-(PAGES - 1) // AT_ONCE)))
        images.paint_seconds, ratios = RENDER_SECONDS, []
        for number in range(5):
            person.say(f"drop page 3, and end with scene number{number}")
            seconds, closing = await _time_to_paint(person)
            ratios.append(seconds / ((images.calls[-1].ended_at or 0) - images.calls[-1].arrived_at))
        files = await watched(stage, bot.pid, "Its PDF and zip", _take_the_files(person, closing))
    return [
        Figure("A set of twenty shown / its floor", whole, 1.15),
        Figure("One page of twenty mended / its render", median(ratios), 1.10),
        *files,
    ]


async def _time_to_paint(person: Person) -> tuple[float, Message]:
    """From Approve to the last picture. It also gives the closing message."""
    card = await person.chat.next_with("Approve", timeout=60)
    await asyncio.sleep(5)  # reading it
    pressed = person.press(card, "Approve").at
    await until(lambda: person.chat.bot_messages[-1].now.button("PDF"), timeout=120)
    return person.chat.pictures[-1].now.at - pressed, person.chat.bot_messages[-1]


async def _take_the_files(person: Person, closing: Message) -> None:
    for label in ("PDF", "Files"):
        person.press(closing, label)
    for _file in range(2):
        await person.chat.next_document(timeout=120)
