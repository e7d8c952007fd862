"""Keeps every send and edit inside Telegram's rate limits.

A final (a card, a picture, an answer) waits for room, by its rank, and is repeated until Telegram takes or refuses it.
A preview goes only into room that no final needs.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, auto

from telegram.error import BadRequest, InvalidToken, NetworkError, RetryAfter

log = logging.getLogger(__name__)
Call = Callable[[], Awaitable[bool]]  # returns whether it called Telegram at all

CHAT_BURST, OVERALL_BURST = 4, 30
GROUP_MESSAGES = 20
GROUP_RESERVE = 8  # of each minute's messages, kept for the cards and pictures of requests not yet made
LONGEST_BACKOFF = 10.0


class Rank(Enum):
    CARD = auto()  # or a picture, or the reason that there is none
    ANSWER = auto()  # anything else; in a group it uses only room that no card needs
    SPARE = auto()  # about strangers, or the check's finding; it uses only room that nobody else needs


def seconds_of(period: int | timedelta) -> float:
    return period.total_seconds() if isinstance(period, timedelta) else period


@dataclass(frozen=True)
class Rates:
    chat_gap: float = 1.0
    overall_gap: float = 1 / 30
    group_window: float = 60.5


class _Bucket:
    """A token is spent when its call returns. So a slow request cannot look, to Telegram, like an early one."""

    __slots__ = ("_burst", "_full_at", "_gap")

    def __init__(self, gap: float, burst: int) -> None:
        self._gap, self._burst, self._full_at = gap, burst, 0.0

    def wait_for(self, tokens: int, now: float) -> float:
        return max(0, self._full_at - now) - (self._burst - tokens) * self._gap

    def spend(self, now: float) -> None:
        self._full_at = max(self._full_at, now) + self._gap


@dataclass(slots=True)
class _Chat:
    bucket: _Bucket
    line: asyncio.Lock = field(default_factory=asyncio.Lock)  # one call at a time, in order
    yielding: asyncio.Lock = field(default_factory=asyncio.Lock)  # those that wait for spare room, in order
    recent: list[float] = field(default_factory=list)  # a group's latest calls
    answers: list[float] = field(default_factory=list)  # and those of them that were no cards
    yielders: int = 0
    owed: int = 0
    paused_until: float = 0
    still_until: float = 0
    previews_from: float = 0
    signals_from: float = 0


class Pacer:
    def __init__(self, rates: Rates) -> None:
        self.rates = rates
        self.outcomes: Counter[str] = Counter()
        self._chats: dict[int, _Chat] = {}
        self._overall = _Bucket(rates.overall_gap, OVERALL_BURST)
        self._overall_line = asyncio.Lock()
        self._spare_line = asyncio.Lock()
        self._in_flight = 0
        self._owed = 0
        self._now = asyncio.get_running_loop().time

    @contextmanager
    def owing(self, chat_id: int) -> Iterator[None]:
        """Says that a final is coming, so that previews leave room for it."""
        chat = self._chat(chat_id)
        self._owed += chat.owed < CHAT_BURST  # a chat can use no more just now, however much it is owed
        chat.owed += 1
        try:
            yield
        finally:
            chat.owed -= 1
            self._owed -= chat.owed < CHAT_BURST

    async def send(self, chat_id: int, call: Call, rank: Rank = Rank.CARD, messages: int = 1) -> None:
        """Makes a final call; an album's counts as several. Raises only what Telegram would say again."""
        backoff = self.rates.chat_gap / 2
        while not await self._try_once(chat_id, call, rank, messages):
            with self.owing(chat_id) if self._goes_first(chat_id, rank) else nullcontext():
                await asyncio.sleep(backoff)  # out of the line, so that the chat's other messages can pass
            backoff = min(backoff * 2, LONGEST_BACKOFF)

    def would_wait(self, chat_id: int) -> bool:
        """Whether the chat has no room for an answer just now."""
        chat = self._chat(chat_id)
        if self._goes_first(chat_id, Rank.ANSWER):
            return self._chat_wait(chat, messages=1) > 0
        return self._wait_behind_cards(chat) > 0

    async def offer(self, chat_id: int, call: Call) -> bool:
        """Makes a preview call if there is room right now. True if it went through."""
        chat = self._chat(chat_id)
        is_early = self._now() < max(chat.previews_from, chat.still_until)
        if chat.line.locked() or is_early or self._overall_wait(1 + self._owed) > 0:
            return False
        if self._chat_wait(chat, messages=1 + max(1, chat.owed), reserve=GROUP_RESERVE) > 0:
            return False
        async with chat.line:
            chat.previews_from = self._now() + self.rates.chat_gap * 0.8
            return await self._attempt(chat_id, chat, call)

    @property
    def is_crowded(self) -> bool:
        return self._owed > OVERALL_BURST

    def is_busy(self, chat_id: int) -> bool:
        """Whether a message and then an edit of it would have to wait, or use up a group's reserve."""
        return self._chat_wait(self._chat(chat_id), messages=2, reserve=GROUP_RESERVE) > 0

    def may_signal(self, chat_id: int) -> bool:
        """Whether "typing" may be sent now. It is no message, but has a limit of its own and costs a request."""
        chat = self._chat(chat_id)
        if self._now() < max(chat.signals_from, chat.paused_until) or self.is_crowded:
            return False
        chat.signals_from = self._now() + self.rates.chat_gap
        return True

    def pause(self, chat_id: int, refusal: RetryAfter) -> None:
        chat = self._chat(chat_id)
        chat.paused_until = max(chat.paused_until, self._now() + seconds_of(refusal.retry_after))
        self.outcomes["flooded"] += 1

    def keep_still(self, chat_id: int, seconds: float) -> None:
        """Delays the chat's next sends and edits, except one that is already waiting out an earlier delay."""
        self._chat(chat_id).still_until = self._now() + seconds

    def forget_idle_chats(self) -> None:
        long_ago = self._now() - self.rates.group_window
        for chat_id, chat in list(self._chats.items()):
            latest = max(chat.paused_until, chat.still_until, chat.previews_from, *chat.recent)
            if (
                not chat.owed
                and not chat.yielders
                and not chat.line.locked()
                and latest < long_ago
                and self._chat_wait(chat, CHAT_BURST) <= 0
            ):
                del self._chats[chat_id]

    def _goes_first(self, chat_id: int, rank: Rank) -> bool:
        return rank is Rank.CARD or (rank is Rank.ANSWER and chat_id > 0)

    async def _try_once(self, chat_id: int, call: Call, rank: Rank, messages: int) -> bool:
        if self._goes_first(chat_id, rank):
            return await self._send_once(chat_id, call, messages)
        return await self._yield(chat_id, call, rank)

    async def _send_once(self, chat_id: int, call: Call, messages: int = 1) -> bool:
        chat = self._chat(chat_id)
        with self.owing(chat_id):
            async with chat.line:
                await _until_none(lambda: self._chat_wait(chat, messages))
                if (still := chat.still_until - self._now()) > 0:
                    await asyncio.sleep(still)  # only once, or people who keep pressing could silence a group
                async with self._overall_line:
                    await _until_none(lambda: self._overall_wait(messages))
                is_paused = self._now() < chat.paused_until  # "typing" met a 429 meanwhile
                return not is_paused and await self._attempt(chat_id, chat, call, messages)

    async def _yield(self, chat_id: int, call: Call, rank: Rank) -> bool:
        """Waits outside the lines until there is room to spare, and only then joins them."""
        chat, gap = self._chat(chat_id), self.rates.chat_gap
        chat.yielders += 1
        try:
            async with chat.yielding:
                await _until_none(lambda: min(self._wait_behind_cards(chat), gap))
                if rank is Rank.SPARE:
                    await _until_none(lambda: min(self._chat_wait(chat, messages=2, reserve=GROUP_RESERVE), gap))
                    async with self._spare_line:
                        await _until_none(lambda: min(self._overall_wait(OVERALL_BURST // 2 + self._owed), gap))
                        await asyncio.sleep(self.rates.overall_gap)  # for the one before to be counted
                is_sent = await self._send_once(chat_id, call)
                chat.answers = [*chat.answers, self._now()][-GROUP_RESERVE:]
                return is_sent
        finally:
            chat.yielders -= 1

    def _wait_behind_cards(self, chat: _Chat) -> float:
        """The more answers a group has had this minute, the more room they leave. So a busy one still gets a few."""
        answers = sum(at > self._now() - self.rates.group_window for at in chat.answers)
        reserve = chat.owed + min(2 * answers, GROUP_RESERVE)
        return self._chat_wait(chat, messages=1 + bool(answers), reserve=max(0, reserve - bool(answers)))

    async def _attempt(self, chat_id: int, chat: _Chat, call: Call, messages: int = 1) -> bool:
        self._in_flight += 1
        called = True
        try:
            called = await call()
        except RetryAfter as refusal:
            self.pause(chat_id, refusal)
            called = False  # what Telegram refuses takes none of its room
            return False
        except (NetworkError, InvalidToken) as error:
            if isinstance(error, BadRequest) or "Entity Too Large" in error.message:  # a 400 or 413 will not pass
                raise
            log.warning("Telegram did not take a message: %s", error)
            self.outcomes["failed"] += 1
            return False
        finally:
            self._in_flight -= 1
            for _message in range(messages if called else 0):
                self._spend(chat_id, chat)
        self.outcomes["sent"] += called
        return True

    def _spend(self, chat_id: int, chat: _Chat) -> None:
        now = self._now()
        self._overall.spend(now)
        chat.bucket.spend(now)
        if chat_id < 0:
            chat.recent = [*chat.recent, now][-GROUP_MESSAGES:]

    def _chat_wait(self, chat: _Chat, messages: int, reserve: int = 0) -> float:
        """Seconds until the chat has room for that many messages, and a group for `reserve` more in its minute."""
        now, may_be_recent = self._now(), max(0, GROUP_MESSAGES - messages - reserve)
        must_expire = chat.recent[: max(0, len(chat.recent) - may_be_recent)]
        window_wait = must_expire[-1] + self.rates.group_window - now if must_expire else 0
        return max(chat.paused_until - now, chat.bucket.wait_for(min(messages, CHAT_BURST), now), window_wait)

    def _overall_wait(self, messages: int) -> float:
        return self._overall.wait_for(messages + self._in_flight, self._now())

    def _chat(self, chat_id: int) -> _Chat:
        if chat_id not in self._chats:
            self._chats[chat_id] = _Chat(_Bucket(self.rates.chat_gap, CHAT_BURST))
        return self._chats[chat_id]


async def _until_none(wait: Callable[[], float]) -> None:
    while (seconds := wait()) > 0:
        await asyncio.sleep(seconds)
