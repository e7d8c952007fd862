"""What a person can do in Telegram."""

import asyncio
import mimetypes
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from sandbox.loopback import Json
from sandbox.telegram.calls import Call
from sandbox.telegram.chats import Chat
from sandbox.telegram.files import File
from sandbox.telegram.groups import ANONYMOUS_ADMIN
from sandbox.telegram.markup import recognise
from sandbox.telegram.members import Member
from sandbox.telegram.messages import TEXT_LENGTH, Message, Topic, Version
from sandbox.telegram.network import Network
from sandbox.telegram.presses import Press
from sandbox.telegram.refusals import Refusal
from sandbox.waiting import until

INLINE_SECONDS = 10
CHANNEL = {"id": -1009000000001, "type": "channel", "title": "Field Notes"}
_CHANNEL_BOT = {"id": 136817688, "is_bot": True, "first_name": "Channel", "username": "Channel_Bot"}
_TELEGRAM_ITSELF = {"id": 777000, "is_bot": False, "first_name": "Telegram"}


class Manner(TypedDict, total=False):
    """How any message can be sent."""

    topic: Topic | None
    reply_to: Message | None
    anonymously: bool
    as_channel: bool
    forwarded: bool  # from a channel
    auto_forwarded: bool  # by Telegram, from the channel that a group discusses
    extra: Json  # further Bot API fields, such as a location


class Person(Member):
    def __init__(self, telegram: Network[Chat], user: Json) -> None:
        super().__init__(user["id"], user)
        self.telegram = telegram
        self.chat = Chat(telegram, self.id, user["first_name"])

    def say(self, text: str, chat: Chat | None = None, **manner: Unpack[Manner]) -> Message:
        """A text too long for one message goes as several, as in the apps; the last is returned."""
        pieces = [text[start : start + TEXT_LENGTH] for start in range(0, len(text), TEXT_LENGTH)]
        return [self._send(piece, None, chat, manner) for piece in pieces][-1]

    def send_photo(self, data: bytes, chat: Chat | None = None, caption: str = "", **manner: Unpack[Manner]) -> Message:
        return self._send(caption, self.telegram.files.keep("photo", data, "photo.jpg", "image/jpeg"), chat, manner)

    def send_album(
        self, photos: Sequence[bytes], chat: Chat | None = None, caption: str = "", **manner: Unpack[Manner]
    ) -> list[Message]:
        manner["extra"] = {"media_group_id": str(secrets.randbits(60))}
        return [self.send_photo(data, chat, "" if place else caption, **manner) for place, data in enumerate(photos)]

    def send_document(
        self, name: str, data: bytes, chat: Chat | None = None, caption: str = "", **manner: Unpack[Manner]
    ) -> Message:
        mime_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return self._send(caption, self.telegram.files.keep("document", data, name, mime_type), chat, manner)

    def send_voice(
        self, data: bytes, chat: Chat | None = None, seconds: int = 3, name: str = "voice.oga", **manner: Unpack[Manner]
    ) -> Message:
        mime_type = mimetypes.guess_type(name)[0] or "audio/ogg"
        return self._send("", self.telegram.files.keep("voice", data, name, mime_type, seconds), chat, manner)

    def send_sticker(self, chat: Chat | None = None, **manner: Unpack[Manner]) -> Message:
        sticker = {"file_id": "sticker", "file_unique_id": "sticker", "type": "regular", "width": 512, "height": 512}
        manner["extra"] = {"sticker": sticker | {"is_animated": False, "is_video": False}}
        return self.send_bare(chat, **manner)

    def send_bare(self, chat: Chat | None = None, **manner: Unpack[Manner]) -> Message:
        """A message with only its `extra` fields."""
        return self._send("", None, chat, manner)

    def edit(self, message: Message, text: str) -> None:
        message.revise(replace(message.now, text=text, entities=recognise(text, []), at=time.monotonic()))
        if self.telegram.chats[message.chat.id].reaches_bot(message):
            self.telegram.updates.announce("edited_message", message.as_json())

    def press(self, message: Message, words: str) -> Press:
        """Presses at once. Await the result for the answer's text."""
        button = message.now.button(words)
        assert button, f"No button {words!r} on {message!r}"
        return self.press_data(message, button["callback_data"])

    async def tap(self, message: Message, words: str) -> str | None:
        """Presses a button, looking under More if it is not in front. Gives the answer's text."""
        if not message.now.button(words):
            await self.press(message, "⋯")
            await until(lambda: message.now.button(words), f"{words!r} under More")
        return await self.press(message, words)

    def press_data(self, message: Message, data: str) -> Press:
        """A press with any data, as from a phone that still shows an old keyboard."""
        press = Press(data)
        self.telegram.presses[press.id] = press
        inaccessible = {"chat": message.chat.as_json(), "message_id": message.id, "date": 0}
        query = {"id": press.id, "from": self.user, "chat_instance": str(message.chat.id), "data": data}
        query["message"] = inaccessible if message.deleted else message.as_json()
        press.update = self.telegram.updates.announce("callback_query", query)
        return press

    async def search(self, words: str, offset: str = "") -> Call:
        """Types the bot's name and these words in some chat, and gives its answer."""
        query = {"id": secrets.token_hex(8), "from": self.user, "query": words, "offset": offset}
        answer = self.telegram.inline_queries[str(query["id"])] = asyncio.Future[Call]()
        self.telegram.updates.announce("inline_query", query)
        return await asyncio.wait_for(answer, INLINE_SECONDS)

    def block_bot(self) -> None:
        self.chat.barred = Refusal("bot was blocked by the user", 403)
        self.telegram.announce_membership(self.chat, self, "member", "kicked")

    def unblock_bot(self) -> None:
        self.chat.barred = None
        self.telegram.announce_membership(self.chat, self, "kicked", "member")

    def _send(self, text: str, file: File | None, chat: Chat | None, manner: Manner) -> Message:
        reply_to = manner.get("reply_to")
        chat = chat or (self.telegram.chats[reply_to.chat.id] if reply_to else self.chat)
        topic = manner.get("topic") or (reply_to.topic if reply_to else None)
        if chat is self.chat:
            chat.barred = None  # writing to the bot lets it write back
        sender, origin = self._appearance(chat, manner)
        version = Version(text, recognise(text, []), file)
        return chat.post(Message(chat, sender, [version], topic, reply_to, extra=origin | manner.get("extra", {})))

    def _appearance(self, chat: Chat, manner: Manner) -> tuple[Json, Json]:
        """Who the message seems to be from, and the fields that say so."""
        forward = {"forward_origin": {"type": "channel", "chat": CHANNEL, "message_id": 1, "date": int(time.time())}}
        origin: Json = forward if manner.get("forwarded") else {}
        if manner.get("auto_forwarded"):
            return _TELEGRAM_ITSELF, forward | {"sender_chat": CHANNEL, "is_automatic_forward": True}
        if manner.get("anonymously"):
            return ANONYMOUS_ADMIN, origin | {"sender_chat": chat.as_json()}
        if manner.get("as_channel"):
            return _CHANNEL_BOT, origin | {"sender_chat": CHANNEL}
        return self.user, origin
