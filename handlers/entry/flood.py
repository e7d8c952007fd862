"""The cap on all that one person sends. It is applied before anything is stored."""

from collections import OrderedDict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from telegram import Message, Update

from handlers.context.app import App
from handlers.context.reading import age_of
from handlers.conversation.gathering import SPLIT_LENGTH
from handlers.ui.window import Window
from storage.records import Seat

LEAST_CAP = 90
PIECES = 20  # of one album or one split paste
UNFINISHED_AT_ONCE = 1000
PASTE_TIME = timedelta(seconds=5)


@dataclass(frozen=True)
class _Whole:
    """An album, or a paste that an app has split. It counts once."""

    album: str | None
    began: datetime
    pieces: int = 0

    def goes_on_with(self, message: Message) -> bool:
        is_in_time = self.album or message.date - self.began <= PASTE_TIME
        return bool(is_in_time and message.media_group_id == self.album and self.pieces < PIECES)


class Sendings:
    def __init__(self, app: App) -> None:
        self.cap = max(LEAST_CAP, 3 * app.requests_this_minute.limit)
        self._counted = Window(self.cap, 60)
        self._noticed = Window(1, 60)
        self._unfinished: OrderedDict[Seat, _Whole] = OrderedDict()

    def admits(self, seat: Seat, update: Update) -> bool:
        if not (message := update.message):
            return self._counted.admits(seat.person_id)
        whole = self._unfinished.pop(seat, None)
        if not (whole and whole.goes_on_with(message)):
            if not self._counted.admits(seat.person_id, age_of(update)):
                return False
            whole = _Whole(message.media_group_id, message.date)
        if whole.album or len(message.text or "") > SPLIT_LENGTH:
            self._unfinished[seat] = replace(whole, pieces=whole.pieces + 1)
            if len(self._unfinished) > UNFINISHED_AT_ONCE:
                self._unfinished.popitem(last=False)
        return True

    def is_first_past_the_cap(self, seat: Seat, command: str = "") -> bool:
        return self._noticed.admits((seat.person_id, command))
