"""The links that a crawl may follow from a page: all that a reader could click, and no others.

Sites plant links that no reader sees, to catch crawlers. So links come from the visible table, like text.
"""

import re
from collections.abc import Callable, Iterator

import numpy as np
from turbohtml import Document, Element

from safefetch.extraction.html.frames import frame_address
from safefetch.extraction.html.links import absolute
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.html.visibility.submenus import submenu_labels
from safefetch.extraction.loops import checked
from safefetch.text.document import MAX_LINKS
from safefetch.text.onward import PageLeads

_NOFOLLOW = re.compile(r"(?<![\w:-])(?<!: )(?:nofollow|none)(?![\w-])", re.IGNORECASE)
_ROUTES = ("/", "!")
"""A fragment that starts so is another page to an application's scripts."""
_LABEL_ROWS = 200
_MOST_NAMES = 50


def page_leads(
    tree: Document,
    base: str | None,
    page: PageTable,
    seen: PageTable,
    with_menus_open: Callable[[], PageTable],
    *,
    strict: bool,
) -> PageLeads:
    """`with_menus_open` judges the page a second time, which is needed only if a menu has unseen links."""
    references = _references(seen, page)
    if _may_be_folded_away(page, seen, references | {"": None}, strict):
        references |= _references(with_menus_open(), page)
    urls = dict.fromkeys(absolute(reference, base) for reference in checked(references))
    metas = tree.select("meta[name][content]:not(template *)")
    names = [meta.attr("name") or "" for meta in metas if _NOFOLLOW.search(meta.attr("content") or "")]
    canonical = tree.select_one("head > link[rel~=canonical i][href]")
    return PageLeads(
        tuple([url for url in urls if url and url.startswith(("https://", "http://"))][:MAX_LINKS]),
        tuple(dict.fromkeys(name.strip().lower()[:100] for name in names))[:_MOST_NAMES],
        absolute(canonical.attr("href") or "", base) if canonical else None,
    )


def _may_be_folded_away(page: PageTable, seen: PageTable, known: dict[str, None], strict: bool) -> bool:
    """Whether a link that is not seen lies in a closed submenu. Strict visibility closes all that folds."""
    is_seen = np.zeros(len(page) + 1, bool)
    is_seen[seen.origins] = True  # An added row's origin is -1, which is the spare place.
    is_seen = is_seen[:-1]
    outermost = np.flatnonzero(~is_seen & is_seen[page.parents] & page.around(page.select("a")))
    return any(
        (strict or submenu_labels(page, box))
        and any(_reference(page.element[link]) not in known for link in _links_at(page, box))
        for box in checked(outermost.tolist())
    )


def _links_at(page: PageTable, box: int) -> list[int]:
    return [box] if page.tag[box] == "a" else page.select("a", box)


def _references(seen: PageTable, page: PageTable) -> dict[str, None]:
    references: dict[str, None] = {}
    rows = seen.select("a")
    for row, link in checked(zip(rows, seen.elements[rows].tolist(), strict=True)):
        reference = _reference(link)
        if reference and reference not in references and _may_follow(link) and _is_clickable(seen, row):
            references[reference] = None
    frames = (frame_address(seen, row) for row in checked(seen.select("iframe")))
    return references | dict.fromkeys(filter(None, (*frames, *_map_references(seen, page))))


def _reference(link: Element) -> str:
    href = link.attr("href") or ""
    location, _, fragment = href.partition("#")
    return href if fragment.startswith(_ROUTES) else location


def _may_follow(link: Element) -> bool:
    return "nofollow" not in (link.attr("rel") or "").lower().replace(",", " ").split()


def _is_clickable(seen: PageTable, link: int) -> bool:
    """Whether the link shows words, a picture, or an icon that its styles draw."""
    inside = range(link + 1, min(seen.end[link], link + _LABEL_ROWS))
    for row in inside:
        if seen.text[row].strip() or (seen.tag[row] in ("img", "svg") and not _is_speck(seen.element[row])):
            return True
    element = seen.element[link]
    if element.text.strip() or element.select_one("img"):  # It has a label, which is concealed.
        return False
    return bool(element.attr("aria-label") or element.attr("title")) or any(
        seen.attr(row, "class") for row in inside
    )


def _is_speck(picture: Element) -> bool:
    return any((picture.attr(side) or "").removesuffix("px") in ("0", "1") for side in ("width", "height"))


def _map_references(seen: PageTable, page: PageTable) -> Iterator[str]:
    """The areas of an image map are never drawn themselves, so they are seen if their picture is."""
    if areas := page.select("area"):
        pictures = (seen.element[row] for row in seen.select("img"))
        used = {picture.attr("usemap") for picture in pictures if not _is_speck(picture)}
        for row in checked(areas):
            holder = page.closest(row, "map")
            if holder and f"#{page.attr(holder, 'name')}" in used and _may_follow(page.element[row]):
                yield _reference(page.element[row])
