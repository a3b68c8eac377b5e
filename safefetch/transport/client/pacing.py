"""Moving-window rate limits within this process. `redis_store.py` has the same rule as a Lua script.

A caller is told the earliest time at which the window has room, and sleeps until then. That time is reserved
("booked") at once, so callers go in order, nobody polls, and no window holds more than its limit.
"""

import time
from collections import deque

from safefetch.transport.client.lru import LOCK, Lru

_MAX_KEYS = 10_000


class Pacer:
    def __init__(self) -> None:
        self._bookings: Lru[deque[float]] = Lru(_MAX_KEYS)

    def book(self, key: str, limit: int, seconds: float, patience: float) -> float:
        """Reserve the next free time for `key`, at `limit` requests in `seconds`, and return the wait.

        If the wait is longer than `patience` seconds, it is still returned but nothing is reserved.
        """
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
