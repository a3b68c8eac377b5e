"""Pages by documentation generators. Their markup says where the author's text is, so nothing is guessed."""

import numpy as np

from safefetch.extraction.html.table import Numbers, PageTable, integers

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
    ".tsd-page-toolbar ~ .container-main > .col-content",  # TypeDoc
    ".flex-box > .flex-content > main",  # Javadoc 15 to 22
    ".class-declaration-page main",  # later Javadoc
    ".package-declaration-page main",
    ".header + .contentContainer",  # earlier Javadoc
    "#top ~ .header + .contents",  # Doxygen
    "#doc-content > .header + .contents",  # Doxygen with a tree view
    ".swagger-ui:not(.swagger-container)",
    ".redoc-wrap > .api-content",
    ".content > .markdown-section",  # docsify
)
_CONTAINER = ", ".join(f"{selector}:is(div, article, main, section)" for selector in _CONTAINERS)
# Javadoc and Doxygen put the name of the class in a box before the content element.
_TITLE = ".header > .headertitle, .header > .title, .header > .subTitle"
_FRAME = "a[href], button, label, select, nav, [role=navigation], .sphinxsidebar"
_FRAME_LENGTH = 400  # A theme's own banners and footer may have this many characters outside links.
_SENTENCE_LENGTH = 60


def rows_of_manual(seen: PageTable) -> Numbers | None:
    """If the page is such a manual, whether each row belongs to its content."""
    containers = seen.select(_CONTAINER)
    if len(containers) != 1:
        return None
    content = containers[0]
    length = len(seen.text_of(content).strip())
    if not length or length_outside(seen, seen.inside([content])) > length + _FRAME_LENGTH:
        return None  # The element is only a corner of some other page.

    # Some themes put the headline just before the content element.
    parts, main = [content, *seen.select(_TITLE)], seen.closest(content, "main")
    headline = seen.first("h1", main) if main and not seen.first("h1", content) else None
    if headline and headline not in seen.ancestors(content):
        parts.append(headline)
    keep: Numbers = seen.inside(parts) | seen.around(parts)
    controls = seen.outermost("nav, [role=navigation], form", [content])
    if sum(len(seen.text_of(control).strip()) for control in controls) < length / 2:
        keep &= ~seen.inside(controls)
    return keep


def length_outside(seen: PageTable, rows: Numbers) -> int:
    """The characters outside the marked rows that are not the theme's links and navigation."""
    is_theme = seen.inside(seen.select(_FRAME))
    # A theme has no sentences in its navigation, as one that was left open has, and no `main` of its own.
    unlinked = np.flatnonzero(is_theme & ~rows & ~seen.inside(seen.select("a[href]")))
    is_theme[unlinked] = integers(map(len, map(str.strip, seen.texts[unlinked]))) < _SENTENCE_LENGTH
    mains = seen.outermost("main, [role=main]")
    is_theme &= ~seen.inside(main for main in mains if not rows[main : seen.end[main]].any())
    return len(" ".join("".join(seen.texts[~(rows | is_theme)].tolist()).split()))
