"""What both writers need to know about an element."""

import re

from turbohtml import Element

from safefetch.text.neutralise import one_line

MAX_ALT = 150
COLLAPSED = "data-safefetch-collapsed"
"""The attribute that `html` mode writes on a region that a reader must click to see."""

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
LISTS = frozenset(("ul", "ol", "menu", "dir"))
BLOCKS = frozenset(
    (
        *HEADINGS,
        *LISTS,
        *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
        *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
        *("hgroup", "hr", "legend", "li", "main", "nav", "p", "pre", "search", "section", "summary"),
        *("table", "tbody", "td", "tfoot", "th", "thead", "tr"),
    )
)
STRIKES = frozenset(("s", "del", "strike"))
BOXES = frozenset(("button", "label", "optgroup", "option", "select", "svg", "text", "foreignObject"))
"""These are drawn apart from their neighbours, whether or not white space lies between."""
UNWRITTEN = frozenset(("script", "style", "template", "title", "desc", "metadata", "rp", "iframe"))

_FILE_NAME = re.compile(r"\S+\.(?:png|jpe?g|gif|webp|svg|avif)|https?://\S+|image|img|photo|icon", re.I)
_NUMBER = re.compile(r"\s*\+?([0-9]{1,9})")


def integer(element: Element, attribute: str, default: int) -> int:
    """An attribute read as HTML reads a non-negative integer."""
    number = (value := element.attr(attribute)) and _NUMBER.match(value)
    return int(number[1]) if number else default


def alt_text(image: Element) -> str:
    """What an image says, bounded, since a reader doesn't see it. Empty for a spacer or a file name."""
    alt = image.attr("alt")
    if not alt or min(integer(image, "width", 3), integer(image, "height", 3)) < 3:
        return ""
    alt = one_line(alt, MAX_ALT)
    return "" if _FILE_NAME.fullmatch(alt) else alt
