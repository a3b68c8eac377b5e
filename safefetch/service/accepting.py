"""Accepting connections, up to a cap.

asyncio's own server accepts until the process has no descriptors left. uvicorn's `limit_concurrency` does
not stop it: that only answers 503, and only to a caller that has sent a request.
"""

import asyncio
import heapq
import logging
import socket
import sys
from collections.abc import Callable, Collection
from typing import NoReturn

from safefetch.service.connection import Connection

_RESERVED_DESCRIPTORS = 64
_FEWEST_CONNECTIONS = 8
_GRACE_SECONDS = 0.25
_POLL_SECONDS = 0.01
_RETRY_SECONDS = 0.1
_logger = logging.getLogger(__name__)


def affordable_connections(wanted: int) -> int:
    """`wanted`, or fewer, so that descriptors are left for the workers and for each connection's fetch."""
    if sys.platform != "win32":
        import resource

        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        if descriptors != resource.RLIM_INFINITY:
            wanted = min(wanted, max(_FEWEST_CONNECTIONS, (descriptors - _RESERVED_DESCRIPTORS) // 2))
    return wanted


async def accept(
    listener: socket.socket, connect: Callable[[], Connection], opened: Collection[Connection], cap: int
) -> NoReturn:
    """Accept until cancelled. `opened` is uvicorn's live set of the connections that `connect` has made."""
    loop = asyncio.get_running_loop()
    opening: set[asyncio.Task[None]] = set()
    listener.setblocking(False)
    while True:
        try:
            accepted, _ = await loop.sock_accept(listener)
        except ConnectionError:  # That caller has already left.
            continue
        except OSError as error:
            _logger.warning("Cannot accept a connection: %s", error.strerror)
            await asyncio.sleep(_RETRY_SECONDS)
            continue
        try:
            # Later callers wait in the kernel's backlog meanwhile, where they cost no descriptor.
            while len(opened) + len(opening) >= cap:
                _drop_unused(opened, count=1 + cap // 16)
                await asyncio.sleep(_POLL_SECONDS)
        except asyncio.CancelledError:
            accepted.close()
            raise
        opening.add(task := loop.create_task(_open(accepted, connect)))
        task.add_done_callback(opening.discard)


async def _open(accepted: socket.socket, connect: Callable[[], Connection]) -> None:
    try:
        await asyncio.get_running_loop().connect_accepted_socket(connect, accepted)
    except OSError:  # The caller has already left.
        accepted.close()


def _drop_unused(connections: Collection[Connection], count: int) -> None:
    """Make room, or callers with no token could keep everyone else out by holding every place."""
    for connection in heapq.nlargest(count, connections, key=lambda each: each.unused_seconds):
        # A new connection's request may still be on its way.
        if connection.unused_seconds > _GRACE_SECONDS:
            connection.drop()
