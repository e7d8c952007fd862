"""A message that is drawn many times. Each drawing is built at the moment it is sent, so none is ever stale."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from weakref import WeakValueDictionary

from telegram.error import BadRequest, TelegramError

from handlers.ui.messenger import Address, Content, Messenger, Undeliverable, says
from handlers.ui.pacer import Rank
from studio.concurrency import Tasks

log = logging.getLogger(__name__)
Drawing = Content | Callable[[], Awaitable[Content | None]]  # None leaves the message as it is


class Screen:
    """Hands out one LiveMessage for each message in use, so that all who draw on it share one preview slot."""

    def __init__(self, messenger: Messenger, tasks: Tasks) -> None:
        self.messenger, self.tasks = messenger, tasks
        self.in_use: WeakValueDictionary[tuple[int, int], LiveMessage] = WeakValueDictionary()

    def message(self, address: Address, message_id: int | None) -> "LiveMessage":
        """With no id, the first drawing sends a new message to the address."""
        if message_id is None:
            return LiveMessage(self, address, None)
        return self.in_use.setdefault((address.chat_id, message_id), LiveMessage(self, address, message_id))


class LiveMessage:
    def __init__(self, screen: Screen, address: Address, message_id: int | None) -> None:
        self.address, self.message_id = address, message_id
        self.on_first_preview: Callable[[int], Awaitable[None]] | None = None
        self._screen, self._messenger = screen, screen.messenger
        self._shown: Content | None = None
        self._wanted: Drawing | None = None
        self._previewing: asyncio.Task[None] | None = None
        self._finals_asked = self._newest_final = 0

    def preview(self, drawing: Drawing) -> None:
        """Draws this when there is room, unless something newer comes first. Never waits."""
        self._wanted = drawing
        if self._previewing is None:
            self._previewing = self._screen.tasks.spawn(self._send_previews())

    async def show(self, drawing: Drawing, *, even_if_deleted: bool = True, rank: Rank = Rank.ANSWER) -> None:
        """Draws this for certain, or raises Undeliverable."""
        self._wanted = None
        self._finals_asked += 1
        draw = partial(self._draw_final, self._finals_asked, drawing, resend=even_if_deleted)
        final = self._messenger.deliver(self.address, draw, rank)
        await asyncio.shield(final)  # a send that was cut short would lose the message's id

    async def remove(self) -> None:
        async def delete(to: Address) -> bool:
            return bool(self.message_id and await self._messenger.bot.delete_message(to.chat_id, self.message_id))

        self._wanted = None
        if self.message_id or self._previewing:
            with suppress(Undeliverable):
                await self._messenger.deliver(self.address, delete)

    async def _send_previews(self) -> None:
        pacer = self._messenger.pacer
        try:
            while drawing := self._wanted:
                is_first = self.message_id is None
                if not await pacer.offer(
                    self.address.chat_id, partial(self._draw, drawing, self.address, resend=False)
                ):
                    await asyncio.sleep(pacer.rates.chat_gap / 8)
                    continue
                if self._wanted is drawing:
                    self._wanted = None
                if is_first and self.message_id and self.on_first_preview:
                    await self.on_first_preview(self.message_id)
        except TelegramError as error:
            log.debug("A preview was refused: %s", error)
            return  # `_previewing` stays set, so no more are tried; a final will find its own way
        self._previewing = None

    async def _draw_final(self, number: int, drawing: Drawing, to: Address, *, resend: bool) -> bool:
        """A final that Telegram did not take at first may have been overtaken, and must not undo the newer one."""
        if number < self._newest_final or not await self._draw(drawing, to, resend=resend):
            return False
        self._newest_final = number
        return True

    async def _draw(self, drawing: Drawing, to: Address, *, resend: bool) -> bool:
        content = drawing if isinstance(drawing, Content) else await drawing()
        if content is None or content == self._shown:
            return False
        if self.message_id is None or (not await self._edit(self.message_id, to, content) and resend):
            self.message_id = (await self._messenger.send_now(to, content)).message_id
            self.address = to
            self._screen.in_use[to.chat_id, self.message_id] = self
            self._shown = content
        return True

    async def _edit(self, message_id: int, to: Address, content: Content) -> bool:
        """False if the message is gone."""
        if to.chat_id != self.address.chat_id:
            return False
        self._shown = None  # if the call times out, nobody knows what is shown
        try:
            await self._messenger.edit_now(to.chat_id, message_id, content)
        except BadRequest as error:
            if says(error, "to edit not found", "can't be edited", "message_id_invalid"):
                return False
            if not says(error, "not modified"):
                raise
        self._shown = content
        return True
