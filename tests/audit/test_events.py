import logging
import subprocess
import sys

import pytest
import structlog

from safefetch.audit.chain import AuditLog
from safefetch.audit.events import emit
from safefetch.errors import FetchError


def test_nobody_listening_means_silence_and_no_structlog():
    code = (
        "import logging, sys; from safefetch.audit.events import emit; emit('event', n=1);"
        "assert 'structlog' not in sys.modules and not logging.root.handlers"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_stdlib_record_is_one_bounded_line(caplog):
    with caplog.at_level(logging.INFO, "safefetch"):
        emit("event", text="a\nb\x1b[2J\u2028" + "x" * 10_000)
    (message,) = caplog.messages
    assert message.startswith('event {"text": "a')
    assert message.isprintable()
    assert len(message) < 1100


def test_a_configured_structlog_gets_the_fields():
    capture = structlog.testing.LogCapture()
    structlog.configure(processors=[capture])
    try:
        emit("fetched", hops=["a\nb"], n=1)
    finally:
        structlog.reset_defaults()
    assert capture.entries == [{"event": "fetched", "hops": ["a\\nb"], "n": 1, "log_level": "info"}]


def test_a_subclass_that_overrides_append_sees_every_record(tmp_path):
    seen = []

    class Forwarding(AuditLog):
        def append(self, event, fields):
            seen.append(event)
            super().append(event, fields)

    emit("proposal", Forwarding(tmp_path / "log"))
    assert seen == ["proposal"]
    assert "proposal" in (tmp_path / "log").read_text()


def test_a_log_that_cannot_be_written_is_reported(tmp_path, caplog):
    with pytest.raises(FetchError):
        AuditLog(tmp_path).append("proposal", {})
    assert "The audit log cannot be written" in caplog.text
