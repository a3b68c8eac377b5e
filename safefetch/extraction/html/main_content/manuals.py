"""Pages by documentation generators. Their markup says where the author's text is, so nothing is guessed."""

from safefetch.extraction.html.table import Numbers, PageTable

_CONTAINERS = (
    ".bodywrapper > .body",  # Sphinx: classic, Alabaster and their kin
    ".rst-content [role=main]",  # Read the Docs, for Sphinx and MkDocs
    "#furo-main-content",
    ".bd-article",  # PyData
    ".md-content__inner",  # Material for MkDocs
    ".col-md-9[role=main]",  # MkDocs
    ".theme-doc-markdown",  # Docusaurus
    ".vp-doc",  # VitePress
    ".theme-default-content",  # VuePress
    ".sl-markdown-content",  # Starlight
    ".td-content",  # Docsy
    ".article > .content > .doc",  # Antora
    ".page-wrapper > .page > .content > main",  # mdBook
    ".rustdoc #main-content",
)
_CONTAINER = ", ".join(f"{selector}:is(div, article, main, section)" for selector in _CONTAINERS)
_FRAME_LENGTH = 1200  # A theme's own banners and footer may have this many characters in paragraphs.


def rows_of_manual(seen: PageTable) -> Numbers | None:
    """If the page is such a manual, whether each row belongs to its content."""
    containers = seen.select(_CONTAINER)
    if len(containers) != 1:
        return None
    content = containers[0]
    length = len(seen.text_of(content).strip())
    elsewhere = _paragraph_length(seen, 0) - _paragraph_length(seen, content)
    if not length or elsewhere > length + _FRAME_LENGTH:
        return None  # The element is only a corner of some other page.

    # Some themes put the headline just before the content element.
    parts, main = [content], seen.closest(content, "main")
    headline = seen.first("h1", main) if main and not seen.first("h1", content) else None
    if headline and headline not in seen.ancestors(content):
        parts.append(headline)
    keep: Numbers = seen.inside(parts) | seen.around(parts)
    controls = seen.outermost("nav, [role=navigation], form", parts)
    if sum(len(seen.text_of(control).strip()) for control in controls) < length:
        keep &= ~seen.inside(controls)
    return keep


def _paragraph_length(seen: PageTable, root: int) -> int:
    return sum(len(seen.text_of(paragraph)) for paragraph in seen.outermost("p", [root]))
