"""Where updates come from: polling, or a webhook. Neither ever drops what Telegram is holding."""

import asyncio
import hmac
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from telegram.error import BadRequest, Conflict, InvalidToken, RetryAfter, TelegramError

from bot.bot_api import WANTED_UPDATES, Telegram, rejection
from bot.intake import Intake, has_id
from bot.settings import Settings, SetupError
from handlers.ui.messenger import says
from handlers.ui.pacer import seconds_of
from storage.records import Json

log = logging.getLogger(__name__)

POLL_SECONDS = 10
OVERDUE_SECONDS = 12  # from here /healthz fails
DEAD_SECONDS = 20  # from here the connection is taken for dead
LONGEST_BACKOFF = 8
WEBHOOK_CHECK_SECONDS = 60


def is_overdue(since: float | None) -> bool:
    return since is not None and time.monotonic() - since > OVERDUE_SECONDS


async def until_answered(call: Callable[[], Awaitable[object]]) -> None:
    """Repeats a call through an outage. Only a rejected token or a bad request ends it."""
    backoff = 0.5
    while True:
        try:
            await call()
            return
        except InvalidToken as error:
            raise rejection(error) from None
        except BadRequest:
            raise
        except RetryAfter as refusal:
            await asyncio.sleep(seconds_of(refusal.retry_after))
        except Conflict as error:
            log.error("Something else is taking this bot's updates; is it running twice? %s", error)
        except (TelegramError, TimeoutError) as error:
            log.warning("No answer from Telegram (see TELEGRAM_API_URL and TELEGRAM_PROXY); trying again: %r", error)
        await asyncio.sleep(backoff)
        backoff = min(backoff * 2, LONGEST_BACKOFF)


class Polling:
    def __init__(self, bot: Telegram, intake: Intake) -> None:
        self.intake, self._bot = intake, bot
        self._offset: int | None = None
        self._answered_at = time.monotonic()
        self._has_webhook = True  # it may have, from an earlier run

    @property
    def is_stuck(self) -> bool:
        return is_overdue(self._answered_at)

    async def run(self) -> None:
        while True:
            try:
                await until_answered(self._poll)
            except BadRequest as error:
                log.warning("Telegram refused a poll: %s", error)
                await asyncio.sleep(1)

    async def _poll(self) -> None:
        if (updates := await self.intake.gate.unless_closed(self._fetch)) is None:
            return
        await self.intake.take(updates)
        # After a quiet week ids may start again from lower down, so an offset is used only until it has confirmed.
        self._offset = next((raw["update_id"] + 1 for raw in reversed(updates) if has_id(raw)), None)
        self._answered_at = time.monotonic()
        await self.intake.breathe()

    async def _fetch(self) -> list[Json]:
        if self._has_webhook:
            await self._bot.delete_webhook(drop_pending_updates=False)
            self._has_webhook = False
        is_late = time.monotonic() - self._answered_at > OVERDUE_SECONDS - POLL_SECONDS
        try:
            async with asyncio.timeout(DEAD_SECONDS):
                return await self._bot.raw_updates(self._offset, wait=0 if is_late else POLL_SECONDS)
        except Conflict as error:
            self._has_webhook = says(error, "webhook")
            raise


class Webhook:
    def __init__(self, bot: Telegram, intake: Intake, url: str, secret: str) -> None:
        self.intake, self._bot, self._url, self._secret = intake, bot, url, secret
        self._unset_since: float | None = None
        self._pushes_fail = False

    @property
    def is_stuck(self) -> bool:
        return self._pushes_fail or is_overdue(self._unset_since)

    async def run(self) -> None:
        """Leaves the webhook set on a stop, so that Telegram keeps trying until the next start."""
        await self._set()
        while True:
            await asyncio.sleep(WEBHOOK_CHECK_SECONDS)
            with suppress(TelegramError):
                info = await self._bot.get_webhook_info()
                failed_lately = info.last_error_date and time.time() - info.last_error_date.timestamp() < 120
                self._pushes_fail = bool(info.pending_update_count and failed_lately)
                if info.url != self._url:
                    await self._set()

    async def _set(self) -> None:
        call = partial(self._bot.set_webhook, self._url, allowed_updates=WANTED_UPDATES, secret_token=self._secret)
        self._unset_since = time.monotonic()
        try:
            await until_answered(call)
        except BadRequest as error:
            raise SetupError(f"WEBHOOK_URL: Telegram refused it: {error}") from None
        self._unset_since = None


def webhook_secret(settings: Settings) -> str:
    """A made one is the same for every process of a bot, so that deploys may overlap."""
    return settings.webhook_secret or hmac.new(settings.telegram_bot_token.encode(), b"webhook", "sha256").hexdigest()
