"""What every handler works with. The entry point builds it and hands it in."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from handlers.ui.live import Screen
from handlers.ui.messenger import Messenger
from handlers.ui.tasks import Tasks
from handlers.ui.window import Window
from prompts.styles import Styles
from providers.chat import ChatModel
from providers.image_apis.base import Abilities
from providers.prices import Prices
from providers.speech import SpeechModel
from storage.store import Store
from storage.usage import Quota

State = TypeVar("State")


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
    settings_instead: Mapping[str, str] = field(default_factory=dict)  # such as API_KEY for CHAT_API_KEY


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
    _states: dict[type, Any] = field(default_factory=dict, init=False)

    @property
    def username(self) -> str:
        return self.messenger.bot.username

    def state(self, kind: type[State]) -> State:
        """What one part of the bot keeps in memory. The part declares the class, and it is made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        state: State = self._states[kind]
        return state
