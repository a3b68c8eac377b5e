"""Take concealed text out of a parsed page."""

from turbohtml import Document, Element, Node, Text

from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.limits import check_not_flattened
from safefetch.extraction.html.visibility.loading import reveal_streamed, unwrap_noscript
from safefetch.extraction.html.visibility.markup import undrawn, words_in
from safefetch.extraction.html.visibility.page import Page
from safefetch.extraction.html.visibility.shadow import flatten_shadow_trees, shadow_roots
from safefetch.extraction.html.visibility.survey import Survey
from safefetch.extraction.html.visibility.svg import read_drawings
from safefetch.text.document import Notice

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

    drawings, outside_drawings = read_drawings(body)
    check_not_flattened(outside_drawings)
    cascade = Cascade(page, _live_styles(tree), drawings, runs_scripts=page.has_scripts and not strict)
    unslotted = flatten_shadow_trees(tree, page.budget)
    code, fallback = undrawn(body)
    never_drawn = [*unslotted, *outside_drawings, *fallback]
    _hollow(code)
    removed = _hollow(never_drawn, count=True)

    survey = Survey(page, cascade, strict)
    for node in code + never_drawn:
        node.extract()
    for element in body.select(f"[{COLLAPSED}]") + [body] * (body.attr(COLLAPSED) is not None):
        del element.attrs[COLLAPSED]
    for element in survey.collapsed:
        element.attrs[COLLAPSED] = ""
    for node, reason in survey.concealed.items():
        if isinstance(node, Element) and node.tag in ("html", "body"):
            removed += _remove(list(body))
        elif node.parent in (None, tree.root) or node.parent in survey.concealed:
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


def _hollow(nodes: list[Node], count: bool = False) -> list[int]:
    """Take the text out of nodes, and leave elements in place: `:nth-child` and `+` still count them."""
    lengths = []
    for node in nodes:
        lengths += _lengths(node) if count else []
        if isinstance(node, Element):
            node.clear()
        else:
            node.extract()
    return lengths


def _remove(nodes: list[Node]) -> list[int]:
    return [length for node in nodes for length in _lengths(node.extract())]


def _lengths(node: Node) -> list[int]:
    """The length of the node's text, if it has any words."""
    text = words_in(node)
    return [len(text)] if any(map(str.isalnum, text)) else []
