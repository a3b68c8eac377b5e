"""Content that a browser never draws, whatever the styles say."""

from turbohtml import Namespace

from safefetch.extraction.html.table import OTHER, TEXT, PageTable
from safefetch.extraction.html.visibility.depth import check_not_flattened
from safefetch.extraction.loops import checked

_CODE = frozenset({"script", "style", "template"})
_UNDRAWN = frozenset({"noscript", "noembed", "noframes", "datalist", "title", "annotation", "annotation-xml"})
_REPLACED = frozenset({"iframe", "canvas", "video", "audio", "object", "progress", "meter"})
"""Their children are a fallback, for browsers that lack the element."""
_FIRST_CHILD_ONLY = frozenset({"semantics", "maction"})
_NOT_CONTAINERS = frozenset({"select", "optgroup"})
_ALL = ",".join(sorted(_CODE | _UNDRAWN | _REPLACED | _FIRST_CHILD_ONLY | _NOT_CONTAINERS))


def undrawn(page: PageTable, body: int) -> tuple[list[int], list[int]]:
    """The rows of the page's code, and then those of its comments, fallback content and other such text."""
    code: list[int] = []
    text: list[int] = []
    rows = page.select(_ALL, body)
    check_not_flattened(page, rows)
    for row in checked(rows):
        tag = page.tag[row]
        if tag in _CODE or tag.startswith("annotation"):
            code.append(row)
        elif tag in _UNDRAWN:
            text.append(row)
        elif tag in _FIRST_CHILD_ONLY and page.element[row].namespace is Namespace.MATHML:
            text += [child for child in page.child_elements(row) if "annotation" not in page.tag[child]][1:]
        elif tag in _NOT_CONTAINERS:
            text += [child for child in page.children(row) if page.tag[child] == TEXT]
        elif tag in _REPLACED and (tag != "object" or page.attr(row, "data") or page.attr(row, "type")):
            text += [child for child in page.children(row) if page.tag[child] != OTHER]
    is_comment = page.has_tag(frozenset({OTHER})) & page.inside([body]) & ~page.inside(code)
    return code, text + is_comment.nonzero()[0].tolist()
