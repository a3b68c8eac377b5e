"""A mapping bounded by the size of its values, which forgets the least recently used."""

import os
import threading
from collections import OrderedDict
from typing import Generic, TypeVar

T = TypeVar("T")

# Every instance shares this lock. It is taken before a fork and released after it, so that a child never
# inherits it locked by a thread that the child does not have.
LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


class Lru(Generic[T]):
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._used = 0
        self._entries: OrderedDict[str, tuple[T, int]] = OrderedDict()

    def get(self, key: str) -> T | None:
        with LOCK:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, value: T, size: int) -> None:
        with LOCK:
            self._used += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, size
            while self._used > self._capacity:
                self._used -= self._entries.popitem(last=False)[1][1]

    def delete(self, key: str) -> None:
        with LOCK:
            self._used -= self._entries.pop(key, (None, 0))[1]
