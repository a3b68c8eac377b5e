import logging
import subprocess
import sys
import time
from types import SimpleNamespace

from safefetch.service import log


def test_each_logger_has_a_quota_for_each_minute(tmp_path, monkeypatch):
    def write(name, message):
        handler.handle(logging.makeLogRecord({"name": name, "msg": message}))

    with (tmp_path / "log").open("wb") as file:
        handler = log.BoundedHandler(file.fileno())
        for _ in range(1000):
            write("noisy", "flood " + "x" * 100_000 + " cause")
        write("quiet", "store_unavailable")
        monkeypatch.setattr(log, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 61))
        write("noisy", "a minute later")
        handler.flush()
    text = (tmp_path / "log").read_text()
    assert text.count("flood") == text.count("cause") == log.RECORDS_A_MINUTE
    assert text.endswith("left out for up to a minute\nstore_unavailable\na minute later\n")
    assert len(text) < 200_000


def test_a_log_that_nobody_reads_holds_up_neither_the_program_nor_its_exit():
    code = (
        "import logging; from safefetch.service.log import log_to_stderr; log_to_stderr()\n"
        "for n in range(1000): logging.getLogger(str(n)).warning('x' * 8000)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as process:
        try:
            assert process.wait(30) == 0
        finally:
            process.kill()
