"""Makes one press of a double tap, and tells it from a person who wants a file or a card again."""

import math
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from handlers.context.app import App
from handlers.context.notice import AlreadyDone, SecondTap
from handlers.context.visit import PressVisit
from storage.records import IDS_PER_SECOND

DOUBLE_TAP_SECONDS = 0.4
REMEMBERED = 1000


class Taps:
    def __init__(self, app: App) -> None:
        self._app = app
        # By button: the first tap's id, and the last id of an update that came while its answer was on the way.
        self._latest: OrderedDict[Hashable, tuple[int, float]] = OrderedDict()

    @contextmanager
    def as_one(self, visit: PressVisit, *, sends: bool) -> Iterator[None]:
        """The chat holds still for a moment, or a second tap would land on whatever came under the finger."""
        key = visit.seat, visit.pressed_id, visit.press.data
        first_id, up_to = self._latest.get(key, (0, 0))
        if visit.id <= first_id + DOUBLE_TAP_SECONDS * IDS_PER_SECOND:
            raise SecondTap
        if sends and (visit.id <= up_to or first_id in self._app.jobs):
            raise AlreadyDone
        self._latest[key] = visit.id, math.inf
        self._app.messenger.pacer.keep_still(visit.seat.chat_id, DOUBLE_TAP_SECONDS)
        try:
            yield
        except BaseException:
            self._latest.pop(key, None)
            raise
        self._latest[key] = visit.id, self._app.store.inbox.last_id
        self._latest.move_to_end(key)
        if len(self._latest) > REMEMBERED:
            self._latest.popitem(last=False)
