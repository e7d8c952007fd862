"""Sends to Telegram through the pacer, and finds a way round the refusals that have one."""

import asyncio
import html
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

import httpx
from markupsafe import escape
from telegram import (
    Bot,
    ForceReply,
    InlineKeyboardMarkup,
    InputFile,
    InputMediaPhoto,
    LinkPreviewOptions,
    Message,
    ReplyParameters,
)
from telegram.error import BadRequest, ChatMigrated, Forbidden, NetworkError, RetryAfter, TelegramError

from handlers.ui.pacer import Pacer, Rank
from storage.chats import Chats
from studio.concurrency import Locks

log = logging.getLogger(__name__)
Sent = TypeVar("Sent")
Photo = bytes | str  # its bytes or its file id

SIGNAL_SECONDS = 4.5
UPLOADS_AT_ONCE = 32
ANSWER_SECONDS, UPLOAD_ANSWER_SECONDS, UPLOAD_SECONDS = 20, 60, 300
LATE_TRIES = 3  # each waits twice as long as the last
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)


class Undeliverable(Exception):
    """Telegram refuses this message for good."""


class ShutOut(Undeliverable):
    """And it would refuse any other: the bot was blocked or kicked."""


class Unconfirmed(Undeliverable):
    """Telegram is up, but never answered in time. It has probably taken the message, so no other form is sent."""


@dataclass(frozen=True)
class Address:
    chat_id: int
    topic_id: int = 0
    reply_to: int | None = None
    patience: int = field(default=1, compare=False)  # times the usual wait for Telegram's answer

    @property
    def parameters(self) -> dict[str, Any]:
        reply = ReplyParameters(self.reply_to, allow_sending_without_reply=True) if self.reply_to else None
        return {"chat_id": self.chat_id, "message_thread_id": self.topic_id or None, "reply_parameters": reply}

    @property
    def upload_timeouts(self) -> dict[str, Any]:
        return {"write_timeout": UPLOAD_SECONDS * self.patience, "read_timeout": UPLOAD_ANSWER_SECONDS * self.patience}


@dataclass(frozen=True)
class Content:
    text: str = ""
    keyboard: InlineKeyboardMarkup | None = None

    @property
    def html(self) -> str:
        return escape(self.text).encode(errors="replace").decode()  # half of a surrogate pair cannot be sent


def says(error: Exception, *phrases: str) -> bool:
    return any(phrase in str(error).lower() for phrase in phrases)


class Messenger:
    def __init__(self, bot: Bot, pacer: Pacer, chats: Chats) -> None:
        self.bot, self.pacer, self._chats = bot, pacer, chats
        self._upload_lines, self._photo_slots = Locks(), asyncio.Semaphore(UPLOADS_AT_ONCE)

    @asynccontextmanager
    async def room_for_photos(self, chat_id: int) -> AsyncIterator[None]:
        """For making and sending them. What waits for Telegram is in memory, so a chat has one send ready at a time."""
        async with self._upload_lines.of(chat_id, "photo"), self._photo_slots:
            yield

    def room_for_a_file(self, chat_id: int, rank: Rank = Rank.ANSWER) -> asyncio.Lock:
        """Likewise, on disk."""
        return self._upload_lines.of(chat_id, rank)

    async def send(
        self, address: Address, content: Content, reply_box: ForceReply | None = None, *, rank: Rank = Rank.ANSWER
    ) -> Message:
        return await self._post(address, lambda to: self.send_now(to, content, reply_box), rank)

    async def send_photo(
        self, address: Address, photo: Photo, caption: Content, *, rank: Rank = Rank.ANSWER
    ) -> Message:
        async def call(to: Address) -> Message:
            return await self.bot.send_photo(photo=photo, **to.parameters, **_captioned(caption), **to.upload_timeouts)

        return await self._post(address, call, rank)

    async def send_document(
        self, address: Address, name: str, data: bytes | Path | IO[bytes], caption: Content, *, rank: Rank = Rank.ANSWER
    ) -> Message:
        with data.open("rb") if isinstance(data, Path) else nullcontext(data) as content:
            document = InputFile(content, name, read_file_handle=False)  # each try reads it from the start

            async def call(to: Address) -> Message:
                return await self.bot.send_document(
                    document=document, **to.parameters, **_captioned(caption), **to.upload_timeouts
                )

            return await self._post(address, call, rank)

    async def send_album(self, address: Address, photos: Sequence[tuple[bytes, Content]]) -> Sequence[Message]:
        """A lone photo goes as one."""
        if len(photos) == 1:
            return [await self.send_photo(address, *photos[0], rank=Rank.CARD)]

        def call(to: Address) -> Awaitable[Sequence[Message]]:
            media = [InputMediaPhoto(photo, caption.html, "HTML") for photo, caption in photos]
            return self.bot.send_media_group(media=media, **to.parameters, **to.upload_timeouts)

        return await self._post(address, call, Rank.CARD, len(photos))

    async def replace_photo(self, chat_id: int, message_id: int, photo: Photo, caption: Content) -> None:
        async def edit() -> None:
            media = InputMediaPhoto(photo, caption.html, "HTML")
            await self.bot.edit_message_media(
                media, chat_id, message_id, None, caption.keyboard, **Address(chat_id).upload_timeouts
            )

        await self._amend(chat_id, edit)

    async def replace_caption(self, chat_id: int, message_id: int, caption: Content, rank: Rank) -> None:
        edit = partial(self.bot.edit_message_caption, chat_id, message_id, None, caption.html, caption.keyboard, "HTML")
        await self._amend(chat_id, edit, rank)

    async def replace_buttons(self, chat_id: int, message_id: int, buttons: InlineKeyboardMarkup) -> None:
        await self._amend(chat_id, partial(self.bot.edit_message_reply_markup, chat_id, message_id, None, buttons))

    async def send_poll(self, address: Address, question: str, options: Sequence[str]) -> Message:
        def call(to: Address) -> Awaitable[Message]:
            return self.bot.send_poll(question=question, options=options, **to.parameters)

        return await self._post(address, call, Rank.ANSWER)

    async def keep_typing(self, address: Address) -> None:
        """Shows "typing" until cancelled."""
        while True:
            if self.pacer.may_signal(address.chat_id):
                try:
                    await self.bot.send_chat_action(address.chat_id, "typing", address.topic_id or None)
                except RetryAfter as refusal:
                    self.pacer.pause(address.chat_id, refusal)
                except TelegramError as error:
                    log.debug("A chat action was refused: %s", error)
            await asyncio.sleep(SIGNAL_SECONDS)

    async def deliver(
        self, address: Address, call: Callable[[Address], Awaitable[bool]], rank: Rank = Rank.ANSWER, messages: int = 1
    ) -> None:
        """Makes a final call, at another address if need be. Raises Undeliverable."""
        late = 0

        async def patiently() -> bool:
            nonlocal late
            try:
                return await call(replace(address, patience=2**late))
            except NetworkError as error:
                is_late = isinstance(error.__cause__, httpx.ReadTimeout) or says(error, "(504)")
                if is_late and await self._is_up() and (late := late + 1) == LATE_TRIES:
                    log.warning("Telegram never confirmed a message for chat %s", address.chat_id)
                    raise Unconfirmed from None
                raise

        while True:
            try:
                return await self.pacer.send(address.chat_id, patiently, rank, messages)
            except ChatMigrated as move:
                await self._chats.move(address.chat_id, move.new_chat_id)
                address = Address(move.new_chat_id)
            except TelegramError as error:
                if address.topic_id and says(error, "thread not found", "topic_closed", "topic_deleted"):
                    address = Address(address.chat_id)  # General, which the same people read
                elif address.reply_to and says(error, "replied not found"):
                    address = replace(address, reply_to=None)
                else:
                    log.info("Telegram refused a message for chat %s: %s", address.chat_id, error)
                    raise (ShutOut if isinstance(error, Forbidden) else Undeliverable)(str(error)) from None

    async def send_now(self, to: Address, content: Content, reply_box: ForceReply | None = None) -> Message:
        """Unpaced, like `edit_now`: only for a call that the pacer is making."""
        manner: dict[str, Any] = {
            "reply_markup": reply_box or content.keyboard,
            "read_timeout": ANSWER_SECONDS * to.patience,
        }
        return await _with_text(content, partial(self.bot.send_message, **to.parameters | manner))

    async def edit_now(self, chat_id: int, message_id: int, content: Content) -> None:
        edit = partial(
            self.bot.edit_message_text, chat_id=chat_id, message_id=message_id, reply_markup=content.keyboard
        )
        await _with_text(content, edit)

    async def _is_up(self) -> bool:
        """In an outage, a message is tried for as long as that lasts."""
        with suppress(TelegramError):
            return bool(await self.bot.get_me())
        return False

    async def _amend(self, chat_id: int, edit: Callable[[], Awaitable[object]], rank: Rank = Rank.ANSWER) -> None:
        """A message that is gone, or was left behind in a group that has moved, needs no edit."""

        async def call(to: Address) -> bool:
            return to.chat_id == chat_id and await edit() is not False

        with suppress(Undeliverable):
            await self.deliver(Address(chat_id), call, rank)

    async def _post(
        self, address: Address, call: Callable[[Address], Awaitable[Sent]], rank: Rank, messages: int = 1
    ) -> Sent:
        sent: list[Sent] = []

        async def keep_result(to: Address) -> bool:
            sent.append(await call(to))
            return True

        await self.deliver(address, keep_result, rank, messages)
        return sent[0]


async def _with_text(content: Content, call: Callable[..., Awaitable[Sent]]) -> Sent:
    try:
        return await call(text=content.html, parse_mode="HTML", link_preview_options=NO_PREVIEW)
    except BadRequest as error:
        if not says(error, "can't parse entities"):
            raise
    return await call(text=html.unescape(re.sub("<[^>]*>", "", content.html)), link_preview_options=NO_PREVIEW)


def _captioned(caption: Content) -> dict[str, Any]:
    return {"caption": caption.html or None, "parse_mode": "HTML", "reply_markup": caption.keyboard}
