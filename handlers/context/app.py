"""What every handler works with. The entry point builds it and hands it in."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, TypeVar

from handlers.ui import language
from handlers.ui.live import Screen
from handlers.ui.messenger import Messenger
from handlers.ui.tasks import Tasks
from handlers.ui.window import Window
from prompts.styles import Styles
from providers.chat import ChatModel
from providers.image_apis.base import Abilities
from providers.prices import Price, Prices
from providers.speech import SpeechModel
from storage.records import Draft
from storage.store import Store
from storage.usage import Quota

State = TypeVar("State")
SKETCHES = 4  # on a sheet


@dataclass(frozen=True)
class Rules:
    allowed_users: Container[int]
    allowed_chats: Container[int]
    daily_pictures: Quota
    daily_requests: int
    daily_budget: float | None = None
    prices: Prices = field(default_factory=Prices)
    image_model: str = ""
    can: Abilities = field(default_factory=Abilities)  # what the image host can do
    sizes: Mapping[str, str | None] = field(default_factory=dict)  # of an ordinary picture, by ratio
    rough_quality: str | None = None
    settings_instead: Mapping[str, str] = field(default_factory=dict)  # such as API_KEY for CHAT_API_KEY

    @property
    def picture_price(self) -> Price:
        return self.prices[self.image_model]

    @property
    def sketch_quality(self) -> str | None:
        """A cheap sketch is of use only if an edit can finish it."""
        return self.rough_quality if self.can.edits else None

    @property
    def sketches_count_as(self) -> int:
        return 1 if self.sketch_quality else SKETCHES

    def times_larger(self, ratio: str) -> float | None:
        """How many times an ordinary picture's pixels a large one has. None if the host has no larger size."""
        if not (self.can.edits and (large := self.can.largest(ratio))):
            return None
        edges = [] if self.can.ratios else [int(edge) for edge in re.findall(r"\d+", self.sizes.get(ratio) or "")]
        times = prod(large) / (prod(edges) if len(edges) == 2 and all(edges) else 1024**2)
        return times if times > 1.2 else None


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
    admins: set[int]
    requests_this_minute: Window
    vision_model: ChatModel | None = None
    _states: dict[type, Any] = field(default_factory=dict, init=False)

    @property
    def username(self) -> str:
        return self.messenger.bot.username

    def language_of(self, draft: Draft) -> str:
        """A card and its pictures keep their language, whoever presses."""
        return language.of_chat(self.store.chats[draft.chat_id], draft.language)

    def state(self, kind: type[State]) -> State:
        """What one part of the bot keeps in memory. The part declares the class, and it is made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        state: State = self._states[kind]
        return state
