"""What every handler works with. `bot.serving` builds its parts and hands them in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from handlers.context.admins import Admins
from handlers.context.permissions import Permissions
from handlers.ui import causes
from handlers.ui.answers import Answers
from handlers.ui.downloads import Downloads
from handlers.ui.live import Screen
from handlers.ui.messenger import Messenger
from storage.records import DEFAULT_MODEL, Draft, Seat
from storage.renders import Render
from studio import buying
from studio.concurrency import Locks
from studio.core import Studio

if TYPE_CHECKING:
    from handlers.context.job import Job, Work

State = TypeVar("State")


@dataclass
class App:
    studio: Studio
    messenger: Messenger
    screen: Screen
    answers: Answers
    downloads: Downloads
    admins: Admins
    permissions: Permissions
    works: "Mapping[str, Work]"  # by the kind of turn
    jobs: "dict[int, Job]" = field(default_factory=dict)  # those that are running, by turn
    card_locks: Locks = field(default_factory=Locks)  # one press at a time acts on a card
    reading_locks: Locks = field(default_factory=Locks)  # and one job at a time reads an attachment

    def __post_init__(self) -> None:
        self.store, self.tasks = self.studio.store, self.studio.tasks
        self.rules = self.studio.image_models[DEFAULT_MODEL]  # `studio.rules_of` gives those of a draft
        self.usernames = {self.username.lower()}  # with any further ones, once Telegram has named them
        self._states: dict[type, Any] = {}

    @property
    def username(self) -> str:
        return self.messenger.bot.username

    async def pictures_left(self, seat: Seat, model: str = "") -> str:
        """By that model's price, or else by that of the chat's."""
        rules = self.studio.image_models.get(model) or self.studio.rules_in(seat.chat_id)
        return causes.pictures_left(
            await buying.pictures_left(self.studio, seat, self.permissions.quota_of(seat), rules)
        )

    async def has_pictures_left(self, draft: Draft) -> bool:
        """Its author."""
        quota = self.permissions.quota_of(draft.seat)
        return bool(await buying.pictures_left(self.studio, draft.seat, quota, self.studio.rules_of(draft.request)))

    async def count_left_after(self, render: Render) -> str:
        left = await self.pictures_left(render.seat, render.order.queue)
        return causes.whose_count(None if render.seat.is_private else render.delivery.buyer, left)

    def state(self, kind: type[State]) -> State:
        """What a command of your own keeps in memory. It declares the class, which is made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        state: State = self._states[kind]
        return state
