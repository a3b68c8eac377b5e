"""Sharing an event loop between work on long texts and everything else.

An event loop runs every task that is ready before it looks at its sockets and timers again. If fifty
tasks each took a short turn, that would still be a long wait. So they queue, and one gets a turn in
each round of the loop.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterable
from time import monotonic
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_TURN_SECONDS = 0.002
_HASHED_AT_ONCE = 2**18
_queues: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


async def wait_for_turn() -> None:
    async with _queues.setdefault(id(asyncio.get_running_loop()), asyncio.Lock()):
        await asyncio.sleep(0)


class Turn:
    """The time that a task has had the loop for."""

    def __init__(self) -> None:
        self._began = monotonic()

    async def pass_if_over(self) -> None:
        if monotonic() - self._began >= _TURN_SECONDS:
            await wait_for_turn()
            self._began = monotonic()


async def in_turns(steps: Iterable[T]) -> AsyncIterator[T]:
    """Each of `steps`, with a pause whenever making and using them has taken a turn's time."""
    turn = Turn()
    for step in steps:
        yield step
        await turn.pass_if_over()


async def sha256_in_turns(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    views = (memoryview(chunk) for chunk in chunks)
    pieces = (
        view[at : at + _HASHED_AT_ONCE] for view in views for at in range(0, len(view), _HASHED_AT_ONCE)
    )
    async for piece in in_turns(pieces):
        digest.update(piece)
    return digest.hexdigest()
