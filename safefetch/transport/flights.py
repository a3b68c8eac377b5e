"""Identical concurrent requests share one exchange.

The first caller does the work itself, so there is no task to outlive it. If it is cancelled or runs out
of time, the next in line starts again under its own deadline.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from safefetch.errors import FetchError

T = TypeVar("T")


@dataclass
class _Flight:
    landed: asyncio.Event = field(default_factory=asyncio.Event)
    result: Any = None
    failure: dict[str, Any] | None = None


class Flights:
    def __init__(self) -> None:
        self._flights: dict[Hashable, _Flight] = {}

    async def share(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        while flight := self._flights.get(key):
            await flight.landed.wait()
            if flight.failure:
                raise FetchError(**flight.failure)  # a copy, since each caller adds its own details
            if flight.result is not None:
                shared: T = flight.result
                return shared

        flight = self._flights[key] = _Flight()
        try:
            flight.result = result = await work()
        except FetchError as error:
            flight.failure = error.fields()
            raise
        finally:
            del self._flights[key]
            flight.landed.set()
        return result
