"""The gateway's own process: it is never its own child, and its children end with it."""

import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from anyio.abc import TaskStatus
from mcp.client import stdio

from safefetch.errors import FetchError
from safefetch.integrations.mcp.gateway.catalogue import Catalogue
from safefetch.integrations.mcp.gateway.log import relay_sdk_records
from safefetch.integrations.mcp.gateway.transports import CHILD_MARKER

_GRACE_SECONDS = 1.0


def refuse_nesting() -> None:
    if CHILD_MARKER in os.environ:
        raise FetchError(
            "invalid_arguments",
            "This gateway was started by another, and could go on starting gateways without end.",
            "Remove its entry from the file of servers.",
        )


@asynccontextmanager
async def running(catalogue: Catalogue) -> AsyncIterator[None]:
    """Start the servers, and end them when the block ends or a signal stops the process."""
    relay_sdk_records()
    # A host waits as long for us as the SDK would for our children, and then kills us. They must go first.
    stdio.PROCESS_TERMINATION_TIMEOUT = stdio.FORCE_KILL_TIMEOUT = _GRACE_SECONDS
    async with anyio.create_task_group() as tasks:
        if sys.platform != "win32":  # There the SDK puts each child in a job that ends with this process.
            await tasks.start(_stop_at_a_signal, catalogue)
        catalogue.start()
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                await catalogue.aclose()
            tasks.cancel_scope.cancel()


async def _stop_at_a_signal(catalogue: Catalogue, *, task_status: TaskStatus[None]) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        task_status.started()
        number = await anext(signals)
        with anyio.CancelScope(shield=True):
            await catalogue.aclose()
    # A thread is blocked in reading stdin and cannot be cancelled, so the signal itself ends the process.
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
