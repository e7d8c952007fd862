"""Telegram's rate limits."""

import math
import time
from collections import defaultdict, deque

from sandbox.telegram.refusals import Refusal


class _Bucket:
    """A steady rate that lets a burst through."""

    def __init__(self, per_second: int, burst: int) -> None:
        self._interval = 1 / per_second
        self._burst = burst
        self._full_at = 0.0

    def wait(self, now: float, speed: float) -> float:
        return self._full_at - now - (self._burst - 1) * self._interval / speed

    def spend(self, now: float, speed: float) -> None:
        self._full_at = max(self._full_at, now) + self._interval / speed


class _Window:
    """So many calls in any stretch of so many seconds."""

    def __init__(self, calls: int, seconds: int) -> None:
        self._seconds = seconds
        self._frees_at: deque[float] = deque(maxlen=calls)

    def wait(self, now: float, speed: float) -> float:
        return self._frees_at[0] - now if len(self._frees_at) == self._frees_at.maxlen else 0

    def spend(self, now: float, speed: float) -> None:
        self._frees_at.append(now + self._seconds / speed)


class FloodControl:
    def __init__(self, speed: float) -> None:
        """`speed` multiplies every rate and leaves the bursts alone. Infinity turns the limits off."""
        self.speed = speed
        self._overall = _Bucket(per_second=30, burst=40)
        self._chats: dict[int, _Bucket] = defaultdict(lambda: _Bucket(per_second=1, burst=5))
        self._groups: dict[int, _Window] = defaultdict(lambda: _Window(20, seconds=60))
        self._actions: dict[int, list[_Window]] = defaultdict(lambda: [_Window(20, seconds=5), _Window(40, seconds=30)])

    def admit_message(self, chat_id: int, count: int = 1) -> None:
        """Each item of an album counts."""
        group_limits = [self._groups[chat_id]] if chat_id < 0 else []
        self._admit(self._overall, self._chats[chat_id], *group_limits, count=count)

    def admit_action(self, chat_id: int) -> None:
        self._admit(*self._actions[chat_id])

    def _admit(self, *limits: _Bucket | _Window, count: int = 1) -> None:
        now = time.monotonic()
        seconds = math.ceil(max(limit.wait(now, self.speed) for limit in limits))
        if seconds > 0:
            raise Refusal(f"retry after {seconds}", 429, retry_after=seconds)
        for limit in limits * count:
            limit.spend(now, self.speed)
