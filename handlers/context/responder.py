"""Talking with one person in one place: what a visit and a job have in common."""

from dataclasses import replace

from markupsafe import Markup
from telegram import ForceReply, InlineKeyboardMarkup

from handlers.context.app import App
from handlers.ui.catalogue import _
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import mention, split
from storage.chats import Chat
from storage.records import Opening, Seat
from studio.words import clip

LONGEST_RUN_OF_MESSAGES = 3


class Responder:
    def __init__(self, app: App, seat: Seat, name: str, reply_to: int | None) -> None:
        self.app, self.studio, self.store, self.seat, self.name = app, app.studio, app.store, seat, name
        self.reply_to = None if seat.is_private else reply_to  # with one person there, quoting is only clutter

    @property
    def address(self) -> Address:
        return Address(self.seat.chat_id, self.seat.topic_id, self.reply_to)

    @property
    def chat(self) -> Chat:
        return self.store.chats[self.seat.chat_id]

    def before_answering(self) -> None:
        """Runs before anything that may have to wait for the pacer."""

    async def say(self, text: str, keyboard: InlineKeyboardMarkup | None = None) -> None:
        self.before_answering()
        await self.app.messenger.send(self.address, Content(text, keyboard))

    async def say_at_length(self, plain_text: str, file_name: str) -> None:
        """A few messages, or else a file. A group has no messages to spare."""
        if len(split(plain_text)) > (LONGEST_RUN_OF_MESSAGES if self.seat.is_private else 1):
            await self.say_in_a_file(plain_text, file_name)
        else:
            await self._say_in_pieces(plain_text)

    async def say_in_a_file(self, plain_text: str, file_name: str, rank: Rank = Rank.ANSWER) -> None:
        try:
            await self.send_file(file_name, plain_text.encode(), rank)
        except Undeliverable:  # a group may forbid files
            await self._say_in_pieces(plain_text)

    async def send_file(self, name: str, data: bytes, rank: Rank = Rank.ANSWER) -> None:
        self.before_answering()
        await self.app.messenger.send_document(self.address, name, data, Content(), rank=rank)

    async def ask(self, question: str, opening: Opening, example: str | None = None) -> None:
        """Opens the person's reply box. Their answer begins a turn with this opening."""
        self.before_answering()
        if not self.seat.is_private and not self.reply_to and self.seat.person_id > 0:
            # A selective reply box reaches only those who are mentioned or replied to.
            question = Markup(_("{name}: {question}")).format(
                name=mention(self.seat.person_id, self.name), question=question
            )
        await self.expect(opening)
        reply_box = ForceReply(selective=True, input_field_placeholder=example and clip(example, 64))
        sent = await self.app.messenger.send(self.address, Content(question), reply_box)
        await self.store.seats.add_question(replace(self.seat, chat_id=sent.chat_id), sent.message_id, opening)

    async def expect(self, opening: Opening) -> None:
        await self.store.seats.expect(self.seat, opening)

    async def _say_in_pieces(self, plain_text: str) -> None:
        for piece in split(plain_text):
            await self.say(piece)
