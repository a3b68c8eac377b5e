"""The service's log on stderr. No caller can make it grow without bound, and it never blocks the loop."""

import logging
import os
import queue
import threading
import time
from collections import Counter
from contextlib import suppress

RECORDS_A_MINUTE = 20
_MAX_RECORD_BYTES = 8192
_MAX_WAITING = 256
_FLUSH_SECONDS = 1.0


class BoundedHandler(logging.Handler):
    """Each logger has a quota of its own, so that a flood from one cannot hide another's warning."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._waiting: queue.Queue[bytes | threading.Event] = queue.Queue(_MAX_WAITING)
        self._minute_began = time.monotonic()
        self._counts: Counter[str] = Counter()
        threading.Thread(target=self._write, name="safefetch-log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if time.monotonic() - self._minute_began >= 60:
            self._minute_began, self._counts = time.monotonic(), Counter()
        self._counts[record.name] += 1
        if self._counts[record.name] > RECORDS_A_MINUTE:
            return
        try:
            text = self.format(record).encode(errors="backslashreplace")
        except Exception:  # A malformed record must not fail the code that logged it.
            text = f"{record.name}: a record could not be formatted".encode()
        if len(text) > _MAX_RECORD_BYTES:  # A traceback's cause is at its end.
            text = text[: _MAX_RECORD_BYTES // 2] + b"\n[...]\n" + text[-_MAX_RECORD_BYTES // 2 :]
        if self._counts[record.name] == RECORDS_A_MINUTE:
            text += f"\n{record.name}: further records are left out for up to a minute".encode()
        with suppress(queue.Full):
            self._waiting.put_nowait(text + b"\n")

    def flush(self) -> None:
        """`logging` calls this at exit. The wait is short, since nobody may be reading."""
        with suppress(queue.Full):
            self._waiting.put_nowait(reached := threading.Event())
            reached.wait(_FLUSH_SECONDS)

    def _write(self) -> None:
        while True:
            item = self._waiting.get()
            if isinstance(item, threading.Event):
                item.set()
                continue
            # A thread that was blocked in `sys.stderr` would hold its lock, and crash the exit.
            with suppress(OSError):
                while item:
                    item = item[os.write(self._descriptor, item) :]


def log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s %(message)s", handlers=[BoundedHandler(2)])
    logging.captureWarnings(True)
