"""A chat: how its messages reach the bot, and ways to wait for the bot's next one."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from sandbox.telegram.files import Kind
from sandbox.telegram.messages import Message, Room
from sandbox.telegram.network import Network
from sandbox.telegram.refusals import Refusal
from sandbox.waiting import PATIENCE, until


class Chat(Room):
    def __init__(self, telegram: Network[Chat], chat_id: int, title: str) -> None:
        super().__init__(chat_id, title, telegram.bot)
        self.telegram = telegram
        self.barred: Refusal | None = None  # what the bot hears when it writes here
        self.photos_allowed = True
        self.action: tuple[str, float] | None = None  # such as "typing", and when it ends
        self._returned: set[Hashable] = set()
        telegram.chats[chat_id] = self

    @property
    def pictures(self) -> list[Message]:
        return [message for message in self.bot_messages if _holds(message, "photo")]

    @property
    def transcript(self) -> str:
        return "\n".join(map(repr, self.messages))

    def post(self, message: Message) -> Message:
        self._posted.append(message)
        message.id = len(self._posted)
        if message.is_from_bot:
            self.action = None
        elif self.reaches_bot(message):
            message.update = self.telegram.updates.announce("message", message.as_json())
        self.changed.notify()
        return message

    def reaches_bot(self, message: Message) -> bool:
        return True

    async def next_with(self, button: str, *, timeout: float = PATIENCE) -> Message:
        """A message with this button. An edit that gives the button new data makes the message new again."""
        return await self._next(f"a button {button!r}", lambda message: _data_of(message, button), timeout)

    async def next_saying(self, words: str, *, timeout: float = PATIENCE) -> Message:
        return await self._next(f"the words {words!r}", lambda message: words in message.text, timeout)

    async def next_picture(self, *, timeout: float = PATIENCE) -> Message:
        """A photo. One that an edit puts in another's place is new."""
        return await self._next("a picture", lambda message: _holds(message, "photo") and message.file, timeout)

    async def next_document(self, *, timeout: float = PATIENCE) -> Message:
        return await self._next("a document", lambda message: _holds(message, "document"), timeout)

    async def next_question(self, *, timeout: float = PATIENCE) -> Message:
        return await self._next("a reply box", lambda message: message.force_reply is not None, timeout)

    async def answer_to(self, asked: Message, *, timeout: float = PATIENCE) -> Message:
        """The bot's first message after this one, whatever it says."""

        def first_later() -> Message | None:
            return next((message for message in self._posted[asked.id :] if message.is_from_bot), None)

        return await self._wait(first_later, f"an answer to #{asked.id}", timeout)

    async def _next(self, what: str, mark_of: Callable[[Message], Hashable], timeout: float) -> Message:
        """The bot's oldest message that has a mark for which it was not returned before."""

        def take() -> Message | None:
            for message in self.bot_messages:
                if (mark := mark_of(message)) and (what, message.id, mark) not in self._returned:
                    self._returned.add((what, message.id, mark))
                    return message
            return None

        return await self._wait(take, f"a new message with {what}", timeout)

    async def _wait(self, probe: Callable[[], Message | None], what: str, timeout: float) -> Message:
        try:
            return await until(probe, what, timeout=timeout, signal=self.changed)
        except TimeoutError as error:
            raise TimeoutError(f"{error}. The chat so far:\n{self.transcript}") from None


def _holds(message: Message, kind: Kind) -> bool:
    return message.file is not None and message.file.kind == kind


def _data_of(message: Message, words: str) -> str | None:
    button = message.now.button(words)
    return button.get("callback_data", button["text"]) if button else None
