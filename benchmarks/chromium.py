"""Headless Chromium with a 1280x800 window, driven over a pipe."""

import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe"
)
_PATIENCE = 60


class Browser:
    """One tab, over the DevTools protocol."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process, self._buffer, self._session = process, b"", {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call(
            "Emulation.setDeviceMetricsOverride", width=1280, height=800, deviceScaleFactor=1, mobile=False
        )

    def call(self, method: str, **params: Any) -> Any:
        self._process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        while True:
            while b"\0" not in self._buffer:
                if not select.select([self._process.stdout], [], [], _PATIENCE)[0]:
                    raise TimeoutError(f"Chromium has not answered {method}.")
                self._buffer += self._process.stdout.read(1 << 16) or sys.exit("Chromium has stopped.")
            message, _, self._buffer = self._buffer.partition(b"\0")
            if "id" in (reply := json.loads(message)):
                if "error" in reply:
                    raise RuntimeError(f"{method}: {reply['error']['message']}")
                return reply["result"]


@contextmanager
def browser(*more_flags: str) -> Iterator[Browser]:
    program = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    flags = [*_FLAGS.split(), *more_flags] + ["--no-sandbox"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
            "sh",
            program,
            *flags,
            f"--user-data-dir={profile}",
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()
