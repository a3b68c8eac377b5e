"""The pool of worker processes that parse pages.

Each worker has a thread here that starts it, feeds it and reaps it. Blocking pipes in threads need
nothing from an event loop or a platform, so any number of loops can share one pool. One more thread
decides when to add or kill a worker. One lock guards all of their state.
"""

import atexit
import os
import signal
import sys
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from safefetch.errors import FetchError
from safefetch.extraction.options import Options
from safefetch.text.document import Document
from safefetch.workers.process import WorkerProcess

MEMORY_BYTES = 2 * 2**30
_MAX_CORES = 8
_EXTRA_WORKERS = 4
_LARGE_BYTES = 750_000
_STALL_SECONDS = 0.25
_GRACE_SECONDS = 0.5  # about what a new worker costs, so an abandoned job may take this long to finish
_BYTES_PER_SECOND = 1_000_000  # a job may be overtaken for this long, so small ones go first and none starves


@dataclass(eq=False)
class _Job:
    body: bytes
    options: Options
    turn: float
    outcome: Future[Document | FetchError] = field(default_factory=Future)
    requeues: int = 0
    abandoned: bool = False

    @property
    def large(self) -> bool:
        return len(self.body) >= _LARGE_BYTES

    def finish(self, outcome: Document | FetchError) -> None:
        with suppress(InvalidStateError):  # the caller has given up
            self.outcome.set_result(outcome)


@dataclass(eq=False)
class _Worker:
    process: WorkerProcess | None = None
    ready: bool = False
    job: _Job | None = None
    busy_since: float = 0.0


class WorkerPool:
    """Up to `size` workers, and a few more for as long as slow pages occupy all of those."""

    def __init__(self, size: int | None = None, *, idle_seconds: float = 30.0) -> None:
        self._size = size or min(_usable_cores(), _MAX_CORES)
        self._limit = self._size + _EXTRA_WORKERS
        self._idle_seconds = idle_seconds
        self._closed = False
        self._start_empty()

    def _start_empty(self) -> None:
        self._lock = threading.RLock()
        self._job_waits = threading.Condition(self._lock)
        self._demand_rose = threading.Condition(self._lock)
        self._waiting: list[_Job] = []
        self._workers: list[_Worker] = []
        self._supervised = False
        self._grown_at = 0.0

    def warm(self) -> None:
        """Have a worker load its parsers while the caller waits for the network."""
        with self._lock, suppress(RuntimeError):  # no threads to be had: `extract` will say so
            # A process that fetches more than once gets a second, so that one slow page blocks nothing.
            wanted = min(2, self._size) if self._supervised else 1
            if len(self._workers) < wanted and not self._closed:
                self._add_worker()

    async def extract(self, body: bytes, options: Options) -> Document:
        """Read `body` in a worker. Cancelling the call kills that worker, unless it is soon done."""
        import asyncio  # not at the top: `warm` is called early to overlap with such imports

        job = _Job(body, options, turn=monotonic() + len(body) / _BYTES_PER_SECOND)
        try:
            self._enqueue(job)
            outcome = await asyncio.wrap_future(job.outcome)
        finally:
            self._withdraw(job)
        if isinstance(outcome, FetchError):
            raise outcome
        return outcome

    def close(self) -> None:
        """End every worker. Calls in progress fail."""
        with self._lock:
            self._closed = True
            while self._waiting:
                self._waiting.pop().finish(_cannot_start())
            processes = [worker.process for worker in self._workers if worker.process]
            self._job_waits.notify_all()
            self._demand_rose.notify()
        for process in processes:
            process.end()

    def _forget_after_fork(self) -> None:
        """The threads are gone, the lock may be held, and the workers are still the parent's."""
        for worker in self._workers:
            if worker.process:
                worker.process.release()
        self._start_empty()

    def _enqueue(self, job: _Job) -> None:
        with self._lock:
            if self._closed:
                raise _cannot_start()
            if not self._supervised:
                try:
                    threading.Thread(target=self._supervise, name="safefetch-pool", daemon=True).start()
                except RuntimeError:
                    raise _cannot_start() from None
                self._supervised = True
            self._waiting.append(job)
            self._job_waits.notify()
            self._demand_rose.notify()

    def _withdraw(self, job: _Job) -> None:
        with self._lock:
            if job in self._waiting:
                self._waiting.remove(job)
            if any(worker.job is job for worker in self._workers):
                job.abandoned = True
                self._demand_rose.notify()

    def _supervise(self) -> None:
        with self._lock:
            while not self._closed:
                abandoned = [worker for worker in self._workers if worker.job and worker.job.abandoned]
                for worker in abandoned:
                    if worker.process and monotonic() - worker.busy_since >= _GRACE_SECONDS:
                        worker.job, worker.ready = None, False
                        worker.process.kill()
                with suppress(RuntimeError):  # no thread to be had now: try again below
                    while self._short_of_workers():
                        self._add_worker()
                self._demand_rose.wait(_STALL_SECONDS / 4 if self._waiting or abandoned else None)

    def _short_of_workers(self) -> bool:
        count = len(self._workers)
        jobs = self._waiting + [worker.job for worker in self._workers if worker.job]
        if count >= self._limit or not jobs:
            return False
        # A large page gets a spare started beside it, for the small call that may come next.
        if count < min(len(jobs) + any(job.large for job in jobs), self._size):
            return True
        stalled_before = monotonic() - _STALL_SECONDS
        stalled = all(worker.job and worker.busy_since < stalled_before for worker in self._workers)
        return stalled and self._next_job() is not None

    def _add_worker(self) -> None:
        worker = _Worker()
        threading.Thread(target=self._run, args=(worker,), name="safefetch-worker", daemon=True).start()
        self._workers.append(worker)
        self._grown_at = monotonic()

    def _next_job(self) -> _Job | None:
        """Large pages never get the last worker."""
        room = sum(worker.job.large for worker in self._workers if worker.job) < self._limit - 1
        return min(
            (job for job in self._waiting if room or not job.large), key=lambda j: j.turn, default=None
        )

    def _run(self, worker: _Worker) -> None:
        """A worker's whole life."""
        if sys.platform != "win32":  # a write to a dead worker must not end a host that has restored SIGPIPE
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        started = accepted = False
        try:
            process = worker.process = WorkerProcess(MEMORY_BYTES)
            process.wait_until_ready()
            started = worker.ready = True
            while job := self._take_job(worker):
                accepted = False
                process.submit(job.body, job.options)
                accepted = True
                outcome = process.result()
                with self._lock:
                    worker.job = None
                job.finish(outcome)
                del job, outcome
        except Exception:  # whatever it was, a caller is waiting to be told
            self._bury(worker, started=started, accepted=accepted)
        finally:
            if worker.process:
                worker.process.end()
                worker.process.release()

    def _take_job(self, worker: _Worker) -> _Job | None:
        """Wait for a job. None when the worker has left the pool."""
        with self._lock:
            while worker.ready and not self._closed:
                if job := self._next_job():
                    self._waiting.remove(job)
                    worker.job, worker.busy_since = job, monotonic()
                    return job
                extra = len(self._workers) > self._size
                if extra and monotonic() - self._grown_at >= self._idle_seconds:
                    break
                self._job_waits.wait(self._idle_seconds if extra else None)
            self._workers.remove(worker)
            return None

    def _bury(self, worker: _Worker, *, started: bool, accepted: bool) -> None:
        """Take a dead worker out of the pool, and fail at most one call."""
        with self._lock:
            self._workers.remove(worker)
            job = worker.job
            if job and not (accepted or job.abandoned or self._closed) and job.requeues < self._limit:
                job.requeues += 1  # it died while idle, as all of them may have: no fault of this page
                self._enqueue(job)
            elif job:
                job.finish(_crashed())
            elif not started and self._waiting and not any(other.ready for other in self._workers):
                self._waiting.pop(0).finish(_cannot_start())
            self._job_waits.notify()  # a large page may have been waiting for this one to end
            if started:
                self.warm()


def _crashed() -> FetchError:
    return FetchError(
        "extraction_failed",
        "The process that was reading the content crashed or ran out of memory.",
        "Other pages are not affected.",
    )


def _cannot_start() -> FetchError:
    return FetchError(
        "extraction_failed",
        "No process could be started to read the content.",
        "Where subprocesses are not allowed, set `isolate = false` under [extraction] in the policy.",
    )


def _usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


_shared = WorkerPool()
atexit.register(_shared.close)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_shared._forget_after_fork)


def shared_pool() -> WorkerPool:
    """The pool that every fetcher in this process uses. It starts no worker until it is asked to."""
    return _shared
