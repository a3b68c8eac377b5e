import logging
import subprocess
import sys

import structlog

from safefetch.audit.events import emit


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
