"""The gateway's lines on stderr. Servers write part of them, so each is made one line of plain text."""

import logging
import os
import re
import threading
from contextlib import suppress
from typing import TextIO

from safefetch.text.neutralise import one_line

_MAX_LINE = 2000
_URL_WITH_PATH = re.compile(r"(https?://[^\s/?]+)[/?]\S+")


def warn(message: str) -> None:
    _write(f"safefetch: {message}")


def without_paths(message: str) -> str:
    """The SDK quotes URLs, and some servers take their key as a part of the path."""
    return _URL_WITH_PATH.sub(r"\1/...", message)


def _write(line: str) -> None:
    # This avoids `sys.stderr`, because Python aborts at exit if a daemon thread holds that object's lock.
    with suppress(OSError):
        os.write(2, f"{one_line(line, _MAX_LINE)}\n".encode())


def relay_stderr(server: str) -> tuple[TextIO, threading.Thread]:
    """A file to be a server's stderr, and the thread that copies its lines to ours until it is closed."""
    read_end, write_end = os.pipe()

    def relay() -> None:
        with open(read_end, encoding="utf-8", errors="replace") as pipe:
            while line := pipe.readline(_MAX_LINE // 2):
                if line.strip():
                    _write(f"[{server}] {line}")

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    return open(write_end, "w"), thread


class _SdkRecords(logging.Handler):
    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        # The traceback is left out. It can quote a server's output, or a URL that holds a key.
        message = without_paths(record.getMessage())
        if message != self._last:  # Each stray line on a server's stdout gives the same record.
            self._last = message
            warn(f"MCP: {message}")


def relay_sdk_records() -> None:
    for name in ("mcp", "client"):  # The SDK's client session logs under the second name.
        logging.getLogger(name).addHandler(_SdkRecords(logging.WARNING))
