"""Choosing where a job runs, so that it neither blocks the event loop nor outlives its call.

A quick job runs on the loop itself. Any other runs in a worker process, or in a thread if the policy turns
isolation off. A job that runs no parser also falls back on a thread where no process can be started.
"""

import math
from collections.abc import Callable
from functools import partial

from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Evidence, excerpted, snapshot_of
from safefetch.text.cancellation import TimeLimit, limited_by
from safefetch.text.turns import wait_for_turn
from safefetch.transport.threads import Threads
from safefetch.workers.jobs import ExcerptJob, Job, Result
from safefetch.workers.pool import NoWorker, shared_pool

_INSTANT_SIZE = 2000
_threads = Threads("text", 32)


async def run_job(job: Job[Result], *, isolate: bool) -> Result:
    """Cancelling this ends the job: a worker is killed, and a thread stops at its next checkpoint."""
    if job.is_quick:
        if job.size > _INSTANT_SIZE:
            await wait_for_turn()
        return job.run()
    if isolate:
        try:
            return await shared_pool().run(job)
        except NoWorker:
            if job.needs_isolation:
                raise
    return await _in_thread(job.run)


async def _in_thread(work: Callable[[], Result]) -> Result:
    limit = TimeLimit(math.inf)

    def run_until_ended() -> Result:
        with limited_by(limit):
            return work()

    try:
        return await _threads.run(run_until_ended)
    finally:
        limit.end_now()


async def view_of(evidence: Evidence, wanted: ExcerptRequest, *, isolate: bool) -> Evidence:
    """`Evidence.view` for an event loop."""
    snapshot = snapshot_of(evidence)
    excerpt = await run_job(ExcerptJob(snapshot.document, wanted), isolate=isolate)
    cut = partial(excerpted, evidence, snapshot, excerpt, links=wanted.links)
    return cut() if wanted.links else await _in_thread(cut)
