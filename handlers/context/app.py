"""Everything that handlers work with. The entry point builds it and hands it in."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from handlers.ui.live import Screen
from handlers.ui.messenger import Messenger
from handlers.ui.tasks import Tasks
from handlers.ui.window import Window
from prompts.styles import Styles
from providers.chat import ChatModel
from providers.faults import Service
from providers.speech import SpeechModel
from storage.store import Store
from storage.usage import Quota

if TYPE_CHECKING:
    from handlers.context.job import Job


@dataclass(frozen=True)
class Rules:
    allowed_users: Container[int]
    allowed_chats: Container[int]
    daily_pictures: Quota
    daily_requests: int


@dataclass(frozen=True)
class Work:
    """What one kind of turn does."""

    run: Callable[["Job"], Awaitable[None]]
    joins_after_failure: bool = True


@dataclass
class App:
    store: Store
    messenger: Messenger
    screen: Screen
    tasks: Tasks
    chat_model: ChatModel
    speech_model: SpeechModel | None
    styles: Styles
    rules: Rules
    works: Mapping[str, Work]
    admins: set[int]
    requests_this_minute: Window
    painter_bell: asyncio.Event = field(default_factory=asyncio.Event)  # rung when the queue of renders changes
    admins_changed: asyncio.Event = field(default_factory=asyncio.Event)
    downloads: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))  # each may hold 20 MB
    jobs: dict[int, "Job"] = field(default_factory=dict)  # by turn
    sound_services: set[Service] = field(default_factory=set)
    faults: Counter[str] = field(default_factory=Counter)
    render_outcomes: Counter[str] = field(default_factory=Counter)
    # Refusals are rationed, or anyone could use up a group's messages with them.
    strangers_told: Window = field(default_factory=lambda: Window(1, 3600))
    warnings_given: Window = field(default_factory=lambda: Window(1, 20))
    pastes: Window = field(default_factory=lambda: Window(20, 2))  # by seat: long texts whose rest may follow
    albums: Window = field(default_factory=lambda: Window(1, 60))  # those in groups that were meant for the bot

    @property
    def username(self) -> str:
        return self.messenger.bot.username
