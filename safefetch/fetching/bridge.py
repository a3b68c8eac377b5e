"""Between blocking code and event loops.

Synchronous callers share one background loop per process. It has its own thread, so they can call from
any thread and from inside another running loop.
"""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncGenerator, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

_CANCEL_SECONDS = 5.0
_lock = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def submit(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    if asyncio._get_running_loop() is _loop():
        coroutine.close()
        raise RuntimeError("A blocking safefetch call here would wait for itself. Await the async form.")
    ended = threading.Event()
    future = submit(_signalling(coroutine, ended))
    try:
        return future.result()
    finally:
        # After Ctrl-C the work must stop too, and a conversation must have set its flags before we return.
        if future.cancel():
            ended.wait(_CANCEL_SECONDS)


def run_from_anywhere(coroutine: Coroutine[Any, Any, T]) -> T:
    """`run` for work that uses nothing of the shared loop's, so code on that loop can wait for it too."""
    if asyncio._get_running_loop() is not _loop():
        return run(coroutine)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def iterate(items: AsyncGenerator[T]) -> Generator[T]:
    """The items of an asynchronous generator. Closing this one closes that one."""

    async def next_item() -> list[T]:
        async for item in items:
            return [item]
        return []

    async def close() -> None:
        await items.aclose()

    try:
        while found := run(next_item()):
            yield found.pop()
    finally:
        # The garbage collector may close a generator on the loop's own thread, or once that has stopped.
        if asyncio._get_running_loop() is _loops.get(os.getpid()):
            submit(close())
        elif not sys.is_finalizing():
            run(close())


async def _signalling(coroutine: Coroutine[Any, Any, T], ended: threading.Event) -> T:
    try:
        return await coroutine
    finally:
        ended.set()


def _loop() -> asyncio.AbstractEventLoop:
    # A fork copies the loop but not its thread. The copy is kept, never closed: it shares its selector
    # with the parent.
    with _lock:
        if (pid := os.getpid()) not in _loops:
            _loops[pid] = loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="safefetch", daemon=True).start()
        return _loops[pid]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
