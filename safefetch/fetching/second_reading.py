"""Reading the text outside a page's main content only when somebody searches it.

Writing that text adds about a sixth to the cost of a page, and most evidence is never searched. So a fetch
without a query keeps the page's body and stylesheets, and the first search has a worker read them again.
"""

import asyncio
from dataclasses import dataclass, field, replace
from time import monotonic

from safefetch.errors import deadline_error
from safefetch.extraction.resources import Resources
from safefetch.fetching import bridge
from safefetch.fetching.offload import run_job
from safefetch.policy.credentials import scrubber_for
from safefetch.policy.models import Policy
from safefetch.text.document import Document
from safefetch.workers.jobs import ExtractJob


def may_defer_outside(policy: Policy) -> bool:
    """Not with credentials: by the second reading one may have been replaced, and would not be scrubbed."""
    return scrubber_for(policy) is None


@dataclass(frozen=True)
class SecondReading:
    first: ExtractJob = field(repr=False)
    """The job that gave the main content. It holds every resource that the page needs."""
    policy: Policy = field(repr=False)

    @property
    def size(self) -> int:
        return self.first.size

    def read(self) -> Document:
        return bridge.run_from_anywhere(self._read())

    async def _read(self) -> Document:
        timeout, options = self.policy.limits.timeout, self.first.options
        resources = Resources(options.resources.answers, deadline=monotonic() + timeout)
        job = ExtractJob(self.first.body, replace(options, resources=resources, outside=True))
        try:
            async with asyncio.timeout(timeout):
                document = await run_job(job, isolate=self.policy.extraction.isolate)
        except TimeoutError:
            raise deadline_error() from None
        assert isinstance(document, Document)  # The reader may ask for nothing.
        return document
