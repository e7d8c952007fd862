"""One bot, its database and its people, through a run of kills, and the check of the books after it."""

import asyncio
import random
import re
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, aclosing
from pathlib import Path
from typing import Any

from handlers.ui.buttons import Action
from sandbox import postgres_server
from sandbox.models import Reply
from sandbox.postgres_server import Server
from sandbox.process import BotProcess
from sandbox.stage import Stage
from sandbox.telegram.messages import Message
from sandbox.waiting import until
from storage.database import Database
from tools.crash.people import Books, Customer

KILLS_PER_WORLD = 25  # then the bot is left in peace, and the books are checked
PEOPLE, IN_THE_GROUP = 16, 2
RESTARTS_PER_KILL = 0.2
NO_LIMITS = (
    "DAILY_PICTURES_PER_USER",
    "DAILY_PICTURES_PER_CHAT",
    "DAILY_PICTURES_TOTAL",
    "REQUESTS_PER_MINUTE",
    "DAILY_REQUESTS_TOTAL",
)
SETTLING_SECONDS = 300  # what the group is owed goes out at 20 messages a minute
LOOKS = 2000
FEATURES = {"IMAGE_API": "openai", "VISION_MODEL": "looker", "DAILY_BUDGET": "off"}
WINDOWS = (0.01, 0.025, 0.05, 0.1)


class World:
    def __init__(self, stage: Stage, folder: Path, seed: int, server: Server | None) -> None:
        self.tally: Counter[str] = Counter()
        self._stage, self._folder, self._seed, self._server = stage, folder, seed, server
        self._url = server.url if server else f"sqlite:///{folder / 'inkbot.db'}"
        self._books, self._chance = Books(), random.Random(seed)
        self._killed_at: list[float] = []

    async def run(self, kills: int) -> None:
        telegram, models = self._stage.telegram, self._stage.models
        models.chat.first_word_seconds, models.chat.words_per_second, models.images.paint_seconds = 0.05, 150, 0.2
        self._stage.comfyui.paint_seconds = 0.1
        models.chat.script(*[Reply('{"missed": ["the moon"]}', role="checker") for _ in range(LOOKS)])
        group, people = telegram.group(-1001), [telegram.person(200 + n, f"Person {n}") for n in range(PEOPLE)]
        chats = [group if place < IN_THE_GROUP else person.chat for place, person in enumerate(people)]
        talk = asyncio.gather(
            *(Customer(*each, self._books, self._seed).talk() for each in zip(people, chats, strict=True))
        )
        for _ in range(kills):
            async with self._bot() as bot:
                await self._let_it_live(bot)
                assert bot.exit_code is None, bot.log
                self._killed_at.append(time.monotonic())
            assert "Traceback" not in bot.log, bot.log
        self._books.is_over = True
        async with self._bot() as bot, aclosing(Database(self._url)) as self._database:
            await bot.listening(telegram)
            await talk
            deadline = time.monotonic() + SETTLING_SECONDS
            while left := telegram.updates.unconfirmed or await self._unfinished_work():
                assert time.monotonic() < deadline, f"left unfinished with seed {self._seed}: {left}\n{bot.log}"
                await asyncio.sleep(0.1)
            assert await bot.stop() == 0, bot.log
            await self._check_the_books()

    def _bot(self) -> BotProcess:
        access = {"ALLOWED_USERS": "*", "ALLOWED_CHATS": "*", "ADMIN_IDS": "1"}
        settings = (
            dict.fromkeys(NO_LIMITS, "100000")
            | access
            | FEATURES
            | self._stage.comfyui.settings(self._folder, "LOCAL_")
        )
        return self._stage.bot(self._folder, **settings, IMAGE_MODELS="local", DATABASE_URL=self._url)

    async def _let_it_live(self, bot: BotProcess) -> None:
        if self._chance.random() < 0.1:  # anywhere in start-up, the first migration included
            await asyncio.sleep(self._chance.uniform(0, 4))
            return
        await bot.listening(self._stage.telegram)
        await asyncio.sleep(self._chance.uniform(0, 2))
        if self._server and self._chance.random() < RESTARTS_PER_KILL:
            await self._server.stop("immediate" if self._chance.random() < 0.5 else "fast")
            await asyncio.sleep(self._chance.uniform(0, 1))
            await self._server.start()
            await until(lambda: "held again" in bot.log or bot.exit_code is not None, "the bot to come back")
            await asyncio.sleep(self._chance.uniform(0, 2))
            self.tally["database restarts"] += 1

    async def _values(self, query: str) -> list[Any]:
        return list((await self._database.read(lambda db: db.exec_driver_sql(query))).scalars())

    async def _unfinished_work(self) -> list[str]:
        return await self._values(
            "SELECT state || ' update ' || payload FROM inbox WHERE state != 'finished' "
            "UNION ALL SELECT state || ' turn in ' || chat_id FROM turns WHERE state != 'done' "
            "UNION ALL SELECT state || ' render in ' || chat_id FROM renders WHERE NOT settled OR to_check > 0"
        )

    async def _check_the_books(self) -> None:
        books, calls, jobs = self._books, self._stage.models.images.calls, self._stage.comfyui.jobs
        messages = [message for chat in self._stage.telegram.chats.values() for message in chat.bot_messages]
        prompts = [call.prompt for call in calls] + [job.prompt for job in jobs]
        paid = Counter(re.findall(r"r\d+x", prompt)[-1] for prompt in prompts)
        twice = paid - books.purchases - books.pages
        assert not twice, f"bought twice: {twice}"
        pages = await self._values("SELECT draft_id FROM renders WHERE set_id > 0 AND state = 'delivered'")
        assert len(pages) == len(set(pages)), "no page that came is bought again"
        ordered = books.purchases.total() + len(
            await self._values("SELECT id FROM renders WHERE set_id > 0 AND state != 'cancelled'")
        )
        drafted = re.findall(r"r\d+x", " ".join(await self._values("SELECT text FROM drafts WHERE page_id IS NULL")))
        assert sorted(drafted) == sorted(books.marks), "one draft for each request"
        states = Counter(
            await self._values("SELECT state FROM renders WHERE state != 'cancelled' AND kind != 'lettered'")
        )
        assert states.total() == sum(await self._values("SELECT pictures FROM usage")) + states["failed"] == ordered
        delivered = await self._values("SELECT job_id FROM renders WHERE job_id != '' AND state = 'delivered'")
        assert sorted(delivered) == sorted(job.id for job in jobs), "each job that ComfyUI took is delivered"
        pictures = [each for each in messages if each.file and (each.versions[0].button("📎") or _is_a_page(each))]
        pictures = [each for each in pictures if f"'{Action.MOVE}:" not in str(each.versions[0].keyboard)]
        shown = {each.file.data: each for each in reversed(pictures) if each.file}
        kept = await self._values("SELECT data FROM pictures JOIN renders USING (id) WHERE kind != 'sketch'")
        charged = await self._values("SELECT id FROM charges WHERE service = 'image' AND dollars > 0")
        hosted = await self._values("SELECT id FROM renders WHERE queue = 'default' AND sent_at > 0")
        assert sorted(map(int, charged)) == sorted(hosted), "one charge for each render that is not free"
        assert set(kept) == shown.keys(), "every picture that was stored is delivered"
        stuck = [m for m in messages if re.search("🖌 (Painting|Sketching|正在)|⏳", m.text)]
        assert not stuck, f"left painting: {stuck}"
        assert not [m for m in messages if not m.buttons and any(each.keyboard for each in m.versions)], "nor bare"
        times_shown = Counter(each.file.data for each in pictures if each.file)
        self._count_repeats("pictures sent twice", [shown[data] for data, times in times_shown.items() if times > 1])
        self._count_repeats("previews left behind", [m for m in messages if not m.buttons and m.text.endswith(" …")])
        self.tally.update({f"errands: {name}": times for name, times in books.errands.items()})
        self.tally.update(
            {
                "kills": len(self._killed_at),
                "requests": len(books.marks),
                "purchases": ordered,
                "pages delivered": len(pages),
                "image requests": len(calls),
                "ComfyUI jobs": len(jobs),
                "ComfyUI jobs that a kill kept from it": states["failed"],
                "pictures delivered": len(kept),
                "renders reported as interrupted": states["unknown"],
            }
        )

    def _count_repeats(self, name: str, messages: list[Message]) -> None:
        """And how soon the kill came after Telegram took each, which is the window that is still open."""
        self.tally[name] += len(messages)
        for message in messages:
            taken_at = message.versions[0].at
            gap = min((at - taken_at for at in self._killed_at if at > taken_at - 0.2), default=float("inf"))
            self.tally.update({f"{name}, killed within {each * 1000:3.0f} ms": int(gap <= each) for each in WINDOWS})


def _is_a_page(message: Message) -> bool:
    return bool(re.match(r"\d\. ", message.text)) and not message.buttons


async def run(kills: int, seed: int, jobs: int = 1) -> Counter[str]:
    """Every other world is on PostgreSQL, if that is installed. Raises if a promise is broken."""
    at_once, tally = asyncio.Semaphore(jobs), Counter[str]()

    async def one_world(number: int, first_kill: int) -> None:
        async with at_once, Stage(speed=float("inf"), tiny_pictures=True) as stage, AsyncExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            on_a_server = number % 2 and postgres_server.INITDB
            server = await stack.enter_async_context(Server().running()) if on_a_server else None
            world = World(stage, folder, seed + first_kill, server)
            await world.run(min(KILLS_PER_WORLD, kills - first_kill))
        tally.update(world.tally)
        print(f"{tally['kills']} of {kills} kills survived", flush=True)

    await asyncio.gather(*(one_world(*each) for each in enumerate(range(0, kills, KILLS_PER_WORLD))))
    return tally
