"""Where a URL's `#fragment` points in a snapshot."""

import re
from collections import Counter
from urllib.parse import unquote

from safefetch.evidence.headings import heading_block
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Document
from safefetch.text.pages import page_anchor, page_named
from safefetch.text.structure import Structure

_LONGEST_LEAD_IN = 300
_NOT_IN_SLUG = re.compile(r"[\W_]+")


def fragment_start(document: Document, fragment: str) -> int | None:
    """Try the page's own anchors, then its headings' slugs, then a text directive."""
    name, _, directives = fragment.partition(":~:")
    start = anchor_start(document, fragment)
    if start is None:
        start = _heading(document.structure, unquote(name))
    if start is None:
        start = _text_directive(document, directives)
    if start is None and name.lower() == "top":  # HTML's name for the start of any page
        return 0
    return start


def anchor_start(document: Document, fragment: str) -> int | None:
    """The position of the page's own anchor with that name. This is a quick look-up, not a search."""
    name = fragment.partition(":~:")[0]
    # Sites such as GitHub prefix the ids in users' Markdown, and resolve fragments with a script.
    for candidate in (
        name,
        unquote(name),
        f"user-content-{unquote(name)}",
        page_anchor(page_named(name) or 0),
    ):
        start = document.anchors.get(candidate)
        if start is not None and 0 <= start < len(document.markdown):
            return start
    return None


def _slug(text: str) -> str:
    """Site generators slugify punctuation and spaces differently, so slugs are compared without them."""
    return _NOT_IN_SLUG.sub("", text).casefold()


def _heading(structure: Structure, name: str) -> int | None:
    wanted = _slug(name)
    if not wanted:
        return None
    seen: Counter[str] = Counter()
    for number, start in enumerate(structure.section_starts):
        checkpoint()
        slug = _slug(structure.text(start, heading_block(structure, number).end))
        if wanted.startswith(slug):
            if wanted == f"{slug}{seen[slug] or ''}":  # A repeated heading is `usage-1`, `usage-2`...
                return start
            seen[slug] += 1
    return None


def _text_directive(document: Document, directives: str) -> int | None:
    """The first `text=[prefix-,]start[,end][,-suffix]`, as in the URL Fragment Text Directives draft."""
    directive = re.search(r"(?:^|&)text=(?:([^,&]*)-,)?([^,&]+)", directives)
    if directive is None:
        return None
    # This is imported late because its regular expressions take too long to compile at start-up.
    from safefetch.evidence.quotes import locate

    span = locate(document, unquote(" ".join(directive.groups(""))), ignore_case=True)
    if span is None:
        return None
    line = document.markdown.rfind("\n", 0, span.start) + 1
    return line if span.start - line <= _LONGEST_LEAD_IN else span.start
