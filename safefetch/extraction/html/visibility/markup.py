"""Content that a browser never draws, whatever the styles say."""

import re

from turbohtml import Document, Element, Namespace, Node, Text

from safefetch.extraction.html.visibility.limits import check_not_flattened

_CODE = frozenset({"script", "style", "template"})
_UNDRAWN = frozenset({"noscript", "noembed", "noframes", "datalist", "title", "annotation", "annotation-xml"})
_REPLACED = frozenset({"iframe", "canvas", "video", "audio", "object", "progress", "meter"})
"""Their children are a fallback, for browsers that lack the element."""
_FIRST_CHILD_ONLY = frozenset({"semantics", "maction"})
_NOT_CONTAINERS = frozenset({"select", "optgroup"})
_TAG = re.compile(r"<[^<>]*+>")


def undrawn(body: Element) -> tuple[list[Node], list[Node]]:
    """The page's code, and then its comments, fallback content and other text that is never drawn."""
    code: list[Node] = []
    text: list[Node] = []
    for element in body.iter_elements(_CODE | _UNDRAWN | _REPLACED | _FIRST_CHILD_ONLY | _NOT_CONTAINERS):
        tag = element.tag
        if not len(element):
            check_not_flattened([element])
        if tag in _CODE or tag.startswith("annotation"):
            code.append(element)
        elif tag in _UNDRAWN:
            text.append(element)
        elif tag in _FIRST_CHILD_ONLY and element.namespace is Namespace.MATHML:
            text += [
                child for child in element if isinstance(child, Element) and "annotation" not in child.tag
            ][1:]
        elif tag in _NOT_CONTAINERS:
            text += [child for child in element if isinstance(child, Text)]
        elif tag in _REPLACED and (tag != "object" or element.attr("data") or element.attr("type")):
            text += element
    found = body.xpath(".//comment() | .//processing-instruction()")
    text += [node for node in found if isinstance(node, Node)] if isinstance(found, list) else []
    return code, text


def words_in(node: Node) -> str:
    """The text that a removed node held. Comments and raw-text elements hold markup, which is not text."""
    text = node.text if isinstance(node, Element) else getattr(node, "data", "")
    return (_TAG.sub("", text) if "<" in text else text).strip()


def has_linked_styles(tree: Document) -> bool:
    """Web fonts and print styles are left out: they change no colour or box on the screen."""
    return any(
        re.search(r"\bstyle(sheet)?\b", f"{link.attr('rel')} {link.attr('as')}", re.I)
        and (link.attr("media") != "print" or link.attr("onload"))
        and not re.match(r"data:|(https?:)?//fonts\.", link.attr("href") or "//fonts.")
        for link in tree.select("link")
    )
