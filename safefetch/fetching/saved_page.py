"""Reading a body that needs no request, with the workers and the deadline of a fetch."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from safefetch.errors import deadline_error
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Evidence, Provenance
from safefetch.extraction.options import Options
from safefetch.extraction.resources import MAX_NEEDS, MAX_ROUNDS, Resource, Resources
from safefetch.fetching.offload import run_job, view_of
from safefetch.policy.models import Policy
from safefetch.text.document import Document
from safefetch.workers.jobs import ExtractJob
from safefetch.workers.pool import NoWorker


async def read_saved(
    body: bytes,
    options: Options,
    provenance: Provenance,
    wanted: ExcerptRequest,
    policy: Policy,
    find: Callable[[str], Resource | None],
) -> Evidence:
    """`find` gives the resource that stands for a URL, if there is one."""
    isolate, deadline = policy.extraction.isolate, monotonic() + policy.limits.timeout
    answers: dict[str, Resource | None] = {}
    options = replace(options, outside=wanted.may_leave_main)
    rounds_left = MAX_ROUNDS
    try:
        async with asyncio.timeout(policy.limits.timeout):
            while True:
                may_ask = rounds_left > 0 and len(answers) < MAX_NEEDS
                job = ExtractJob(body, replace(options, resources=Resources(answers, may_ask, deadline)))
                try:
                    answer = await run_job(job, isolate=isolate)
                except NoWorker:  # The user chose this file, so it may be parsed here, as `extract` would.
                    answer = await run_job(job, isolate=False)
                if isinstance(answer, Document):
                    return await view_of(Evidence.from_document(answer, provenance), wanted, isolate=isolate)
                rounds_left -= 1
                answers |= {need.url: find(need.url) for need in answer}
    except TimeoutError:
        raise deadline_error() from None
