"""Turning an extracted document and its HTTP reply into evidence with provenance."""

from datetime import UTC, datetime

from safefetch.evidence.model import Evidence, Provenance, Snapshot, id_input, whole_evidence
from safefetch.policy.credentials import Scrubber, scrubber_for
from safefetch.policy.domains import site_of
from safefetch.policy.models import Policy
from safefetch.text.document import Document, Link, Notice, revised
from safefetch.text.turns import in_turns, sha256_in_turns
from safefetch.transport.chain import Chain
from safefetch.transport.reply import Reply

_UPGRADED = Notice("upgraded_to_https", "An http:// URL was fetched as https:// instead.")
_UNCONFIRMED = Notice(
    "end_unconfirmed", "The server gave no length and did not close TLS properly, so the end may be missing."
)


async def labelled(document: Document, reply: Reply, chain: Chain, policy: Policy) -> Evidence:
    if scrubber := scrubber_for(policy):
        document = await _scrubbed(document, scrubber)
    start, final = chain.hops[0], chain.target
    proxied = reply.address is None and policy.network.proxy_resolves
    provenance = Provenance(
        url=f"{start.url}#{start.fragment}" if start.fragment else start.url,
        final_url=final.url,
        redirects=tuple(hop.url for hop in chain.hops[1:]),
        site=site_of(final),
        address=reply.address,
        address_checked_by="proxy" if proxied else "guard",
        http_status=reply.status,
        content_type=reply.headers.get("content-type", ""),
        fetched_at=datetime.fromtimestamp(reply.fetched_at, UTC),
        bytes=len(reply.body),
        sha256=reply.sha256,
        certificate_sha256=reply.certificate_sha256,
        cached=reply.cached,
    )
    warnings = [_UPGRADED] if any(hop.upgraded for hop in chain.hops) else []
    if reply.end_unconfirmed:
        warnings.append(_UNCONFIRMED)
    digest = await sha256_in_turns(id_input(document, provenance))
    return whole_evidence(Evidence, Snapshot(document, policy.limits.timeout), digest, provenance, warnings)


async def _scrubbed(document: Document, scrubber: Scrubber) -> Document:
    """Remove configured credentials from the extracted text.

    The body was already scrubbed as bytes, but entities, tags or a charset can disguise a credential until
    the page is decoded. A worker cannot do this step, because it must never learn a credential.
    """
    scrub = scrubber.text

    async def scrubbed_links(links: tuple[Link, ...]) -> tuple[Link, ...]:
        return tuple([Link(scrub(link.url), scrub(link.text)) async for link in in_turns(links)])

    return revised(
        document,
        markdown="".join([piece async for piece in in_turns(scrubber.pieces(document.markdown))]),
        title=document.title and scrub(document.title),
        author=document.author and scrub(document.author),
        date=document.date and scrub(document.date),
        language=document.language and scrub(document.language),
        links=await scrubbed_links(document.links),
        visible_links=await scrubbed_links(document.visible_links),
    )
