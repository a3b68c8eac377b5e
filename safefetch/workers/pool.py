"""The pool of worker processes that parse and search pages.

Each worker has a thread here that starts it, sends it jobs and reaps it. Blocking pipes in threads need
nothing from an event loop or a platform, so any number of loops can share one pool. One more thread, the
supervisor, decides when to add or kill a worker. One lock guards all of their state.

The scheduling keeps slow pages from delaying quick ones. Small jobs go ahead of large ones, a second large
job may not take the last worker that is left for small ones, and a few extra workers start when the rest seem
stuck.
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
from typing import TYPE_CHECKING, Any, cast

from safefetch.errors import FetchError
from safefetch.workers.process import WorkerProcess

if TYPE_CHECKING:
    from safefetch.workers.jobs import Job, Result

MEMORY_BYTES = 2 * 2**30
_MAX_CORES = 8
_EXTRA_WORKERS = 4
_LARGE_BYTES = 750_000
_STALL_SECONDS = 0.25
_GRACE_SECONDS = 0.1
"""A cancelled job may run this long in all before its worker is killed. Most finish sooner, which saves the
far greater cost of starting a new worker.
"""
_BYTES_PER_SECOND = 1_000_000
"""A job of this size is queued as if it had arrived one second later, and others in proportion. Small jobs
therefore go first, but a large job cannot be overtaken for ever.
"""


class NoWorker(FetchError):
    """The job has not run, because no process could be started."""


@dataclass(eq=False)
class _Ticket:
    """A job, its place in the queue, and where its outcome goes."""

    job: "Job[object]"
    turn: float
    large: bool
    outcome: Future[Any] = field(default_factory=Future)
    requeues: int = 0
    abandoned: bool = False

    def finish(self, outcome: object) -> None:
        with suppress(InvalidStateError):  # The caller has given up.
            self.outcome.set_result(outcome)


@dataclass(eq=False)
class _Worker:
    process: WorkerProcess | None = None
    ready: bool = False
    ticket: _Ticket | None = None
    busy_since: float = 0.0
    dismissed: bool = False
    """True if it was killed while starting, because the jobs that it was added for had already ended."""


class WorkerPool:
    """Up to `size` workers, and a few more for as long as slow pages occupy all of those."""

    def __init__(self, size: int | None = None, *, idle_seconds: float = 30.0) -> None:
        self._size = size or min(_usable_cores(), _MAX_CORES)
        self._limit = self._size + _EXTRA_WORKERS
        self._idle_seconds = idle_seconds
        self._closed = False
        self._start_empty()

    @property
    def size(self) -> int:
        return self._size

    def _start_empty(self) -> None:
        self._lock = threading.RLock()
        self._job_waits = threading.Condition(self._lock)
        self._demand_rose = threading.Condition(self._lock)
        self._waiting: list[_Ticket] = []
        self._workers: list[_Worker] = []
        self._supervised = False
        self._grown_at = 0.0

    def warm(self) -> None:
        """Have a worker load its parsers while the caller waits for the network."""
        with self._lock, suppress(RuntimeError):  # If no thread can start, `run` will say so.
            # Once the pool has been given a job, keep two workers, so that one slow page blocks no other.
            wanted = min(2, self._size) if self._supervised else 1
            if len(self._workers) < wanted and not self._closed:
                self._add_worker()

    async def run(self, job: "Job[Result]") -> "Result":
        """Run `job` in a worker. Cancelling the call kills that worker, unless it is soon done."""
        # This is imported late so that `warm` can start a worker before slow imports such as this one.
        import asyncio

        size = job.size
        ticket = _Ticket(job, turn=monotonic() + size / _BYTES_PER_SECOND, large=size >= _LARGE_BYTES)
        try:
            self._enqueue(ticket)
            outcome = await asyncio.wrap_future(ticket.outcome)
        finally:
            self._withdraw(ticket)
        if isinstance(outcome, FetchError):
            raise outcome
        return cast("Result", outcome)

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
        """Reset the pool in the child of a fork.

        The child has none of the pool's threads, the lock may be held, and the workers belong to the parent.
        """
        for worker in self._workers:
            if worker.process:
                worker.process.release()
        self._start_empty()

    def _enqueue(self, ticket: _Ticket) -> None:
        with self._lock:
            if self._closed:
                raise _cannot_start()
            if not self._supervised:
                try:
                    threading.Thread(target=self._supervise, name="safefetch-pool", daemon=True).start()
                except RuntimeError:
                    raise _cannot_start() from None
                self._supervised = True
            self._waiting.append(ticket)
            self._job_waits.notify()
            self._demand_rose.notify()

    def _withdraw(self, ticket: _Ticket) -> None:
        with self._lock:
            if ticket in self._waiting:
                self._waiting.remove(ticket)
            if any(worker.ticket is ticket for worker in self._workers):
                ticket.abandoned = True
            if ticket.abandoned or len(self._workers) > self._size:
                self._demand_rose.notify()

    def _supervise(self) -> None:
        with self._lock:
            while not self._closed:
                abandoned = [worker for worker in self._workers if worker.ticket and worker.ticket.abandoned]
                for worker in abandoned:
                    if worker.process and monotonic() - worker.busy_since >= _GRACE_SECONDS:
                        worker.ticket, worker.ready = None, False
                        worker.process.kill()
                with suppress(RuntimeError):  # No thread can start now; the next round tries again.
                    while self._short_of_workers():
                        self._add_worker()
                self._dismiss_late_starters()
                has_large = any(worker.ticket and worker.ticket.large for worker in self._workers)
                watching = self._waiting or abandoned or has_large
                self._demand_rose.wait(_STALL_SECONDS / 10 if watching else None)

    def _dismiss_late_starters(self) -> None:
        """Once no job is left, kill extra workers that are still starting, so no work outlasts the calls."""
        if not self._waiting and not any(worker.ticket for worker in self._workers):
            for worker in self._workers[self._size :]:
                if not worker.ready:
                    worker.dismissed = True
                    if worker.process:
                        worker.process.kill()

    def _short_of_workers(self) -> bool:
        count = len(self._workers)
        running = [worker.ticket for worker in self._workers if worker.ticket]
        tickets = self._waiting + running
        if count >= self._limit or not tickets:
            return False
        stalled_before = monotonic() - _STALL_SECONDS
        stalled = [
            worker.ticket for worker in self._workers if worker.ticket and worker.busy_since < stalled_before
        ]
        # While a large job is slow, keep one spare worker, so that a small job arriving next need not wait.
        spare = any(ticket.large for ticket in stalled)
        if count < min(len(tickets), self._size) + spare:
            return True
        # Beyond that, a worker is added only when jobs wait for workers that all seem to be stuck.
        only_large_wait = all(ticket.large for ticket in self._waiting)
        return bool(self._waiting) and len(stalled) >= count - only_large_wait

    def _add_worker(self) -> None:
        worker = _Worker()
        threading.Thread(target=self._run, args=(worker,), name="safefetch-worker", daemon=True).start()
        self._workers.append(worker)
        self._grown_at = monotonic()

    def _next_job(self) -> _Ticket | None:
        """The first job in the queue that may run now.

        While a large job runs, another may start only if that still leaves a worker for small jobs.
        """
        large = sum(worker.ticket.large for worker in self._workers if worker.ticket)
        room = not large or sum(worker.ready for worker in self._workers) - large >= 2
        allowed = (ticket for ticket in self._waiting if room or not ticket.large)
        return min(allowed, key=lambda ticket: ticket.turn, default=None)

    def _run(self, worker: _Worker) -> None:
        """The body of a worker's thread: start the process, send it jobs, and reap it."""
        if sys.platform != "win32":
            # Python ignores SIGPIPE, but the host program may have restored it. Block it in this thread, so
            # that a write to a dead worker cannot kill the host.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
        started = accepted = False
        try:
            process = worker.process = WorkerProcess(MEMORY_BYTES)
            if worker.dismissed:  # It had no process to kill yet.
                process.kill()
            process.wait_until_ready()
            started = worker.ready = True
            while ticket := self._take_job(worker):
                accepted = False
                process.submit(ticket.job)
                accepted = True
                try:
                    outcome = process.result(ticket.job)
                except FetchError as error:
                    outcome = error.with_traceback(None)
                with self._lock:
                    worker.ticket = None
                    self._job_waits.notify()  # A large job may have been waiting for this one to end.
                ticket.finish(outcome)
                del ticket, outcome
        except Exception:  # Catch everything, because a caller may be waiting for this job's outcome.
            self._bury(worker, started=started, accepted=accepted)
        finally:
            if worker.process:
                worker.process.end()
                worker.process.release()

    def _take_job(self, worker: _Worker) -> _Ticket | None:
        """Wait for a job. None when the worker has left the pool."""
        with self._lock:
            while worker.ready and not (worker.dismissed or self._closed):
                if ticket := self._next_job():
                    self._waiting.remove(ticket)
                    worker.ticket, worker.busy_since = ticket, monotonic()
                    return ticket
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
            ticket = worker.ticket
            if (
                ticket
                and not (accepted or ticket.abandoned or self._closed)
                and ticket.requeues < self._limit
            ):
                ticket.requeues += 1  # The worker died before it had the job, so the page is not at fault.
                self._enqueue(ticket)
            elif ticket:
                ticket.finish(_crashed())
            elif worker.dismissed:
                self._demand_rose.notify()
            elif not started and self._waiting and not any(other.ready for other in self._workers):
                self._waiting.pop(0).finish(_cannot_start())
            self._job_waits.notify()  # A large job may have been waiting for this one to end.
            # Replace a worker that crashed. One that we killed is left for the next call to replace, so that
            # no work goes on after a call has ended.
            if started and worker.ready:
                self.warm()


def _crashed() -> FetchError:
    return FetchError(
        "extraction_failed",
        "The process that was reading the content crashed or ran out of memory.",
        "Other pages are not affected.",
    )


def _cannot_start() -> NoWorker:
    return NoWorker(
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
