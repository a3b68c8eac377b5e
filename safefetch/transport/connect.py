"""Opens TCP connections, to addresses only. No name reaches this module, so none can be resolved again."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from itertools import zip_longest

from safefetch.policy.addresses import Address
from safefetch.transport.streams import TcpStream

_STAGGER_SECONDS = 0.25  # RFC 8305, 5
_MAX_ADDRESSES = 8


async def connect(address: Address, port: int) -> TcpStream:
    connection = socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    # Windows's event loop tells the family of a socket address by its number of parts.
    destination = (str(address), port) if address.version == 4 else (str(address), port, 0, 0)
    try:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(connection, destination)
    except BaseException:
        connection.close()
        raise
    return TcpStream(connection)


async def first_to_open(
    addresses: Sequence[Address], attempt: Callable[[Address], Awaitable[TcpStream]]
) -> tuple[TcpStream, Address]:
    """Return the first connection that opens, and close the others (Happy Eyeballs, RFC 8305).

    The next attempt starts when one fails or after a short delay, so a dead address costs little time.
    """
    waiting = _alternate_families(addresses)[:_MAX_ADDRESSES]
    if len(waiting) == 1:
        return await attempt(waiting[0]), waiting[0]

    running: dict[asyncio.Future[TcpStream], Address] = {}
    failure: BaseException = ConnectionError()
    try:
        while waiting or running:
            if waiting:
                address = waiting.pop(0)
                running[asyncio.ensure_future(attempt(address))] = address
            patience = _STAGGER_SECONDS if waiting else None
            done, _ = await asyncio.wait(running, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                address = running.pop(task)
                if (error := task.exception()) is None:
                    return task.result(), address
                failure = error
        raise failure
    finally:
        for task in running:
            task.cancel()
            task.add_done_callback(_close_loser)


def _close_loser(task: asyncio.Future[TcpStream]) -> None:
    if not task.cancelled() and task.exception() is None:
        task.result().close()


def _alternate_families(addresses: Sequence[Address]) -> list[Address]:
    """RFC 8305, 4: a network with broken IPv6 must reach an IPv4 address on the second try."""
    preferred = [address for address in addresses if address.version == addresses[0].version]
    others = [address for address in addresses if address.version != addresses[0].version]
    return [address for pair in zip_longest(preferred, others) for address in pair if address is not None]
