"""The studio: what every piece of its work is handed."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path

from prompts.styles import Styles
from providers.chat import OPEN_STREAMS, ChatModel
from providers.faults import Service
from providers.image_apis.base import Abilities
from providers.prices import Price, Prices
from providers.speech import SpeechModel
from storage.records import DEFAULT_MODEL, Draft, Request
from storage.renders import Render
from storage.store import Store
from studio.budget import Budget
from studio.concurrency import Locks, Tasks
from studio.lettered import Letterer
from studio.originals import SmallCopies
from studio.refusals import Reason, Refused

SKETCHES = 4  # on a sheet
CHECKS_AT_ONCE = 4


@dataclass(frozen=True)
class Rules:
    """What an image model can do, and what it costs."""

    name: str  # as the owner calls it
    image_model: str  # and as its host does
    can: Abilities
    sizes: Mapping[str, str | None]  # of an ordinary picture, by ratio
    rough_quality: str | None
    picture_price: Price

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

    def require_edits(self) -> None:
        if not self.can.edits:
            raise Refused(Reason.CANNOT_EDIT)

    def require_references(self, count: int) -> None:
        if count > (most := self.can.references):
            raise Refused(Reason.TOO_MANY_PHOTOS, count=most) if most else Refused(Reason.TAKES_NO_PHOTOS)


class Owner:
    """Hears of what only whoever runs the studio can act on. This one does nothing about it."""

    def note_success(self, service: Service, model: str = DEFAULT_MODEL) -> None:
        pass

    def note_disk(self, *, is_full: bool) -> None:
        pass

    def note_low_budget(self, spent: float, budget: float) -> None:
        pass


@dataclass
class Studio:
    store: Store
    image_models: Mapping[str, Rules]
    prices: Prices
    daily_budget: float | None
    styles: Styles
    chat_model: ChatModel
    speech_model: SpeechModel | None
    vision_model: ChatModel | None
    owner: Owner
    tasks: Tasks
    fonts_dir: Path | None = None

    def __post_init__(self) -> None:
        self.painters_bell = asyncio.Event()  # rung when the queue changes
        self.budget = Budget(self.store, self.prices, self.daily_budget, self.owner.note_low_budget, self.tasks)
        self.small_copies, self.letterer = SmallCopies(self.store), Letterer(self.store, self.fonts_dir)
        # A turn that waits for the model holds all that it will send, so the rest of a crowd waits before that.
        self.writing_slots = asyncio.Semaphore(OPEN_STREAMS + 20)
        self.buying_locks = Locks()
        self.checking_slots = asyncio.Semaphore(CHECKS_AT_ONCE)

    def rules_of(self, request: Request) -> Rules:
        """The default's, if its model is removed. Nothing is bought by those: see `require_its_model`."""
        return self.image_models.get(request.model) or self.image_models[DEFAULT_MODEL]

    def rules_in(self, chat_id: int) -> Rules:
        """Those of the model that the chat's new ideas take."""
        return self.rules_of(Request(model=self.store.chats[chat_id].model or ""))

    def has_its_model(self, request: Request) -> bool:
        return request.model in ("", *self.image_models)

    def require_its_model(self, request: Request) -> None:
        if not self.has_its_model(request):
            raise Refused(Reason.MODEL_REMOVED)

    def require_photos(self) -> None:
        """For a photo that has no draft yet, and so may come to any model."""
        max(self.image_models.values(), key=lambda each: each.can.references).require_references(1)

    async def draft(self, chat_id: int, draft_id: int | None) -> Draft:
        if not (draft := await self.store.drafts.get(chat_id, draft_id) if draft_id else None):
            raise Refused(Reason.GONE)
        return draft

    async def photo_of(self, render: Render) -> bytes | None:
        return await self.letterer.photo_of(render, self.small_copies)

    def language_of(self, draft: Draft) -> str:
        """A card and its pictures keep their language, whoever presses."""
        return self.store.chats.language_in(draft.chat_id, draft.language)

    async def require_kept(self, picture_id: int) -> None:
        if not await self.store.pictures.are_kept([picture_id]):
            raise Refused(Reason.PICTURE_NOT_KEPT)

    async def require_room(self, size: int | None = None, count: int = 1) -> None:
        """For a photo of that size, or else for pictures that are about to be bought."""
        if not await self.store.pictures.has_room(size, count):
            self.owner.note_disk(is_full=True)
            raise Refused(Reason.DISK_FULL)
        if size is None:
            self.owner.note_disk(is_full=False)
