"""Kills the real bot at random moments in many conversations, then checks that nothing was lost or bought twice.

The seed fixes what people do and when each kill falls; where that finds the bot also depends on the machine.
"""

import argparse
import asyncio
import random
import re
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

from sandbox.stage import Stage
from sandbox.telegram.chats import Chat
from sandbox.telegram.messages import Message
from sandbox.telegram.people import Person
from sandbox.waiting import until

KILLS_PER_WORLD = 25  # then the bot is left in peace, and the books are checked
PEOPLE, IN_THE_GROUP = 16, 2
PATIENCE = 240
NO_LIMITS = ("DAILY_PICTURES_PER_USER", "DAILY_PICTURES_PER_CHAT", "DAILY_PICTURES_TOTAL", "REQUESTS_PER_MINUTE")


class World:
    def __init__(self, stage: Stage, folder: Path, seed: int) -> None:
        self.stage, self.folder, self.seed = stage, folder, seed
        self.purchases: Counter[str] = Counter()  # by the last request of the card that was approved
        self.tally: Counter[str] = Counter()
        self.is_over = False
        self._numbers = count()

    async def run(self, kills: int) -> None:
        telegram, models, chance = self.stage.telegram, self.stage.models, random.Random(self.seed)
        models.chat.first_word_seconds, models.chat.words_per_second, models.images.paint_seconds = 0.05, 150, 0.2
        group = telegram.group(-1001)
        people = [telegram.person(200 + n, f"Person {n}") for n in range(PEOPLE)]
        talk = asyncio.gather(*(self._talk(p, group if n < IN_THE_GROUP else p.chat) for n, p in enumerate(people)))
        settings = dict.fromkeys(NO_LIMITS, "100000") | {"ALLOWED_USERS": "*", "ALLOWED_CHATS": "*", "ADMIN_IDS": "1"}
        for _ in range(kills):
            async with self.stage.bot(self.folder, **settings) as bot:
                if chance.random() < 0.1:  # anywhere in start-up, the first migration included
                    await asyncio.sleep(chance.uniform(0, 4))
                else:
                    await bot.listening(telegram)
                    await asyncio.sleep(chance.uniform(0, 2))
            assert "Traceback" not in bot.log, bot.log
            self.tally["kills"] += 1
        self.is_over = True
        async with self.stage.bot(self.folder, **settings) as bot:
            await bot.listening(telegram)
            await talk
            await until(self._is_at_rest, "the bot to finish its work", timeout=120)
            assert await bot.stop() == 0, bot.log
        self._check_the_books()

    async def _talk(self, person: Person, chat: Chat) -> None:
        """Ends only if every request gets its card and every purchase its picture or notice."""
        chance = random.Random(f"{self.seed} {person.id}")
        while not self.is_over:
            card, mark = await self._ask(person, chat, f"/draw@{self.stage.telegram.bot['username']} ", None)
            for _ in range(chance.randrange(3)):
                card, mark = await self._ask(person, chat, chance.choice(["", "加上一轮明月和远处的群山 "]), card)
            answer = await self._buy(person, card, card, "✅", mark, presses=chance.randint(1, 3))
            while chance.random() < 0.4:
                answer = await self._buy(person, card, answer, "🔁", mark, presses=chance.randint(1, 2))

    async def _ask(self, person: Person, chat: Chat, lead: str, reply_to: Message | None) -> tuple[Message, str]:
        mark = f"r{next(self._numbers)}x"
        asked = person.say(lead + mark, chat, reply_to=reply_to if chat.id < 0 else None)
        self.tally["requests"] += 1

        def card() -> Message | None:
            return next(
                (m for m in chat.bot_messages if m.id > asked.id and mark in m.text and m.now.button("✅")), None
            )

        return await until(card, f"the card of {mark}", timeout=PATIENCE, signal=chat.changed), mark

    async def _buy(self, person: Person, card: Message, on: Message, sign: str, mark: str, presses: int) -> Message:
        def answers() -> dict[str, Message]:
            replies = [message for message in card.chat.bot_messages if message.reply_to is card]
            return {again["callback_data"]: each for each in replies if (again := each.now.button("🔁"))}

        before = answers()
        for _ in range(presses):
            person.press(on, sign)
        self.purchases[mark] += 1
        new = await until(
            lambda: answers().keys() - before, f"a picture of {mark}", timeout=PATIENCE, signal=card.chat.changed
        )
        return answers()[new.pop()]

    def _rows(self, query: str) -> list[tuple[object, ...]]:
        with closing(sqlite3.connect(self.folder / "inkbot.db")) as store:
            return store.execute(query).fetchall()

    def _is_at_rest(self) -> bool:
        return not self._rows(
            "SELECT id FROM inbox WHERE state != 'finished' UNION ALL SELECT id FROM turns WHERE state != 'done' "
            "UNION ALL SELECT id FROM renders WHERE NOT settled"
        )

    def _check_the_books(self) -> None:
        calls = self.stage.models.images.calls
        messages = [message for chat in self.stage.telegram.chats.values() for message in chat.bot_messages]
        paid = Counter(re.findall(r"r\d+x", call.prompt)[-1] for call in calls)
        assert not paid - self.purchases, f"bought twice: {paid - self.purchases}"
        assert self._rows("SELECT count(*) FROM drafts") == [(self.tally["requests"],)], "one draft for each request"
        bought = [(self.purchases.total(),)]
        assert self._rows("SELECT count(*) FROM renders") == self._rows("SELECT sum(pictures) FROM usage") == bought
        shown = [message.file.data for message in messages if message.file]
        kept = {data for (data,) in self._rows("SELECT data FROM pictures")}
        assert kept == set(shown), "every picture that was stored is delivered"
        assert not [m for m in messages if re.search("🖌 (Painting|正在作画)|⏳", m.text)], "no card is left painting"
        [(unknown,)] = self._rows("SELECT count(*) FROM renders WHERE state = 'unknown'")
        self.tally.update(
            {
                "purchases": self.purchases.total(),
                "image requests": len(calls),
                "pictures delivered": len(kept),
                "renders reported as interrupted": int(str(unknown)),
                "pictures sent twice": len(shown) - len(kept),
                "previews left behind": sum(not m.buttons and m.text.endswith("…") for m in messages),
            }
        )


async def run(kills: int, seed: int, jobs: int = 1) -> Counter[str]:
    """Raises if the promise is broken."""
    at_once, tally = asyncio.Semaphore(jobs), Counter[str]()

    async def one_world(first_kill: int) -> None:
        async with at_once, Stage(speed=float("inf"), tiny_pictures=True) as stage:
            with tempfile.TemporaryDirectory() as folder:
                world = World(stage, Path(folder), seed + first_kill)
                await world.run(min(KILLS_PER_WORLD, kills - first_kill))
        tally.update(world.tally)
        print(f"{tally['kills']} of {kills} kills survived", flush=True)

    await asyncio.gather(*map(one_world, range(0, kills, KILLS_PER_WORLD)))
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2, help="bots to run side by side")
    for name, number in asyncio.run(run(**vars(parser.parse_args()))).items():
        print(f"{number:6} {name}")
    print("No request was lost, and no picture was bought twice.")


if __name__ == "__main__":
    main()
