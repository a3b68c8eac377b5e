"""Content that looks hidden only because no script has run. A page can fake every one of these."""

import re

from turbohtml import Comment, Element, Text

from safefetch.extraction.html.visibility.page import Page, names
from safefetch.extraction.html.visibility.properties import Declarations

_SEGMENT = re.compile(r"(.*)S:([0-9a-f]+)")
_SWAP = re.compile(r'\$R[CRS]\("([^"]{1,80})","([^"]{1,80})"')
_ENTRANCE_NAME = re.compile(
    r"fade-?(in|up|down|left|right)|slide-?(in|up)|reveal|animat|scroll-trigger|in-?view|appear|lazy"
    r"|stagger|elementor-invisible|\b(wow|aos|sal|gsap)\b"
)
_ENTRANCE_ATTRIBUTE = re.compile(
    r"data-(aos|stagger|sal|w-id|sr\b|scroll|anim|reveal|fade|motion|framer-appear)"
)
_FURNITURE = "script,style,template,noscript,nav,header,footer,[hidden],svg"
_ASKS_FOR_SCRIPTS = re.compile(r"javascript|\bjs\b", re.I)
_SHORT = 200
"""A page with fewer characters than this has not said much yet."""


def reveal_streamed(body: Element) -> None:
    """Move each segment that React streamed into the place held for it, as its inline script would."""
    segments = [
        element for element in body.select('[id*="S:"]') if _SEGMENT.fullmatch(element.attr("id") or "")
    ]
    if not segments:
        return
    holders = {holder.attr("id"): holder for holder in body.select("template[id]")}
    swaps: dict[str, str] = {}
    for script in body.iter_elements("script"):
        for first, second in _SWAP.findall(script.text):
            swaps |= {first: second, second: first}
    for segment in segments:
        # Rows and cells arrive inside a hidden table.
        wrapper = segment.closest("table[hidden]") if segment.tag in ("tbody", "tr", "colgroup") else segment
        if wrapper is None or wrapper.attr("hidden") is None:
            continue
        name = segment.attr("id") or ""
        places = (swaps.get(name), name.replace("S:", "B:"), name.replace("S:", "P:"))
        holder = next((holders.pop(place) for place in places if place in holders), None)
        if holder is None or holder.parent is None or wrapper in holder.ancestors:
            del wrapper.attrs["hidden"]
            continue
        _remove_placeholder(holder)
        holder.replace_with(*segment)
        wrapper.extract()


def _remove_placeholder(holder: Element) -> None:
    """The "Loading…" that stands between `<!--$?--><template>` and `<!--/$-->`."""
    opener = holder.previous_sibling
    if not (isinstance(opener, Comment) and opener.data == "$?"):
        return
    depth = 1
    while (node := holder.next_sibling) is not None:
        if isinstance(node, Comment):
            depth += node.data.startswith("$") - (node.data == "/$")
        if depth == 0:
            return
        node.extract()


def unwrap_noscript(page: Page) -> None:
    """Bring out the content of a page that has next to nothing outside `<noscript>`."""
    lengths = {element: _prose_length(element) for element in page.body.select("noscript")}
    candidates, inside = list(filter(lengths.get, lengths)), sum(lengths.values())
    if not inside:
        return
    outside, paragraphs = _outside(page.body, inside)
    is_bare = outside < _SHORT and not paragraphs
    if inside > 2 * outside if is_bare else inside >= max(5 * outside, 2 * _SHORT):
        for element in page.tree.select("head noscript") + candidates:
            if len(element) == 1 and isinstance(element[0], Text):  # A scripting parser leaves it as text.
                markup, element.tag = element.text, "div"
                element.set_inner_html(markup)
            element.unwrap()


def _prose_length(noscript: Element) -> int:
    text = " ".join(re.sub(r"<(style|script)\b[^<]*+|<[^<>]*+>", " ", noscript.text).split())
    return 0 if len(text) < 2 * _SHORT and _ASKS_FOR_SCRIPTS.search(text) else len(text)


def _outside(body: Element, enough: int) -> tuple[int, bool]:
    """How much text the page has, menus aside, and whether a sentence is among it. Stops at `enough`."""
    total, has_sentence, pending = 0, False, [body]
    while pending and total <= enough:
        for child in pending.pop():
            if isinstance(child, Text):
                text = child.data.strip()
                total += len(text)
                has_sentence |= len(text) > 15 and not re.search(r"(?i)loading|javascript|wait", text)
            elif isinstance(child, Element) and not child.matches(_FURNITURE):
                pending.append(child)
    return total, has_sentence


def is_withheld(element: Element, fades: bool, page: Page) -> bool:
    """Whether this is the page itself, held back until it is ready to be seen."""
    if element.tag in ("html", "body") or any(element.attr(f"{p}-cloak") is not None for p in ("v", "ng")):
        return True
    return (fades and page.mains == [element]) or _is_the_content(element, fades, page)


def _is_the_content(element: Element, fades: bool, page: Page) -> bool:
    """Whether the page would have little left to say without this element."""
    if page.length(element) < _SHORT or not (fades or page.is_application):
        return False
    share = page.share(element)
    if share >= 0.5 and (
        element.tag in ("main", "article") or element.select_one("main,article,h1,[role=main]")
    ):
        return fades or share >= 0.7
    is_long = page.length(element) >= 5 * _SHORT and len(element.select("p,li,h2,h3,a")) >= 10
    return page.is_application and (share >= 0.7 if is_long else fades and share >= 0.9)


def has_entrance(element: Element, declared: Declarations, reason: str, page: Page) -> bool:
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
    return reason == "transparent" and page.is_application and in_flow and bool(is_poised)
