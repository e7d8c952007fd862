"""A message, with every version that it has had, and the topic and room that hold it."""

from __future__ import annotations

import re
import time
from collections import Counter
from dataclasses import dataclass, field

from sandbox.loopback import Json
from sandbox.telegram.files import File
from sandbox.telegram.members import Member
from sandbox.waiting import Signal, moment

TEXT_LENGTH = 4096
CAPTION_LENGTH = 1024


@dataclass
class Poll:
    question: str
    options: list[str]
    votes: dict[int, int] = field(default_factory=dict)  # by person

    def as_json(self) -> Json:
        counts = Counter(self.votes.values())
        options = [
            {"persistent_id": str(n), "text": text, "voter_count": counts[n]} for n, text in enumerate(self.options)
        ]
        flags = dict.fromkeys(("is_closed", "allows_multiple_answers", "allows_revoting", "members_only"), False)
        terms = {"id": str(id(self)), "type": "regular", "is_anonymous": True, **flags}
        return terms | {"question": self.question, "options": options, "total_voter_count": len(self.votes)}


@dataclass(frozen=True)
class Version:
    text: str = ""  # or the caption
    entities: list[Json] = field(default_factory=list)
    file: File | None = None
    keyboard: list[list[Json]] = field(default_factory=list)
    at: float = field(default_factory=moment, compare=False)
    poll: Poll | None = None

    @property
    def buttons(self) -> list[str]:
        return [button["text"] for row in self.keyboard for button in row]

    def button(self, words: str) -> Json | None:
        """The button that says just these words, whatever emoji it has; else the first that includes them."""
        including = [button for row in self.keyboard for button in row if words in button["text"]]
        exact = (button for button in including if not re.search(r"\w", button["text"].replace(words, "", 1)))
        return next(exact, including[0] if including else None)

    def marked(self, *kinds: str) -> list[str]:
        """The stretches of text under entities of these kinds, such as "pre"."""
        units = self.text.encode("utf-16-le")
        spans = ((each["offset"], each["offset"] + each["length"]) for each in self.entities if each["type"] in kinds)
        return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in spans]

    def as_json(self) -> Json:
        text_field, entities_field = ("caption", "caption_entities") if self.file else ("text", "entities")
        fields: Json = {text_field: self.text, entities_field: self.entities}
        if self.file:
            fields[self.file.kind] = self.file.as_json()
        if self.poll:
            fields["poll"] = self.poll.as_json()
        if self.keyboard:
            fields["reply_markup"] = {"inline_keyboard": self.keyboard}
        return {name: value for name, value in fields.items() if value}


@dataclass(eq=False, repr=False)
class Message:
    chat: Room
    sender: Json
    versions: list[Version]
    topic: Topic | None = None
    reply_to: Message | None = None
    force_reply: Json | None = None
    extra: Json = field(default_factory=dict)  # further Bot API fields, as they are
    id: int = 0  # given by the chat
    date: int = field(default_factory=lambda: int(time.time()))
    deleted: bool = False
    update: Json | None = None  # what the bot was told of it, if anything

    @property
    def now(self) -> Version:
        return self.versions[-1]

    @property
    def text(self) -> str:
        return self.now.text

    @property
    def buttons(self) -> list[str]:
        return self.now.buttons

    @property
    def file(self) -> File | None:
        return self.now.file

    @property
    def is_from_bot(self) -> bool:
        return self.sender is self.chat.bot

    def asks(self, person: Member) -> bool:
        """Whether this message opens that person's reply box."""
        if self.force_reply is None:
            return False
        return (
            self.chat.id == person.id
            or not self.force_reply.get("selective")
            or (self.reply_to is not None and self.reply_to.sender is person.user)
            or f"@{person.user.get('username')}" in self.now.marked("mention")
            or any(entity.get("user") is person.user for entity in self.now.entities)
        )

    def revise(self, version: Version) -> None:
        self.versions.append(version)
        self.chat.changed.notify()

    def delete(self) -> None:
        self.deleted = True
        self.chat.changed.notify()

    def as_json(self, *, nested: bool = False) -> Json:
        message = {"message_id": self.id, "date": self.date, "chat": self.chat.as_json(), "from": self.sender}
        if self.topic:
            message |= {"message_thread_id": self.topic.id, "is_topic_message": True}
        elif self.reply_to and self.chat.type == "supergroup":
            message["message_thread_id"] = self._start_of_chain().id
        replied = self.reply_to or (self.topic and self.topic.first_message)
        if replied and replied is not self and not replied.deleted and not nested:
            message["reply_to_message"] = replied.as_json(nested=True)
        if len(self.versions) > 1:
            message["edit_date"] = int(time.time())
        return message | self.now.as_json() | self.extra

    def _start_of_chain(self) -> Message:
        message = self
        while message.reply_to:
            message = message.reply_to
        return message

    def __repr__(self) -> str:
        parts = [
            f"#{self.id} {self.sender['first_name']}:",
            f"(to #{self.reply_to.id})" if self.reply_to else "",
            repr(self.file) if self.file else "",
            self.text,
            *(f"[{label}]" for label in self.buttons),
            "(reply box)" if self.force_reply else "",
        ]
        return " ".join(filter(None, parts))


@dataclass(eq=False)
class Topic:
    first_message: Message
    closed: bool = False

    @property
    def id(self) -> int:
        return self.first_message.id

    def delete(self) -> None:
        chat = self.first_message.chat
        del chat.topics[self.id]
        for message in chat.messages:
            if message.topic is self:
                message.delete()


class Room:
    """A chat as its messages know it."""

    def __init__(self, chat_id: int, title: str, bot: Json) -> None:
        self.id, self.title, self.bot = chat_id, title, bot
        self.type = "private"
        self.topics: dict[int, Topic] = {}
        self.changed = Signal()
        self._posted: list[Message] = []

    @property
    def messages(self) -> list[Message]:
        return [message for message in self._posted if not message.deleted]

    @property
    def bot_messages(self) -> list[Message]:
        return [message for message in self.messages if message.is_from_bot]

    def find(self, message_id: int) -> Message | None:
        message = self._posted[message_id - 1] if 0 < message_id <= len(self._posted) else None
        return message if message and not message.deleted else None

    def status_of(self, user_id: int) -> str:
        return "member" if user_id == self.id else "left"

    def as_json(self) -> Json:
        return {"id": self.id, "type": self.type, "first_name": self.title}
