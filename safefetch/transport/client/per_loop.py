"""State that belongs to one event loop, so that a fetcher works from any loop and after a fork."""

import asyncio
import weakref
from dataclasses import dataclass

from safefetch.policy.models import Policy
from safefetch.transport.client.coalescing import Coalescer
from safefetch.transport.pool import ConnectionPool


@dataclass(frozen=True)
class LoopState:
    pool: ConnectionPool
    coalescer: Coalescer


_States = dict[asyncio.AbstractEventLoop, LoopState]


class PerLoop:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._states: _States = {}
        weakref.finalize(self, _close, self._states).atexit = False

    def current(self) -> LoopState:
        loop = asyncio.get_running_loop()
        if loop not in self._states:
            for other in list(self._states):
                if other.is_closed() and (state := self._states.pop(other, None)):
                    state.pool.close()
            self._states[loop] = LoopState(ConnectionPool(self._policy), Coalescer())
        return self._states[loop]

    def close(self) -> None:
        """Close idle connections now, and busy ones when their calls end."""
        _close(self._states, asyncio.get_running_loop())


def _close(states: _States, running: asyncio.AbstractEventLoop | None = None) -> None:
    while states:
        loop, state = states.popitem()
        if loop is running or not loop.is_running():
            state.pool.close()
        else:
            loop.call_soon_threadsafe(state.pool.close)
