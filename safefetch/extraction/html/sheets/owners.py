"""The `<style>` and `<link>` elements whose sheets are in force once a page has loaded (HTML, 4.6.7.23)."""

import re
from collections.abc import Iterator

from turbohtml import Element, Namespace

from safefetch.extraction.css.conditions import media_matches
from safefetch.extraction.css.syntax import normalise
from safefetch.extraction.html.shadow import shadow_roots
from safefetch.extraction.loops import checked

# To load a sheet without holding up the page, a link starts as a preload or for print, and changes itself.
_SETS_ITSELF = re.compile(
    r"""\b(rel|media)(?:\s*+=|["']\s*+,)\s*+["']([^"']*+)["']|removeAttribute\(["'](media)["']"""
)


def sheet_owners(root: Element) -> Iterator[Element]:
    """The elements in the order of the page."""
    templates = set(shadow_roots(root).values())
    chosen = root.select_one("meta[http-equiv=default-style i][content]:not(template *)")
    preferred = chosen.attr("content") if chosen else None
    for owner in checked(root.iter_elements(("style", "link"))):
        relations = _once_loaded(owner, "rel").lower().split() if owner.tag == "link" else ["stylesheet"]
        if "stylesheet" not in relations or not _is_enabled(owner):
            continue
        holder = owner.closest("template,noscript")
        if holder is not None and holder not in templates:
            continue
        # Sheets with titles are sets that a reader can choose among. The first that is no alternate is on.
        title = owner.attr("title") if holder is None else None
        if title and "alternate" not in relations:
            preferred = preferred or title
        is_chosen = title == preferred if title else "alternate" not in relations
        if is_chosen and media_matches(normalise(_once_loaded(owner, "media"))):
            yield owner


def _is_enabled(owner: Element) -> bool:
    kind = (owner.attr("type") or "text/css").lower()
    if owner.tag == "style":
        return kind == "text/css"
    is_css = kind.partition(";")[0].strip() == "text/css"
    return is_css and owner.attr("disabled") is None and owner.namespace is Namespace.HTML


def _once_loaded(owner: Element, name: str) -> str:
    value = owner.attr(name) or ""
    for changed, new_value, removed in _SETS_ITSELF.findall(owner.attr("onload") or ""):
        value = new_value if name in (changed, removed) else value
    return value
