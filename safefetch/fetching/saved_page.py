"""Reading a body that needs no request, with the workers and the deadline of a fetch."""

import asyncio

from safefetch.errors import deadline_error
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Evidence, Provenance
from safefetch.extraction.options import Options
from safefetch.fetching.offload import run_job, view_of
from safefetch.policy.models import Policy
from safefetch.text.document import Document
from safefetch.workers.jobs import ExtractJob
from safefetch.workers.pool import NoWorker


async def read_saved(
    body: bytes, options: Options, provenance: Provenance, wanted: ExcerptRequest, policy: Policy
) -> Evidence:
    job, isolate = ExtractJob(body, options), policy.extraction.isolate
    try:
        async with asyncio.timeout(policy.limits.timeout):
            try:
                document = await run_job(job, isolate=isolate)
            except NoWorker:  # The user chose this file, so it may be parsed here, as `extract` would.
                document = await run_job(job, isolate=False)
            assert isinstance(document, Document)  # The options let the reader ask for nothing.
            return await view_of(Evidence.from_document(document, provenance), wanted, isolate=isolate)
    except TimeoutError:
        raise deadline_error() from None
