"""The view of a held page that one call of the `fetch` tool asks for. Making it sends no request."""

from dataclasses import replace
from typing import TYPE_CHECKING

from safefetch.agent.fetch_tool import DEFAULT_LENGTH, FetchArguments
from safefetch.agent.ledger import Ledger
from safefetch.agent.result_size import length_that_fits
from safefetch.agent.snapshots import HeldPage, Snapshots
from safefetch.text.document import Notice

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence

_SELECTOR_IGNORED = Notice(
    "selector_ignored",
    "The content is not HTML, so the selector was not applied. If this is a web page that was served as "
    'Markdown, mode "html" asks for its HTML.',
)


async def selection(
    held: HeldPage, selector: str, ledger: Ledger, snapshots: Snapshots, *, isolate: bool
) -> "Evidence":
    """All that the selector matches. It is kept, for reading on and for checking quotations."""
    if held.source is None:
        return held.evidence.with_warning(_SELECTOR_IGNORED)
    selected = held.selections.get(selector)
    if selected is None:
        selected = await held.source.select(held.evidence, selector, isolate=isolate)
        with ledger.read():
            snapshots.add_selection(held, selector, selected)
    return selected


async def fitting_view(
    page: "Evidence", arguments: FetchArguments, fragment: str | None, *, isolate: bool
) -> "Evidence":
    """The slice or the passages. A slice with no `max_length` is shortened until no host would cut it."""
    from safefetch.evidence.excerpts import ExcerptRequest
    from safefetch.fetching.offload import view_of

    wanted = ExcerptRequest(
        arguments.query, arguments.start_index, arguments.max_length, fragment, arguments.links
    )
    if arguments.max_length or wanted.searches:
        return await view_of(page, wanted, isolate=isolate)
    length = DEFAULT_LENGTH
    while True:
        view = await view_of(page, replace(wanted, max_length=length), isolate=isolate)
        shorter = length_that_fits(str(view), view.content)
        if shorter is None:
            return view
        length = shorter
