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
    r"""\b(rel|media)(?:\s*+=|["'`]\s*+,)\s*+["'`]([^"'`]*+)["'`]|removeAttribute\(["'`](media)["'`]"""
)


def sheet_owners(root: Element) -> Iterator[tuple[Element, bool]]:
    """The elements in the order of the page, each with whether it is sure to be in force."""
    templates = set(shadow_roots(root).values())
    candidates = []
    # Sheets with titles are sets that a reader can choose among. The first that is no alternate is on.
    preferred = ""
    for owner in checked(root.iter_elements(("style", "link", "meta"))):
        if owner.tag == "meta":
            if (owner.attr("http-equiv") or "").lower() == "default-style" and not owner.closest("template"):
                preferred = preferred or owner.attr("content") or ""
            continue
        relations = _once_loaded(owner, "rel").lower().split() if owner.tag == "link" else ["stylesheet"]
        if ("stylesheet" not in relations and not _runs_unread_script(owner)) or not _is_enabled(owner):
            continue
        holder = owner.closest("template,noscript")
        if holder is None or holder in templates:
            title = owner.attr("title") if holder is None else None
            if title and "alternate" not in relations:
                preferred = preferred or title
            candidates.append((owner, title, relations))
    for owner, title, relations in checked(candidates):
        if title == preferred if title else "alternate" not in relations:
            if "stylesheet" in relations and media_matches(normalise(_once_loaded(owner, "media"))):
                yield owner, True
            elif _runs_unread_script(owner):
                yield owner, False


def _runs_unread_script(owner: Element) -> bool:
    script = _onload(owner)
    return bool(script) and not _SETS_ITSELF.search(script)


def _onload(owner: Element) -> str:
    """A preload that does not say what it is for never loads."""
    script = owner.attr("onload")
    loads = script and (
        (owner.attr("as") or "").lower() == "style" or "stylesheet" in (owner.attr("rel") or "").lower()
    )
    return script if script and (loads or owner.tag == "style") else ""


def _is_enabled(owner: Element) -> bool:
    kind = (owner.attr("type") or "text/css").lower()
    if owner.tag == "style":
        return kind == "text/css"
    is_css = kind.partition(";")[0].strip() == "text/css"
    has_target = bool((owner.attr("href") or "").strip())
    return is_css and has_target and owner.attr("disabled") is None and owner.namespace is Namespace.HTML


def _once_loaded(owner: Element, name: str) -> str:
    value = owner.attr(name) or ""
    for changed, new_value, removed in _SETS_ITSELF.findall(_onload(owner)):
        value = new_value if name in (changed, removed) else value
    return value
