"""Decides, before anything is stored, whether an update is for the bot, and whether its sender is past their cap."""

from collections import OrderedDict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from telegram import Message, Update

from handlers.context.app import App
from handlers.context.reading import (
    Words,
    age_of,
    draft_shown_by,
    is_from,
    is_now_a_member,
    picture_shown_by,
    replied_to,
    words_of,
)
from handlers.conversation.meaning import question_answered_by
from handlers.conversation.parts import attachment_of
from handlers.entry import greetings
from handlers.routes import COMMANDS
from storage.records import Seat
from studio.attachments import SPLIT_LENGTH
from studio.concurrency import Window

LEAST_CAP = 90
PIECES = 20  # of one album or one split paste
UNFINISHED_AT_ONCE = 1000
PASTE_TIME = timedelta(seconds=5)


class Screening:
    """A group's own talk never gets past here."""

    def __init__(self, app: App) -> None:
        self._app = app
        # Only the first piece of a long paste names the bot, and only one photo of an album has the caption.
        self._pasting_seats, self._albums = Window(20, 2), Window(1, 60)
        self._commenting_seats = Window(1, 3600)

    async def is_for_the_bot(self, seat: Seat, update: Update) -> bool:
        if edited := update.edited_message:
            return self._app.permissions.admits(seat) and await self._is_wanted(seat, edited)
        if is_now_a_member(update, self._app.messenger.bot.id) is not None:
            return True
        is_wanted = await self._is_wanted(seat, update.message) if update.message else bool(update.callback_query)
        if not is_wanted and self._is_first_comment(seat, update.message):
            self._app.tasks.spawn(greetings.hint_at_refining(self._app, seat, update))
        if is_wanted or self._app.store.access.decisions.get(seat.person_id) is False:
            self._note_member(seat)
        return is_wanted

    async def _is_wanted(self, seat: Seat, message: Message) -> bool:
        # A move to a supergroup is followed here, not in a lane, so that no later message can overtake it.
        old_id, new_id = message.migrate_from_chat_id or message.chat_id, message.migrate_to_chat_id or message.chat_id
        if old_id != new_id:
            await self._app.store.chats.move(old_id, new_id)
            return False
        words = words_of(message, self._app.usernames)
        if words.is_for_another_bot or _is_automatic(message, self._app.messenger.bot.id):
            return False
        if not seat.is_private and not await self._asks_in_a_group(seat, message, words):
            return False
        if len(words.text) > SPLIT_LENGTH:
            self._pasting_seats.admits(seat)
        if message.media_group_id:
            self._albums.admits(message.media_group_id)
        return True

    async def _asks_in_a_group(self, seat: Seat, message: Message, words: Words) -> bool:
        if words.command:
            return words.command in COMMANDS or words.names_the_bot
        if not (message.text or (words.text and not message.caption) or attachment_of(message)):
            return False
        if words.names_the_bot or seat in self._pasting_seats or message.media_group_id in self._albums:
            return True
        # A reply to a card or a question is a request. A reply to a picture is a comment.
        if (
            (replied := replied_to(message))
            and is_from(replied, self._app.messenger.bot.id)
            and draft_shown_by(replied)
        ):
            return not picture_shown_by(replied)
        return await question_answered_by(message, self._app, seat) is not None

    def _is_first_comment(self, seat: Seat, message: Message | None) -> bool:
        """Lately, that is. The store knows the rest."""
        if not message or not message.text or message.text.startswith("/") or not (replied := replied_to(message)):
            return False
        is_a_picture = replied.photo and (picture_shown_by(replied) or not replied.reply_markup)  # or a set's page
        is_own = is_a_picture and is_from(replied, self._app.messenger.bot.id)
        return bool(is_own and self._app.permissions.admits(seat) and self._commenting_seats.admits(seat))

    def _note_member(self, seat: Seat) -> None:
        """For `Permissions.may_buy`."""
        access = self._app.store.access
        is_new = (
            not seat.is_private and seat.person_id > 0 and seat.person_id not in access.members.get(seat.chat_id, ())
        )
        if is_new and self._app.permissions.admits(seat.of_the_chat):
            self._app.tasks.spawn(access.note_member(seat.chat_id, seat.person_id))


def _is_automatic(message: Message, bot_id: int) -> bool:
    """A channel's post in its group, a picture that was shared inline, or a service message."""
    if message.is_automatic_forward or (
        message.via_bot and message.via_bot.id == bot_id and not message.forward_origin
    ):
        return True
    if message.text:
        return False
    from telegram.ext.filters import StatusUpdate  # which brings the library's whole framework with it

    return bool(StatusUpdate.ALL.check_update(Update(0, message)))


@dataclass(frozen=True)
class _Whole:
    """An album, or a paste that an app has split. It counts once."""

    album: str | None
    began: datetime
    pieces: int = 0

    def goes_on_with(self, message: Message) -> bool:
        is_in_time = self.album or message.date - self.began <= PASTE_TIME
        return bool(is_in_time and message.media_group_id == self.album and self.pieces < PIECES)


class FloodCap:
    """The cap on all that one person sends."""

    def __init__(self, requests_a_minute: int) -> None:
        self.cap = max(LEAST_CAP, 3 * requests_a_minute)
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
