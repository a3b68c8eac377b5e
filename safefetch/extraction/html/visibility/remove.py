"""Take concealed text out of a parsed page."""

from collections.abc import Iterable

from turbohtml import Document, Element, Node, Text

from safefetch.document import Notice
from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.loading import reveal_streamed, unwrap_noscript
from safefetch.extraction.html.visibility.markup import undrawn, words_in
from safefetch.extraction.html.visibility.page import Page
from safefetch.extraction.html.visibility.shadow import flatten_shadow_trees, shadow_roots
from safefetch.extraction.html.visibility.survey import Survey
from safefetch.extraction.html.visibility.svg import read_drawings

COLLAPSED = "data-safefetch-collapsed"
"""Set on the outermost element of each region that is kept although a reader must click to see it."""

_LEAVES_A_GAP = ("transparent", "invisible", "inkless", "camouflaged")


def remove_hidden(tree: Document, *, strict: bool) -> list[Notice]:
    """Leave in `<body>` only what a desktop reader sees or can click open.

    Parse with `scripting=True` and `allow_declarative_shadow_roots=False`: otherwise the parser spills
    some `<noscript>` content into the page, and keeps shadow trees where they cannot be read.
    """
    body = tree.select_one("body")
    if body is None:
        return []
    page = Page(tree, body)
    if not strict:
        reveal_streamed(body)
        unwrap_noscript(page)

    # Selectors are matched first, against the tree as a browser has it: `:nth-child` counts scripts too.
    drawings, outside_drawings = read_drawings(body)
    cascade = Cascade(page, _live_styles(tree), drawings, runs_scripts=page.has_scripts and not strict)
    removed = _remove([*flatten_shadow_trees(tree, page.budget), *outside_drawings])
    code, never_drawn = undrawn(body)
    _remove(code, count=False)
    removed += _remove(never_drawn)

    survey = Survey(page, cascade, strict)
    for element in body.select(f"[{COLLAPSED}]") + [body] * (body.attr(COLLAPSED) is not None):
        del element.attrs[COLLAPSED]
    for element in survey.collapsed:
        element.attrs[COLLAPSED] = ""
    for node, reason in survey.concealed.items():
        if isinstance(node, Element) and node.tag in ("html", "body"):
            removed += _remove(list(body))
        elif node.parent is tree.root or node.parent in survey.concealed:
            continue
        elif isinstance(node, Element) and node.tag in ("td", "th") and reason != "not displayed":
            removed += _remove(list(node))  # The cell still takes up its column.
        else:
            if reason in _LEAVES_A_GAP:
                node.insert_before(Text(" "))
            removed += _remove([node])
    if not removed:
        return []
    passages = "1 passage" if len(removed) == 1 else f"{len(removed):,} passages"
    message = f"Removed {passages} ({sum(removed):,} characters) that a reader of the page would not see."
    return [Notice("hidden_text_removed", message)]


def _live_styles(tree: Document) -> list[Element]:
    live = set(shadow_roots(tree).values())
    return [
        style
        for style in tree.iter_elements(("style", "link"))
        if (holder := style.closest("template,noscript")) is None or holder in live
    ]


def _remove(nodes: Iterable[Node], count: bool = True) -> list[int]:
    """Detach the nodes. Returns the length of each one that had words in it."""
    lengths = []
    for node in nodes:
        node.extract()
        if count and (text := words_in(node)) and any(map(str.isalnum, text)):
            lengths.append(len(text))
    return lengths
