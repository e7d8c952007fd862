"""The queue of updates, and its two ways out: long polling and a webhook."""

import asyncio
import re
import time
from collections import deque
from contextlib import suppress
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

from sandbox.loopback import HOST, Json
from sandbox.telegram.refusals import Refusal
from sandbox.waiting import Signal

_PRESS_LIFETIME = 150
_MESSAGE_LIFETIME = 24 * 60 * 60
_WEBHOOK_RETRY_SECONDS = 0.2


class _Pending(NamedTuple):
    update: Json
    expires_at: float


class Updates:
    def __init__(self) -> None:
        self.next_id = 700_001  # set it lower to restart the ids, as after a quiet week
        self.allowed_kinds: list[str] = []  # none named means all
        self.listened_at = 0.0
        self.webhook_url = ""
        self.webhook_answers: list[int | None] = []  # the status of each push; None when there was no answer
        self._pending: deque[_Pending] = deque()
        self._changed = Signal()
        self._newest_poll = 0
        self._pusher: asyncio.Task[None] | None = None

    @property
    def unconfirmed(self) -> int:
        return len(self._pending)

    def announce(self, kind: str, payload: Json) -> Json | None:
        return self.push({kind: payload}) if kind in self.allowed_kinds or not self.allowed_kinds else None

    def push(self, update: Json) -> Json:
        """Queues an update of any shape. One that has its id already is delivered again under that id."""
        if "update_id" not in update:
            update = {"update_id": self.next_id} | update
            self.next_id += 1
        lifetime = _PRESS_LIFETIME if "callback_query" in update else _MESSAGE_LIFETIME
        self._pending.append(_Pending(update, time.monotonic() + lifetime))
        self._changed.notify()
        return update

    def drop_pending(self) -> None:
        self._pending.clear()

    async def poll(self, offset: int, limit: int, timeout: float) -> list[Json]:
        if self.webhook_url:
            raise Refusal("can't use getUpdates method while webhook is active; use deleteWebhook first", 409)
        self.listened_at = time.monotonic()
        this_poll = self._end_open_poll()
        self._confirm(offset)
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not self._pending and self._newest_poll == this_poll:
                    await self._changed.wait()
        if self._newest_poll != this_poll:
            rival = "setWebhook request" if self.webhook_url else "other getUpdates request"
            raise Refusal(f"terminated by {rival}; make sure that only one bot instance is running", 409)
        return [pending.update for pending in islice(self._pending, limit)]

    async def set_webhook(self, url: str, secret: str = "") -> None:
        """An empty URL takes the webhook away."""
        if url and urlsplit(url).hostname not in (HOST, "localhost"):
            raise Refusal("bad webhook: the sandbox pushes only to this machine")
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", secret):
            raise Refusal("secret token contains unallowed characters")
        previous, self._pusher = self._pusher, None
        self.webhook_url = url
        if url:
            self.listened_at = time.monotonic()
            self._end_open_poll()
            self._pusher = asyncio.create_task(self._push_to(url, secret))
        if previous:
            previous.cancel()
            await asyncio.wait([previous])

    def _end_open_poll(self) -> int:
        self._newest_poll += 1
        self._changed.notify()
        return self._newest_poll

    def _confirm(self, offset: int) -> None:
        if offset > self.next_id:  # from before the ids restarted, so it confirms nothing
            offset = 0
        now = time.monotonic()
        self._pending = deque(
            pending for pending in self._pending if pending.update["update_id"] >= offset and pending.expires_at > now
        )

    async def _push_to(self, url: str, secret: str) -> None:
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
        async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(total=10)) as session:
            while True:
                while not self._pending:
                    await self._changed.wait()
                oldest, status = self._pending[0], None
                with suppress(aiohttp.ClientError, TimeoutError):
                    async with session.post(url, json=oldest.update, allow_redirects=False) as response:
                        status = response.status
                self.webhook_answers.append(status)
                if status is None or status // 100 != 2:
                    await asyncio.sleep(_WEBHOOK_RETRY_SECONDS)
                elif oldest in self._pending:  # it may have been dropped meanwhile
                    self._pending.remove(oldest)
