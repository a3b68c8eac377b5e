"""Pages by documentation generators. Their markup says where the author's text is, so nothing is guessed."""

from turbohtml import Document, Element

from safefetch.extraction.html.elements import outermost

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
# The tag test goes first because it is cheap, and most elements fail it.
_CONTAINER = f":is(div, article, main, section):is({', '.join(_CONTAINERS)})"
_FRAME_LENGTH = 1200  # characters of paragraphs that a theme's own banners and footer may come to


def keep_manual(tree: Document) -> bool:
    """If the page is such a manual, remove all but its content element and return True."""
    containers = tree.select(_CONTAINER)
    if len(containers) != 1:
        return False
    content = containers[0]
    length = len(content.text.strip())
    elsewhere = _paragraph_length(tree) - _paragraph_length(content)
    if not length or elsewhere > length + _FRAME_LENGTH:
        return False  # only a corner of some other page

    # Some themes put the headline just before the content element.
    main = content.closest("main")
    headline = main.select_one("h1") if main and not content.select_one("h1") else None
    if headline and headline not in content.ancestors:
        content.insert(0, headline.extract())
    controls = outermost(content, "nav, [role=navigation], form")
    if sum(len(control.text.strip()) for control in controls) < length:
        for control in controls:
            control.extract()
    for element in (content, *content.ancestors):
        if not isinstance(element, Element) or element.tag == "body":
            break
        for sibling in [*element.previous_siblings, *element.next_siblings]:
            sibling.extract()
    return True


def _paragraph_length(root: Document | Element) -> int:
    return sum(len(paragraph.text) for paragraph in root.select("p:not(p *)"))
