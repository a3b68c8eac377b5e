"""What replicas share: rate limits and the cache. No decision of the guard is kept here.

If the shared store stops answering, limits become local and the cache misses until it is back.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from safefetch.audit.events import emit
from safefetch.errors import FetchError, require
from safefetch.policy.models import Cache
from safefetch.transport.client.cache_storage import CacheStorage, DiskStorage, MemoryStorage
from safefetch.transport.client.pacing import Pacer
from safefetch.transport.threads import Threads

if TYPE_CHECKING:
    from safefetch.transport.client.redis_store import RedisStore

T = TypeVar("T")

_PATIENCE_SECONDS = 0.5
_RECHECK_SECONDS = 1.0
_threads = Threads("store", 16)


class Store:
    def __init__(self, url: str | None = None) -> None:
        """`url` names a Redis or Valkey server. Without one, everything stays in this process."""
        self._pacer = Pacer()
        self._shared: RedisStore | None = None
        self._down_until: float | None = None
        if url is not None:
            require("redis", "redis")
            from safefetch.transport.client import redis_store

            self._shared = redis_store.RedisStore(url, _PATIENCE_SECONDS)

    def check(self) -> None:
        """For start-up: raise if the shared store answers but cannot be used. It may well be down for now."""
        if self._shared is None:
            return
        try:
            self._shared.try_out()
        except Exception as error:
            if reason := self._shared.refusal(error):
                self._shared.close()
                hint = "Name a writable Redis or Valkey that runs Lua scripts, or leave the store out."
                raise FetchError("invalid_arguments", f"The store cannot be used: {reason}.", hint) from None

    async def book(self, key: str, limit: int, seconds: float, patience: float) -> float:
        """The seconds until `key` may act, at `limit` times in `seconds`. See `Pacer.book`."""
        wait = await self._ask(lambda shared: shared.book(key, limit, seconds, patience))
        return self._pacer.book(key, limit, seconds, patience) if wait is None else wait

    async def admit(self, key: str, limit: int, seconds: int) -> float:
        """0.0 if `key` may act now, which is then counted; otherwise the seconds to wait."""
        return await self.book(key, limit, seconds, patience=0.0)

    def cache_storage(self, settings: Cache) -> CacheStorage:
        if self._shared:
            return _SharedStorage(self, settings.max_bytes)
        if settings.directory:
            return DiskStorage(settings.directory, settings.max_bytes)
        return MemoryStorage(settings.max_bytes)

    async def aclose(self) -> None:
        if self._shared:
            self._shared.close()

    async def _ask(self, question: Callable[["RedisStore"], T]) -> T | None:
        if self._shared is None:
            return None
        if self._down_until is not None:
            if time.monotonic() < self._down_until:
                return None
            # This caller tests whether the store is back. The others skip it in the meantime.
            self._down_until = time.monotonic() + _RECHECK_SECONDS
        try:
            async with asyncio.timeout(2 * _PATIENCE_SECONDS):
                answer = await _threads.run(partial(question, self._shared))
        except Exception as error:  # Whatever is wrong with the store, fetching goes on.
            if self._down_until is None:
                reason = self._shared.refusal(error) or type(error).__name__
                emit("store_unavailable", level=logging.WARNING, reason=reason)
            self._down_until = time.monotonic() + _RECHECK_SECONDS
            return None
        if self._down_until is not None:
            self._down_until = None
            emit("store_recovered", level=logging.WARNING)
        return answer


class _SharedStorage:
    def __init__(self, store: Store, max_bytes: int) -> None:
        self._ask = store._ask
        self._max_bytes = max_bytes

    async def get(self, key: str) -> bytes | None:
        return await self._ask(lambda shared: shared.get(key))

    async def put(self, key: str, entry: bytes) -> None:
        await self._ask(lambda shared: shared.put(key, entry, self._max_bytes))

    async def delete(self, key: str) -> None:
        await self.put(key, b"")
