"""Calling the host's functions, sync or async, from either `call` or `acall`.

A call's steps are written once, as a coroutine. Whatever may block is passed to a `Run`, which is
`run_async` under `acall` and `run_blocking` under `call`. The second never suspends, so `finish` can
complete the coroutine with no event loop. A sync tool or approver therefore stays on the caller's
thread, where its database connections work and Ctrl-C can interrupt it.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from safefetch.audit.backlog import Receipt
from safefetch.fetching.bridge import run as run_on_bridge

Result = TypeVar("Result")
Run = Callable[[Callable[[], Any]], Awaitable[Any]]


async def run_async(function: Callable[[], Any]) -> Any:
    result = function() if inspect.iscoroutinefunction(function) else await _in_thread(function)
    return await result if inspect.isawaitable(result) else result


async def _in_thread(function: Callable[[], Any]) -> Any:
    def call() -> Any:
        try:
            return function()
        except StopIteration as error:  # Python 3.11 cannot put it in a future, which then never ends
            raise RuntimeError("the function raised StopIteration") from error

    return await asyncio.to_thread(call)


async def run_blocking(function: Callable[[], Any]) -> Any:
    result = function()
    return run_on_bridge(_awaited(result)) if inspect.isawaitable(result) else result


async def _awaited(result: Awaitable[Result]) -> Result:
    return await result


async def recorded(receipt: Receipt | None, run: Run) -> None:
    """Wait until an audit record is in the file, or raise `audit_failed`. Only `call` blocks its thread."""
    if receipt:
        await run(receipt.wait if run is run_blocking else receipt.written)


def finish(steps: Coroutine[Any, Any, Result]) -> Result:
    try:
        steps.send(None)
    except StopIteration as done:
        result: Result = done.value
        return result
    raise AssertionError("a blocking call awaited something other than its Run")
