"""The program that a worker process runs: confine itself, load the parsers, answer until the pipe closes."""

import gc
import os
import sys
import threading
from contextlib import suppress
from io import RawIOBase
from queue import SimpleQueue

from safefetch.errors import FetchError
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.workers import wire
from safefetch.workers.jobs import ANSWERS
from safefetch.workers.packing import as_json

_PR_SET_PDEATHSIG = 1
_WARM_UP_PAGE = b"<title>a</title><style>b{color:red}</style><h1>a</h1><p>a <a href=https://a.test>a</a>"


def main(memory_bytes: int) -> None:
    requests, replies = _take_pipes()
    _confine(memory_bytes)
    jobs: SimpleQueue[list[memoryview]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()

    gc.disable()  # Imports create little garbage, so collecting during them only wastes time.
    with suppress(FetchError):
        extract(_WARM_UP_PAGE, Options())
    gc.freeze()
    gc.set_threshold(100_000)  # A page makes many objects and hardly any cycles.
    gc.enable()

    wire.send(replies, wire.encode([]))
    while True:
        job = jobs.get()
        wire.send(replies, wire.encode([]))
        wire.send(replies, _answer(job))
        del job


def _take_pipes() -> tuple[RawIOBase, RawIOBase]:
    """Move the pipes off stdin and stdout, where a library's stray print would corrupt a frame."""
    pipes = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb", buffering=0)
    with open(os.devnull, "r+b") as nowhere:
        os.dup2(nowhere.fileno(), 0)
        os.dup2(nowhere.fileno(), 1)
    return pipes


def _confine(memory_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold other callers' pages
        with suppress(ValueError):  # a lower limit is in force already, or this is macOS
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    if sys.platform == "linux":
        import ctypes
        import signal

        # Have the kernel kill this worker when its parent dies. `_listen` exits then too, but it cannot run
        # while a parser is stuck in C code that holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def _listen(requests: RawIOBase, jobs: SimpleQueue[list[memoryview]]) -> None:
    """Keep reading while a page is parsed: a closed pipe means that the parent is gone."""
    try:
        while True:
            jobs.put(wire.receive(requests, None))
    finally:
        os._exit(0)


def _answer(job: list[memoryview]) -> list[bytes]:
    try:
        reply = wire.encode(ANSWERS[wire.text_of(job[0])](job[1:]))
        if sum(map(len, reply)) > wire.MAX_REPLY_BYTES:
            raise FetchError("too_large", f"The extracted content is over {wire.MAX_REPLY_BYTES >> 20} MiB.")
    except FetchError as error:
        return wire.encode([as_json({"error": [error.code, error.message, error.hint]})])
    return reply
