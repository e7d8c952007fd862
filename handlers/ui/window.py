"""A limit on how often something may happen."""

import time
from collections import OrderedDict
from collections.abc import Hashable


class Window:
    def __init__(self, limit: int, seconds: float) -> None:
        self.limit, self._seconds = limit, seconds
        self._times: OrderedDict[Hashable, list[float]] = OrderedDict()  # the longest idle key first

    def __contains__(self, key: Hashable) -> bool:
        return bool(self._recent(key))

    def admits(self, key: Hashable) -> bool:
        """Counts one more for this key, unless it has had its share of the last `seconds`."""
        while self._times and not self._recent(next(iter(self._times))):
            self._times.popitem(last=False)
        if len(recent := self._recent(key)) >= self.limit:
            return False
        self._times[key] = [*recent, time.monotonic()]
        self._times.move_to_end(key)
        return True

    def _recent(self, key: Hashable) -> list[float]:
        start = time.monotonic() - self._seconds
        return [at for at in self._times.get(key, ()) if at > start]
