"""Identical concurrent requests share one exchange.

The first caller does the work itself, so there is no task to outlive it. If it is cancelled or runs out
of time, the next one that waits starts again under its own deadline.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from safefetch.errors import FetchError

T = TypeVar("T")


@dataclass
class _SharedRequest:
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    result: Any = None
    failure: dict[str, Any] | None = None


class Coalescer:
    def __init__(self) -> None:
        self._running: dict[Hashable, _SharedRequest] = {}

    async def share(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        while shared := self._running.get(key):
            await shared.finished.wait()
            if shared.failure:
                raise FetchError(**shared.failure)  # a copy, since each caller adds its own details
            if shared.result is not None:
                found: T = shared.result
                return found

        shared = self._running[key] = _SharedRequest()
        try:
            shared.result = result = await work()
        except FetchError as error:
            shared.failure = error.fields()
            raise
        finally:
            del self._running[key]
            shared.finished.set()
        return result
