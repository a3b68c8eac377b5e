"""Recording which links a page offers, and which of them the model was shown.

A page can hold a million URLs, so this takes turns with the event loop's other work.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from safefetch.agent.ledger import Ledger
from safefetch.agent.links import links_in
from safefetch.evidence.parts import part_at, parts_of
from safefetch.text.document import Document
from safefetch.text.turns import in_turns

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence


async def note_offered(ledger: Ledger, page: "Evidence") -> set[str]:
    """Count and return all of the page's links, also those outside its main content, which a query can show.

    Each raises the price of following one, shown or not. Otherwise a model could read a slice with just
    the link that spells its secret, and pay for a choice of one.
    """
    from safefetch.evidence.model import snapshot_of

    document = snapshot_of(page).document
    links: set[str] = set()
    async for found in in_turns(_links(document, [(part.offset, part.end) for part in parts_of(document)])):
        if new := set(found) - links:
            links |= new
            with ledger.change() as state:
                state.offer(new, whole=ledger.renders)
    return links


async def note_shown(ledger: Ledger, view: "Evidence", page_links: set[str]) -> None:
    """Only the page's whole links count.

    By choosing where a slice ends, a model could otherwise cut a link short and so make a URL of its own.
    A selector could do the same, or show a link that `note_offered` has not counted.
    """
    from safefetch.evidence.model import end_of, shows_targets, snapshot_of

    ranges = [(passage.start_index, passage.end_index) for passage in view.passages or ()]
    ranges = ranges or [(view.start_index, end_of(view))]
    async for found in in_turns(_links(snapshot_of(view).document, ranges, with_targets=shows_targets(view))):
        if found:
            with ledger.change() as state:
                state.note_urls(state.shown, filter(page_links.__contains__, found), whole=ledger.renders)


def _links(
    document: Document, ranges: list[tuple[int, int]], *, with_targets: bool = True
) -> Iterator[list[str]]:
    for start, end in ranges:
        part = part_at(document, start)
        yield from links_in(part.document.structure, *part.own(start, end), with_targets=with_targets)
