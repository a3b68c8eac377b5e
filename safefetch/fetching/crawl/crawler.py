"""A crawl, from its first URL to its last."""

from collections.abc import AsyncGenerator

from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence
from safefetch.fetching.crawl.settings import CrawlSettings
from safefetch.policy.models import Policy
from safefetch.transport.client.get import Client


async def crawl_results(
    client: Client, policy: Policy, audit_log: AuditLog | None, settings: CrawlSettings
) -> AsyncGenerator[Evidence | FetchError]:
    yield FetchError("internal_error", "Crawling is not available.")
