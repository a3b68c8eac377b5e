"""Threads for one kind of blocking work.

Each kind has its own. In the event loop's shared threads, a question to Redis could wait behind a
host's slow tools or a long text, time out, and be taken for an outage.
"""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class Threads:
    def __init__(self, name: str, count: int) -> None:
        self._name, self._count = name, count
        self._executors: dict[int, ThreadPoolExecutor] = {}

    async def run(self, work: Callable[[], T]) -> T:
        process = os.getpid()  # A fork copies an executor but not its threads.
        executor = self._executors.get(process) or self._executors.setdefault(
            process, ThreadPoolExecutor(self._count, f"safefetch-{self._name}")
        )
        return await asyncio.wrap_future(executor.submit(work))
