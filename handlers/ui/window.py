"""A limit on how often something may happen."""

import time
from collections import OrderedDict
from collections.abc import Hashable


class Window:
    def __init__(self, limit: int, seconds: float) -> None:
        self.limit, self._seconds = limit, seconds
        # When each key was last counted, the longest idle first, and when its events happened.
        self._keys: OrderedDict[Hashable, tuple[float, list[float]]] = OrderedDict()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._keys and self._keys[key][0] > time.monotonic() - self._seconds

    def admits(self, key: Hashable, age: float = 0) -> bool:
        """Counts one more for this key, unless it had had its share of the `seconds` before this one happened."""
        while self._keys and next(iter(self._keys)) not in self:
            self._keys.popitem(last=False)
        now, (_counted_at, times) = time.monotonic(), self._keys.get(key, (0, []))
        happened = now - age
        if sum(abs(happened - at) < self._seconds for at in times) >= self.limit:
            return False
        self._keys[key] = now, [*times, happened][-2 * self.limit :]
        self._keys.move_to_end(key)
        return True
