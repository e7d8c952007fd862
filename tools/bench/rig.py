"""What the measures share."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sandbox.models.script import Reply
from sandbox.process import BotProcess
from sandbox.stage import Stage
from sandbox.telegram.messages import Message

FIRST_WORD_SECONDS, WORDS, WORDS_PER_SECOND = 0.6, 85, 50
MODEL_SECONDS = FIRST_WORD_SECONDS + WORDS / WORDS_PER_SECOND
OPEN_TO_ALL = {"ADMIN_IDS": "1", "ALLOWED_USERS": "*", "ALLOWED_CHATS": "*", "REQUESTS_PER_MINUTE": "1000"}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_most: float | None = None
    at_least: float | None = None

    @property
    def misses(self) -> bool:
        return self.value > (self.value if self.at_most is None else self.at_most) or self.value < (self.at_least or 0)


@asynccontextmanager
async def running(stage: Stage, **settings: str) -> AsyncIterator[BotProcess]:
    with tempfile.TemporaryDirectory() as folder:
        async with stage.bot(Path(folder), **OPEN_TO_ALL | settings) as bot:
            await bot.listening(stage.telegram)
            await asyncio.sleep(0.5)  # for the command menus to be set
            yield bot


def pace_the_writer(stage: Stage, prompts: int) -> None:
    chat = stage.models.chat
    chat.first_word_seconds, chat.words_per_second = FIRST_WORD_SECONDS, WORDS_PER_SECOND
    chat.script(*[Reply(" ".join(["brush"] * WORDS))] * prompts)


def ready_at(card: Message) -> float:
    return next(version.at for version in card.versions if version.button("Approve"))
