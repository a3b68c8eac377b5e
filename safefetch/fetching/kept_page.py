"""Keeping a page as it was served, so that a conversation can apply selectors to it with no new request.

The page is requested in the same way whatever view is wanted, so its server learns nothing of the view.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from safefetch.evidence.model import Evidence, Snapshot, snapshot_of
from safefetch.extraction.resources import Resources
from safefetch.fetching.labelling import identified, scrubbed
from safefetch.fetching.offload import run_job
from safefetch.policy.credentials import Scrubber
from safefetch.text.document import Document, Notice, revised
from safefetch.workers.jobs import ExtractJob, RenderedJob


@dataclass(frozen=True)
class KeptPage:
    job: ExtractJob | RenderedJob = field(repr=False)
    """The job that gave the page's document. It holds every resource that the page needs."""
    notices: tuple[Notice, ...]
    """What the browser reported, if there was one."""
    scrubber: Scrubber | None = field(repr=False)
    """It knows the credentials as they were at the fetch, even if one has been replaced since."""

    @property
    def buffers(self) -> list[bytes]:
        """What this keeps in memory. The pages of a site may share a stylesheet's buffer."""
        job = self.job
        if isinstance(job, ExtractJob):
            return [job.body, *(each.body for each in job.options.resources.answers.values() if each)]
        pictures = (picture for view in job.record.views for picture in (view.with_text, view.without_text))
        return [job.record.snapshot, *pictures]

    async def select(self, page: Evidence, selector: str, *, isolate: bool) -> Evidence:
        """What `selector` matches in `page`, as evidence of its own. The caller sets the deadline."""
        # A reader that is short of time skips stylesheets, and would show what they hide. This one is told
        # of no deadline, so it either applies them all or is ended.
        resources = Resources(self.job.options.resources.answers)
        options = replace(self.job.options, selector=selector, resources=resources)
        document = await run_job(replace(self.job, options=options), isolate=isolate)
        assert isinstance(document, Document)  # The first reading has shown that the page needs no more.
        document = revised(document, warnings=(*document.warnings, *self.notices))
        if self.scrubber:
            document = await scrubbed(document, self.scrubber)
        whole = snapshot_of(page)
        about_the_fetch = [each for each in page.warnings if each not in whole.document.warnings]
        snapshot = Snapshot(document, whole.timeout, is_selection=True)
        return await identified(snapshot, page.provenance, about_the_fetch)


_kept: ContextVar[dict[str, KeptPage] | None] = ContextVar("kept_pages", default=None)


@contextmanager
def for_conversation() -> Iterator[dict[str, KeptPage]]:
    """Have the fetches in this block read as a conversation needs, and keep their pages by id until it ends.

    They write the text outside the main content at once, and leave out links to the same page. These are no
    arguments of `fetch`, because a conversation may be given a fetcher that overrides it.
    """
    pages: dict[str, KeptPage] = {}
    token = _kept.set(pages)
    try:
        yield pages
    finally:
        _kept.reset(token)
        # Timers and connections made in the block have copies of its context, and outlive it.
        pages.clear()


def kept_pages() -> dict[str, KeptPage] | None:
    """Where a fetch is to keep its page. None unless it is made for a conversation."""
    return _kept.get()
