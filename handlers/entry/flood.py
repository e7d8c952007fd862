"""The cap on all that one person sends. It is applied before anything is stored."""

from telegram import Update

from handlers.context.app import App
from handlers.context.reading import age_of
from handlers.conversation.gathering import SPLIT_LENGTH
from handlers.ui.window import Window
from storage.records import Seat

LEAST_CAP = 90
PIECES = 20  # of one album or one split paste


class Sendings:
    def __init__(self, app: App) -> None:
        self.cap = max(LEAST_CAP, 3 * app.requests_this_minute.limit)
        self._counted = Window(self.cap, 60)
        self._albums, self._pastes = Window(PIECES, 60), Window(PIECES, 2)
        self._noticed = Window(1, 60)

    def admits(self, seat: Seat, update: Update) -> bool:
        message, age = update.message, age_of(update)
        if message and message.media_group_id:
            whole, pieces = (seat, message.media_group_id), self._albums
        else:
            whole, pieces = (seat, ""), self._pastes
        if message and whole in pieces and pieces.admits(whole, age):
            return True
        if not self._counted.admits(seat.person_id, age):
            return False
        if message and (message.media_group_id or len(message.text or "") > SPLIT_LENGTH):
            pieces.admits(whole, age)
        return True

    def is_first_past_the_cap(self, seat: Seat) -> bool:
        return self._noticed.admits(seat.person_id)
