"""Recognises content that looks hidden only because no script has run.

Pages hold themselves back until they are ready, and fade parts in as the reader scrolls. Such content is
kept. A page can fake every one of these signs, so strict mode doesn't use them.
"""

import re

from turbohtml import Element

from safefetch.extraction.css.properties import Declarations
from safefetch.extraction.html.visibility.facts import BODY, PageFacts, names

_ENTRANCE_NAME = re.compile(
    r"fade-?(in|up|down|left|right)|slide-?(in|up)|reveal|animat|scroll-trigger|in-?view|appear|lazy"
    r"|stagger|elementor-invisible|\b(wow|aos|sal|gsap)\b"
)
_ENTRANCE_ATTRIBUTE = re.compile(
    r"data-(aos|stagger|sal|w-id|sr\b|scroll|anim|reveal|fade|motion|framer-appear)"
)
_NO_SCRIPTS_CLASS = re.compile(r"(?:[a-z]+[-_])?no[-_]?(?:js|script|javascript)", re.I)
_SHORT = 200
"""A page with fewer characters than this has not said much yet."""


def without_scripts(facts: PageFacts) -> re.Pattern[str]:
    """Finds the selectors that match only until a script changes the page's class from `no-js` to `js`."""
    classes = " ".join(facts.table.attr(row, "class") or "" for row in (0, BODY)).split()
    marks = [rf"\.{name}(?![-\w])" for name in sorted(set(filter(_NO_SCRIPTS_CLASS.fullmatch, classes)))[:2]]
    return re.compile("|".join([r"^(?:html|body|:root):not\(\.js\)", *marks]))


def is_withheld(row: int, fades: bool, facts: PageFacts) -> bool:
    """Whether this is the page itself, held back until it is ready to be seen."""
    element = facts.table.element[row]
    if element.tag in ("html", "body") or any(element.attr(f"{p}-cloak") is not None for p in ("v", "ng")):
        return True
    return (fades and facts.mains == [row]) or _is_the_content(row, fades, facts)


def _is_the_content(row: int, fades: bool, facts: PageFacts) -> bool:
    """Whether the page would have little left to say without this element."""
    if facts.length(row) < _SHORT or not (fades or facts.is_application):
        return False
    table, share = facts.table, facts.share(row)
    if share >= 0.5 and (
        table.tag[row] in ("main", "article") or table.first("main,article,h1,[role=main]", row)
    ):
        return fades or share >= 0.7
    is_long = facts.length(row) >= 5 * _SHORT and len(table.select("p,li,h2,h3,a", row)) >= 10
    return facts.is_application and (share >= 0.7 if is_long else fades and share >= 0.9)


def has_entrance(element: Element, declared: Declarations, reason: str, facts: PageFacts) -> bool:
    """Whether a transparent or invisible element is set to fade in."""
    if _ENTRANCE_NAME.search(names(element)) or any(map(_ENTRANCE_ATTRIBUTE.match, element.attrs)):
        return True
    # Tooltips and menus fade too, but they float above the page or are invisible as well.
    in_flow = (
        declared.get("position") not in ("absolute", "fixed")
        and declared.get("visibility", "visible") == "visible"
    )
    is_poised = re.search(r"opacity|\ball\b", declared.get("transition", "")) or re.match(
        r"translate|scale\(0?\.[5-9]", declared.get("transform", "")
    )
    return reason == "transparent" and facts.is_application and in_flow and bool(is_poised)
