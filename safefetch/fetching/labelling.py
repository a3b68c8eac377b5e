"""Turning an extracted document and its HTTP reply into evidence with provenance."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from safefetch.evidence.model import Evidence, PageSource, Provenance, Snapshot, id_input, whole_evidence
from safefetch.policy.credentials import Scrubber, scrubber_for
from safefetch.policy.domains import site_of
from safefetch.policy.models import Policy
from safefetch.text.document import METADATA, Document, Link, Notice, revised
from safefetch.text.structure import Structure
from safefetch.text.turns import in_turns, sha256_in_turns
from safefetch.transport.chain import Chain
from safefetch.transport.reply import Reply

_UPGRADED = Notice("upgraded_to_https", "An http:// URL was fetched as https:// instead.")
_UNCONFIRMED = Notice(
    "end_unconfirmed", "The server gave no length and did not close TLS properly, so the end may be missing."
)


async def labelled(
    document: Document,
    reply: Reply,
    chain: Chain,
    policy: Policy,
    source: PageSource | None,
    *,
    rendered: bool,
) -> Evidence:
    if scrubber := scrubber_for(policy):
        document = await scrubbed(document, scrubber)
    start, final = chain.hops[0], chain.target
    proxied = reply.address is None and policy.network.proxy_resolves
    # To scripts, another fragment may be another page.
    urls = [*(hop.url for hop in chain.hops[:-1]), final.whole_url if rendered else final.url]
    provenance = Provenance(
        url=start.whole_url,
        final_url=urls[-1],
        redirects=tuple(urls[1:]),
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
        confirmed_at=datetime.fromtimestamp(reply.confirmed_at, UTC) if reply.confirmed_at else None,
        rendered=rendered,
    )
    warnings = [_UPGRADED] if any(hop.upgraded for hop in chain.hops) else []
    if reply.end_unconfirmed:
        warnings.append(_UNCONFIRMED)
    return await identified(Snapshot(document, policy.limits.timeout, source), provenance, warnings)


async def identified(snapshot: Snapshot, provenance: Provenance, warnings: Sequence[Notice]) -> Evidence:
    """`Evidence.from_document` for an event loop."""
    digest = await sha256_in_turns(id_input(snapshot.document, provenance))
    return whole_evidence(Evidence, snapshot, digest, provenance, warnings)


async def scrubbed(document: Document, scrubber: Scrubber) -> Document:
    """Remove configured credentials from the extracted text.

    The body was already scrubbed as bytes, but entities, tags or a charset can disguise a credential until
    the page is decoded. A worker cannot do this step, because it must never learn a credential.
    """
    scrub = scrubber.text

    async def scrubbed_links(links: tuple[Link, ...]) -> tuple[Link, ...]:
        return tuple([Link(scrub(link.url), scrub(link.text)) async for link in in_turns(links)])

    return revised(
        document,
        markdown=await _scrubbed_content(document.structure, scrubber),
        **{name: scrub(value) for name in METADATA if (value := getattr(document, name))},
        links=await scrubbed_links(document.links),
        visible_links=await scrubbed_links(document.visible_links),
        bookmarks=tuple(
            [replace(each, title=scrub(each.title)) async for each in in_turns(document.bookmarks)]
        ),
        outside=document.outside and await scrubbed(document.outside, scrubber),
    )


async def _scrubbed_content(structure: Structure, scrubber: Scrubber) -> str:
    """Markup can split a credential, which `.text` or a heading's title would then join again."""
    content = await _joined(scrubber.pieces(structure.content))
    if not structure.roles:
        return content
    structure = replace(structure, content=content)
    text = await _joined(structure.text_pieces())
    clean = await _joined(scrubber.pieces(text))
    return content if clean == text else await _joined(structure.overwritten(clean))


async def _joined(pieces: Iterable[str]) -> str:
    return "".join([piece async for piece in in_turns(pieces)])
