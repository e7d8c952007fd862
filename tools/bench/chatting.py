"""How long people wait, against the floor that the models and Telegram's limits set."""

import asyncio
import time
from statistics import median

from sandbox.distance import Distance
from sandbox.models.script import Reply
from sandbox.stage import Stage
from sandbox.telegram.people import Person
from tools.bench import samples
from tools.bench.rig import FIRST_WORD_SECONDS, MODEL_SECONDS, Figure, pace_the_writer, ready_at, running

SAMPLES, FAR_SAMPLES = 9, 5
THINKING_SECONDS = 12
TELEGRAM_MESSAGES_PER_SECOND = 30


async def turn(stage: Stage) -> list[Figure]:
    pace_the_writer(stage, SAMPLES)
    first_words, whole = [], []
    async with running(stage):
        for person in _people(stage, SAMPLES):
            asked = person.say("a heron in the reeds").now.at
            card = await person.chat.next_with("Approve")
            call = stage.models.chat.calls[-1]
            assert call.first_word_at and call.ended_at
            first_words.append((card.versions[0].at - asked) / (call.first_word_at - call.arrived_at))
            whole.append((ready_at(card) - asked) / (call.ended_at - call.arrived_at))
    return [
        Figure("First words shown / the model's first word", median(first_words), 1.06),
        Figure("Approve ready / the model's whole prompt", median(whole), 1.02),
    ]


async def picture(stage: Stage) -> list[Figure]:
    images, ratios = stage.models.images, []
    images.paint_seconds = 3
    images.script(*[Reply(picture=samples.painting())] * SAMPLES)
    async with running(stage):
        for person in _people(stage, SAMPLES):
            person.say("a heron in the reeds")
            pressed = person.press(await person.chat.next_with("Approve"), "Approve").at
            shown, call = (await person.chat.next_picture()).now.at, images.calls[-1]
            assert call.ended_at
            ratios.append((shown - pressed) / (call.ended_at - call.arrived_at))
    return [Figure("Picture shown / the model's render", median(ratios), 1.05)]


async def far(stage: Stage) -> list[Figure]:
    """Each floor has two round trips. A picture's adds a new connection and its download."""
    away, original, [person] = Distance(), samples.painting(), _people(stage, 1)
    pace_the_writer(stage, FAR_SAMPLES)
    stage.models.images.paint_seconds = 3
    stage.models.images.script(*[Reply(picture=original)] * FAR_SAMPLES)
    words_floor = FIRST_WORD_SECONDS + 2 * away.round_trip
    picture_floor = 3 + 4 * away.round_trip + len(original) * 4 / 3 / away.bytes_per_second
    first_words, pictures = [], []
    async with (
        away.to(stage.telegram.url) as telegram,
        away.to(stage.models.url) as models,
        running(stage, TELEGRAM_API_URL=telegram, CHAT_BASE_URL=models, IMAGE_BASE_URL=models),
    ):
        for _ in range(FAR_SAMPLES):
            await asyncio.sleep(THINKING_SECONDS)
            asked = person.say("/new a heron in the reeds").now.at
            card = await person.chat.next_with("Approve")
            first_words.append(card.versions[0].at - asked)
            await asyncio.sleep(THINKING_SECONDS)
            pressed = person.press(card, "Approve").at
            pictures.append((await person.chat.next_picture()).now.at - pressed)
    return [
        Figure("150 ms away: first words shown / floor", median(first_words) / words_floor, 1.10),
        Figure("150 ms away: picture shown / floor", median(pictures) / picture_floor, 1.10),
    ]


async def crowd(stage: Stage, chats: int = 300, goal: float = 1.05) -> list[Figure]:
    pace_the_writer(stage, chats)
    people, floor = _people(stage, chats), MODEL_SECONDS + chats / TELEGRAM_MESSAGES_PER_SECOND
    async with running(stage) as bot:
        start = time.monotonic()
        for person in people:
            person.say("a heron in the reeds")
        waits = (person.chat.next_with("Approve", timeout=floor * 4) for person in people)
        cards = [
            card for card in await asyncio.gather(*waits, return_exceptions=True) if not isinstance(card, BaseException)
        ]
        return [
            Figure(f"{chats:,} chats at once: last card / floor", (max(map(ready_at, cards)) - start) / floor, goal),
            Figure(f"{chats:,} chats at once: cards missing, and 429s", chats - len(cards) + _floods(stage), 0),
            Figure(f"{chats:,} chats at once: peak memory in MB", bot.peak_memory() / 2**20, 160),
        ]


async def big_crowd(stage: Stage) -> list[Figure]:
    return await crowd(stage, 3000, 1.10)


async def group(stage: Stage) -> list[Figure]:
    pace_the_writer(stage, 12)
    chat, waits = stage.telegram.group(-1001), []
    async with running(stage):
        for person in _people(stage, 12):
            asked = person.say(f"/draw@{stage.telegram.bot['username']} a heron in the reeds", chat).now.at
            card, _ = await asyncio.gather(chat.next_with("Approve"), asyncio.sleep(5))
            waits.append(ready_at(card) - asked)
    return [
        Figure("Busy group: slowest card / the model's time", max(waits) / MODEL_SECONDS, 1.05),
        Figure("Busy group: 429s", _floods(stage), 0),
    ]


async def history(stage: Stage) -> list[Figure]:
    chat, [person], sizes = stage.models.chat, _people(stage, 1), []
    # Replies of one length, so that only the bot's own part of the input can grow.
    chat.script(*[Reply("brush " * 80, role=role) for role in ("writer", "rewriter") for _ in range(40)])
    async with running(stage):
        for number in range(40):
            before = len(chat.calls)
            person.say(f"for change {number:02}, " + "put the heron one step nearer to the water, " * 10)
            await person.chat.next_with("Approve")
            await asyncio.sleep(1)
            sizes.append(sum(len(each["content"]) for call in chat.calls[before:] for each in call.body["messages"]))
    return [Figure("Model input at turn 40 / at turn 30", sizes[39] / sizes[29], 1.05)]


async def fair_queue(stage: Stage) -> list[Figure]:
    """One chat approves twelve pictures, and then another approves one."""
    images, (greedy, modest) = stage.models.images, _people(stage, 2)
    images.paint_seconds = 1
    async with running(stage, IMAGE_CONCURRENCY="1"):
        for number in range(12):
            greedy.say(f"/exact heron {number}")
        cards = [await greedy.chat.next_with("Approve") for _ in range(12)]
        modest.say("/exact one sparrow")
        own_card = await modest.chat.next_with("Approve")
        await asyncio.gather(*(greedy.press(card, "Approve") for card in cards))
        await modest.press(own_card, "Approve")
        begun = len(images.calls)
        await modest.chat.next_picture()
    overtaken_by = [call.prompt for call in images.calls[begun:]].index("one sparrow")
    return [Figure("Fair queue: renders begun ahead of a newcomer's, of 11 waiting", overtaken_by, 0)]


def _people(stage: Stage, number: int) -> list[Person]:
    return [stage.telegram.person(1000 + n, f"Person {n}") for n in range(number)]


def _floods(stage: Stage) -> int:
    return sum("Too Many Requests" in str(call.refusal) for call in stage.telegram.refused)
