"""A log that is locked holds up the calls that need it, and nothing else."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from filelock import FileLock

import safefetch
from safefetch.audit import backlog
from safefetch.audit.chain import AuditLog, verify
from tests.helpers import TEXT, failure


@pytest.fixture
def path(tmp_path):
    return tmp_path / "audit.jsonl"


@contextmanager
def locked(path):
    with FileLock(f"{path}.lock"):
        yield


def events(path):
    assert verify(path).problem is None
    return [json.loads(line)["event"] for line in path.read_text().splitlines()]


@pytest.mark.anyio
async def test_the_loop_runs_while_a_fetch_and_a_tool_wait_for_the_lock(site, path):
    url, ran = site.add("/", "text", content_type=TEXT), []
    async with (
        safefetch.AsyncFetcher(site.policy(), audit_log=path) as logged,
        safefetch.AsyncFetcher(site.policy()) as unlogged,
        safefetch.Conversation(private=False, fetcher=logged) as chat,
    ):

        @chat.tool(effect="read")
        def look() -> str:
            ran.append(events(path))
            return "seen"

        with locked(path):
            waiting = asyncio.gather(logged.fetch(url), chat.acall("look"))
            await unlogged.fetch(site.add("/other", "text", content_type=TEXT))
            assert (waiting.done(), site.connections, ran) == (False, 1, [])
        page, result = await waiting
    assert (page.content, result.text) == ("text", "seen")
    assert "call" in ran[0]
    assert {"fetch_completed", "result"} <= set(events(path))


def test_no_hop_is_requested_before_its_record_is_written(site, path):
    def break_the_log(request):
        path.unlink()
        path.mkdir()
        request.respond(status=302, headers={"location": "/next"})

    url = site.route("/", break_the_log)
    assert failure(safefetch.fetch, url, site.policy(), audit_log=path).code == "audit_failed"
    assert (site.hits("/"), site.hits("/next")) == (1, 0)


def test_no_page_is_returned_unrecorded(site, path):
    def break_the_log(request):
        path.write_text("Something else\n")
        request.respond("text", content_type=TEXT)

    error = failure(safefetch.fetch, site.route("/", break_the_log), site.policy(), audit_log=path)
    assert error.code == "audit_failed"


def test_a_lock_that_is_never_released_fails_the_calls(site, path, monkeypatch):
    monkeypatch.setattr(backlog, "WAIT_SECONDS", 0.05)
    with locked(path), safefetch.Conversation(private=False, policy=site.policy(), audit_log=path) as chat:
        assert failure(safefetch.fetch, site.url("/"), site.policy(), audit_log=path).code == "audit_failed"
        assert chat.call("fetch", {"url": site.url("/")}).error.code == "audit_failed"
    assert site.connections == 0


@pytest.mark.anyio
async def test_a_call_that_is_cancelled_while_it_waits_is_recorded_and_never_runs(site, path):
    log = AuditLog(path)
    async with safefetch.Conversation(private=False, policy=site.policy(), audit_log=log) as chat:
        with locked(path), pytest.raises(TimeoutError):
            await asyncio.wait_for(chat.acall("fetch", {"url": site.url("/")}), 0.05)
    await log.submit("later", {}).written()
    assert (events(path), site.connections) == (["proposal", "result", "later"], 0)


def test_the_queue_is_bounded_and_keeps_its_order(path, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_WAITING", 5)
    log, written = AuditLog(path), []
    with locked(path):
        receipts = {str(n): log.submit(str(n), {}) for n in range(20)}
    for name, receipt in receipts.items():
        try:
            receipt.wait()
            written.append(name)
        except safefetch.FetchError as error:
            assert "too many records" in error.message
    assert 5 <= len(written) <= 10
    assert events(path) == written


def test_nothing_is_lost_at_exit(path):
    code = (
        "import atexit, sys; from safefetch.audit.chain import AuditLog; log = AuditLog(sys.argv[1])\n"
        "atexit.register(log.append, 'last', {})\n"
        "for _ in range(100): log.submit('queued', {})\n"
        "print(flush=True)"
    )
    with locked(path):
        process = subprocess.Popen([sys.executable, "-c", code, path], stdout=subprocess.PIPE)
        process.stdout.readline()
    process.communicate(timeout=30)
    assert events(path) == ["queued"] * 100 + ["last"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_in_mid_write_adds_its_own_records_and_none_of_its_parents(path):
    code = """
import os, signal, sys, threading
from safefetch.audit.chain import AuditLog
log = AuditLog(sys.argv[1])
writer = threading.Thread(target=lambda: [log.append("parent", {}) for _ in range(300)])
writer.start()
for _ in range(10):
    if os.fork() == 0:
        signal.alarm(20)
        log.append("child", {})
        sys.exit()
sys.exit(any([os.wait()[1] for _ in range(10)]))
"""
    assert subprocess.run([sys.executable, "-c", code, path], timeout=60).returncode == 0
    assert sorted(events(path)) == ["child"] * 10 + ["parent"] * 300
