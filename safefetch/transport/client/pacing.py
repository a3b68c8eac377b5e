"""Moving-window rate limits, in this process. `redis_store` has the same rule as a script.

A caller is given the earliest moment at which the window has room, and sleeps until then. That moment
is recorded at once, so callers go in order, nobody polls, and no window holds more than its limit.
"""

import time
from collections import deque

from safefetch.transport.client.lru import LOCK, Lru

_MAX_KEYS = 10_000


class Pacer:
    def __init__(self) -> None:
        self._bookings: Lru[deque[float]] = Lru(_MAX_KEYS)

    def book(self, key: str, limit: int, seconds: float, patience: float) -> float:
        """The seconds until the window has room. The place is reserved, unless that exceeds `patience`."""
        bookings = self._bookings.get(key)
        if bookings is None:
            self._bookings.put(key, bookings := deque(), 1)
        with LOCK:
            now = time.monotonic()
            while bookings and bookings[0] + seconds <= now:
                bookings.popleft()
            wait = bookings[-limit] + seconds - now if len(bookings) >= limit else 0.0
            if wait <= patience:
                bookings.append(now + wait)
        return wait
