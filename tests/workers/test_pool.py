import asyncio
import io
import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from array import array
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from safefetch.errors import FetchError
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.parts import OUTSIDE_START
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.workers import wire
from safefetch.workers.jobs import ExcerptJob, ExtractJob
from safefetch.workers.main import _answer
from safefetch.workers.pool import MEMORY_BYTES, WorkerPool
from tests.outside_page import page_with

PAGE = '<title>Tïtle</title><h1 id="top">Hello</h1><p>A <a href="/x">link</a>.<p hidden>x'.encode()
OPTIONS = Options(url="https://a.test/", mode="full")
SLOW = (b"*a* [b](c) `d`\n\n" * 300_000, Options("text/markdown"))  # many seconds of real work

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or fork")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits or /proc")


@pytest.fixture
def new_pool():
    pools = []

    def make(size=1, **settings):
        pools.append(WorkerPool(size, **settings))
        return pools[-1]

    yield make
    for pool in pools:
        pool.close()


def call(pool, body=PAGE, options=OPTIONS):
    return asyncio.run(asyncio.wait_for(pool.run(ExtractJob(body, options)), 60))


def workers(pool, *, busy=False):
    chosen = [worker for worker in pool._workers if worker.ready and (worker.ticket or not busy)]
    return [psutil.Process(worker.process._process.pid) for worker in chosen]


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def occupy(pool):
    """Start a slow job, and return it with its worker once that is hard at work."""
    await pool.run(ExtractJob(PAGE, OPTIONS))
    task = asyncio.ensure_future(pool.run(ExtractJob(*SLOW)))
    (worker,) = await asyncio.to_thread(until, lambda: workers(pool, busy=True))
    spent = worker.cpu_times().user
    await asyncio.to_thread(until, lambda: worker.cpu_times().user > spent + 0.05)
    return task, worker


def test_one_long_lived_worker_gives_what_this_process_would(new_pool):
    pool = new_pool()
    pool.warm()
    before = until(lambda: workers(pool))
    there, here = call(pool), extract(PAGE, OPTIONS)
    assert (there, there.structure) == (here, here.structure)
    with pytest.raises(FetchError, match="needs_javascript"):
        call(pool, b"<div id=root></div><script src=a.js></script>")
    assert call(pool, b"", Options("text/plain")).markdown == ""
    assert before[0] in workers(pool)


def test_many_threads_and_loops_each_get_their_own_answer(new_pool):
    pool = new_pool(2)
    with ThreadPoolExecutor(8) as threads:
        documents = threads.map(lambda number: call(pool, b"<p>Page %d" % number), range(64))
    assert [document.text for document in documents] == [f"Page {number}" for number in range(64)]


def test_an_overrun_kills_the_worker_and_the_next_call_works(new_pool):
    pool = new_pool()

    async def scenario():
        task, worker = await occupy(pool)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(task, 0.01)
        return worker

    worker = asyncio.run(scenario())
    until(lambda: not worker.is_running())
    assert call(pool).title == "Tïtle"


def test_a_cancelled_call_that_is_soon_done_spares_its_worker(new_pool, monkeypatch):
    monkeypatch.setattr("safefetch.workers.pool._GRACE_SECONDS", 60)
    pool = new_pool()

    async def scenario():
        task, worker = await occupy(pool)
        task.cancel()
        await asyncio.sleep(0.3)
        return worker

    assert asyncio.run(scenario()).is_running()


def test_an_extra_worker_that_is_still_starting_ends_with_the_call(new_pool, monkeypatch):
    pool = new_pool()
    call(pool)
    monkeypatch.setattr("safefetch.workers.process._BOOTSTRAP", "import time; time.sleep(120)")

    async def scenario():
        task = asyncio.ensure_future(pool.run(ExtractJob(*SLOW)))
        spare = await asyncio.to_thread(until, lambda: pool._workers[1:] and pool._workers[1].process)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return spare

    spare = asyncio.run(scenario())
    until(lambda: spare._process.poll() is not None)
    monkeypatch.undo()
    assert call(pool).title == "Tïtle"


def test_a_crash_fails_only_its_own_call(new_pool):
    pool = new_pool()

    async def scenario():
        task, worker = await occupy(pool)
        waiting = asyncio.ensure_future(pool.run(ExtractJob(PAGE, OPTIONS)))
        await asyncio.sleep(0)
        worker.kill()
        return await asyncio.gather(task, waiting, return_exceptions=True)

    crashed, other = asyncio.run(scenario())
    assert (crashed.code, other.title) == ("extraction_failed", "Tïtle")


def test_workers_that_died_while_idle_fail_no_call(new_pool):
    pool = new_pool(2)
    call(pool)
    pool.warm()
    until(lambda: len(workers(pool)) == 2)
    for worker in workers(pool):
        worker.kill()
    assert call(pool).title == "Tïtle"


def test_a_small_call_passes_a_stuck_one_and_the_extra_worker_retires(new_pool):
    pool = new_pool(idle_seconds=0.1)

    async def scenario():
        await pool.run(ExtractJob(PAGE, OPTIONS))
        (worker,) = workers(pool)
        worker.suspend()
        stuck = asyncio.ensure_future(pool.run(ExtractJob(PAGE, OPTIONS)))
        await asyncio.to_thread(until, lambda: workers(pool, busy=True))
        await asyncio.wait_for(pool.run(ExtractJob(PAGE, OPTIONS)), 60)
        assert not stuck.done()
        worker.resume()
        await stuck

    asyncio.run(scenario())
    until(lambda: len(workers(pool)) == 1)


@linux
def test_a_worker_inherits_no_secret_descriptor_or_terminal(new_pool, monkeypatch, tmp_path):
    monkeypatch.setenv("API_TOKEN", "hunter2")
    pool = new_pool()
    with open(tmp_path / "secret", "w") as file:
        os.set_inheritable(file.fileno(), True)
        call(pool)
    (worker,) = workers(pool)
    assert not {"API_TOKEN", "HOME", "PATH"} & worker.environ().keys()
    assert not worker.open_files()
    assert os.getsid(worker.pid) == worker.pid
    assert worker.rlimit(psutil.RLIMIT_AS) == (MEMORY_BYTES, MEMORY_BYTES)


@linux
def test_a_page_past_the_memory_cap_fails_alone(new_pool):
    pool = new_pool()
    call(pool)
    (worker,) = workers(pool)
    cap = worker.memory_info().vms + 30 * 2**20
    worker.rlimit(psutil.RLIMIT_AS, (cap, cap))
    with pytest.raises(FetchError, match=r"too_large|extraction_failed"):
        call(pool, b"<p>a</p>" * 1_000_000)
    assert call(pool).title == "Tïtle"


def test_the_working_directory_is_not_imported_from(new_pool, monkeypatch, tmp_path):
    for name in ("json", "turbohtml", "safefetch", "sitecustomize"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", ".", str(tmp_path), *sys.path])
    assert call(new_pool()).title == "Tïtle"


@pytest.mark.parametrize("settings", [{"executable": "/no/such/python"}, {"executable": ""}, {"path": []}])
def test_a_worker_that_cannot_start_names_the_switch(new_pool, monkeypatch, settings):
    with monkeypatch.context() as patch, pytest.raises(FetchError, match="isolate = false"):
        for name, value in settings.items():
            patch.setattr(sys, name, value)
        call(new_pool())


def carried(chunks, limit=None):
    return wire.receive(io.BytesIO(b"".join(chunks)), limit)


def reply_to(job):
    return carried(_answer(carried(wire.encode(job.request()))))


def with_fields(**fields):
    return lambda header: json.dumps({"document": json.loads(header)["document"] | fields}).encode()


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        (0, lambda header: b"{}"),
        (0, lambda header: b"[]"),
        (0, lambda header: b'{"allowed": true}'),
        (0, lambda header: b'{"needs": []}'),
        (0, lambda header: b'{"error": ["approval_required", "", ""]}'),
        (0, lambda header: json.dumps({"error": ["no_text", "x" * 501, ""]}).encode()),
        (0, with_fields(title=1)),
        (0, with_fields(syntax="script")),
        (0, with_fields(anchors={"a": 999})),
        (1, lambda content: content + b"\xff"),
        (2, lambda roles: roles[1:]),
        (3, lambda kinds: kinds[1:]),
        (3, lambda kinds: b"\x7f" + kinds[1:]),
        (4, lambda edges: array("I", array("I", edges)[::-1]).tobytes()),
        (4, lambda edges: edges[:-4] + array("I", [999]).tobytes()),
        (5, lambda section_starts: section_starts[1:]),
        (5, lambda section_starts: array("I", [1]).tobytes()),
        (11, lambda links: links + b"https://a.test/half\n"),
    ],
)
def test_a_malformed_document_is_refused(part, damage):
    job = ExtractJob(PAGE, OPTIONS)
    reply = reply_to(job)
    assert job.result_of(reply) == extract(PAGE, OPTIONS)
    reply[part] = memoryview(damage(bytes(reply[part])))
    with pytest.raises(ValueError):
        job.result_of(reply)


@pytest.mark.parametrize(
    "fields",
    [
        {"end": 999},
        {"start": -1},
        {"start": OUTSIDE_START, "end": OUTSIDE_START},
        {"passages": [{"start_index": 5, "end_index": 2, "heading": None}]},
    ],
)
def test_an_excerpt_outside_the_document_is_refused(fields):
    job = ExcerptJob(extract(PAGE, OPTIONS), ExcerptRequest("link"))
    reply = reply_to(job)
    assert job.result_of(reply) == job.run()
    with pytest.raises(ValueError):
        job.result_of([json.dumps({"excerpt": json.loads(bytes(reply[0]))["excerpt"] | fields}).encode()])


def test_the_text_outside_the_main_content_is_checked_too():
    job = ExtractJob(page_with().encode(), Options(outside=True))
    reply = reply_to(job)
    assert job.result_of(reply) == job.run() and job.run().outside
    reply[7] = reply[7][1:]  # its roles
    with pytest.raises(ValueError):
        job.result_of(reply)


@pytest.mark.parametrize(
    "damage", [{"outside_main": False}, {"start_index": 0}, {"end_index": 2 * OUTSIDE_START}]
)
def test_a_worker_cannot_pass_outside_text_off_as_content(damage):
    job = ExcerptJob(extract(page_with().encode(), Options(outside=True)), ExcerptRequest("Fridays"))
    reply = reply_to(job)
    assert job.result_of(reply) == job.run()
    header = json.loads(bytes(reply[0]))
    header["excerpt"]["passages"][0] |= damage
    with pytest.raises(ValueError):
        job.result_of([json.dumps(header).encode()])


def test_a_message_is_bounded_before_it_is_read():
    (message,) = wire.encode([b"123", "45"])
    assert carried([message], 5) == [b"123", b"45"]
    for data, limit in [(message, 4), (message[:-1], 5), (b"\xff" * 8, None)]:
        with pytest.raises(wire.BrokenMessage):
            carried([data], limit)


def test_a_long_text_crosses_whole_however_its_pieces_cut_its_characters():
    text = "a語😀" * 200_000
    assert wire.text_of(carried(wire.encode([text]))[0]) == text


@pytest.fixture
def script(tmp_path):
    """Runs a script that has no `__main__` guard, and returns it with its worker."""
    started = []

    def run(rest):
        path = tmp_path / "script.py"
        path.write_text(
            "import asyncio, os, sys\n"
            "from safefetch.extraction.options import Options\n"
            "from safefetch.workers.jobs import ExtractJob\n"
            "from safefetch.workers.pool import shared_pool\n"
            "def read(body, kind='text/html'):\n"
            "    return asyncio.run(shared_pool().run(ExtractJob(body, Options(kind)))).text\n"
            "print(read(b'<p>first'), flush=True)\n"
            "input()\n" + textwrap.dedent(rest)
        )
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        parent = subprocess.Popen(
            [sys.executable, "-Werror", path], text=True, start_new_session=True, **pipes
        )
        started.append(parent)
        assert parent.stdout.readline() == "first\n"
        worker = psutil.Process(parent.pid).children()[0]
        parent.stdin.write("\n")
        parent.stdin.flush()
        return parent, worker

    yield run
    for parent in started:
        with parent:
            parent.kill()


def test_a_script_exits_quietly_and_leaves_nothing(script):
    parent, worker = script("")
    assert parent.communicate(timeout=60) == ("", "")
    assert not worker.is_running()


@linux
def test_a_stuck_worker_dies_with_a_killed_parent(script):
    parent, worker = script("input()")
    worker.suspend()  # as deaf to its pipe as a parser that is stuck in C
    parent.kill()
    until(lambda: gone(worker))


@posix
def test_ctrl_c_is_for_the_parent_alone(script):
    parent, worker = script("""
        try:
            print(flush=True)
            input()
        except KeyboardInterrupt:
            print(read(b'<p>second'), flush=True)
            input()
    """)
    parent.stdout.readline()
    os.killpg(parent.pid, signal.SIGINT)
    assert parent.stdout.readline() == "second\n"
    assert not gone(worker)
    assert parent.communicate("\n", timeout=60) == ("", "")


@posix
def test_a_forked_child_has_its_own_workers(script):
    parent, worker = script("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # for forking with threads
        if not os.fork():
            print(read(b'<p>child'))
            sys.exit()
        os.wait()
        print(read(b'<p>parent'), flush=True)
        input()
    """)
    assert [parent.stdout.readline(), parent.stdout.readline()] == ["child\n", "parent\n"]
    assert not gone(worker)
    assert parent.communicate("\n", timeout=60) == ("", "")
