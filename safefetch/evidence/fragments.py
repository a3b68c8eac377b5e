"""Where a URL's `#fragment` points in a snapshot."""

import re
from collections import Counter
from urllib.parse import unquote

from safefetch.evidence.layout import Layout
from safefetch.evidence.quotes import locate
from safefetch.text.document import Document

_LONGEST_LEAD_IN = 300
_NOT_IN_SLUG = re.compile(r"\]\([^()]*\)|[\W_]")


def fragment_start(document: Document, layout: Layout, fragment: str) -> int | None:
    """Try the page's own anchors, then its headings' slugs, then a text directive."""
    name, _, directives = fragment.partition(":~:")
    start = _anchor(document, name)
    if start is None:
        start = _heading(layout, unquote(name))
    if start is None:
        start = _text_directive(document, directives)
    if start is None and name.lower() == "top":  # HTML's name for the start of any page
        return 0
    return start


def _anchor(document: Document, name: str) -> int | None:
    # Sites that show people's Markdown put this prefix on its ids, and resolve fragments with a script.
    for candidate in (name, unquote(name), f"user-content-{unquote(name)}"):
        start = document.anchors.get(candidate)
        if start is not None and 0 <= start < len(document.markdown):
            return start
    return None


def _slug(text: str) -> str:
    """Generators differ in what they do with punctuation and spaces, so compare without either."""
    return _NOT_IN_SLUG.sub("", text).casefold()


def _heading(layout: Layout, name: str) -> int | None:
    wanted = _slug(name)
    if not wanted:
        return None
    seen: Counter[str] = Counter()
    for number, start in enumerate(layout.headings):
        slug = _slug(layout.heading_source(number))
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
    span = locate(document, unquote(" ".join(directive.groups(""))), ignore_case=True)
    if span is None:
        return None
    line = document.markdown.rfind("\n", 0, span.start) + 1
    return line if span.start - line <= _LONGEST_LEAD_IN else span.start
