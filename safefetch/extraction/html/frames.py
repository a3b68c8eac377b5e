"""Tells a frame that holds content from one that tracks, advertises or is too small to read.

Without a browser, a frame's page is not fetched. The writers give a link to it, so that a model knows that
there is more.
"""

import re
from itertools import islice

from turbohtml import Element

from safefetch.extraction.html.edits import Edits, NewRow, text_row
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

_SMALLEST = 40
"""In pixels. Anything less is a tracker or a button."""
_PIXELS = re.compile(r"\s*+([0-9]{1,9})(?:\.[0-9]*+)?(?:px)?\s*+")
_STYLED_SIZE = re.compile(r"(?<![\w-])(width|height)\s*+:([^;!]*+)")
_BANNER_SIZES = frozenset(
    ((300, 250), (336, 280), (728, 90), (970, 90), (970, 250), (468, 60), (320, 50), (320, 100), (160, 600))
) | {(120, 600), (300, 600)}
_ADVERT = (
    r"(?<![a-z0-9])(?:ads?|adverts?|advertis\w++|ad(?:slot|unit|frame|server?|sense)|sponsored|consent)"
    r"(?![a-z0-9])"
)
_ADVERT_NAME = re.compile(_ADVERT)
_MACHINERY = re.compile(
    _ADVERT
    + r"|doubleclick|googlesyndication|googletagmanager|adsystem|adservice|adnxs|criteo|taboola|outbrain"
    r"|safeframe|captcha|turnstile|/plugins/(?:like|share|follow)|(?:tweet|follow)_button"
    r"|(?<![a-z])(?:pixel|beacon|tracker|tracking|analytics|(?:user|cookie)[-_]?sync)(?![a-z])"
)
_FRAME_SIZE = re.compile(r"\s*+([0-9]{0,9})[.0-9]*+\s*+([%*]?)")


def frame_address(table: PageTable, row: int) -> str | None:
    """The address of a visible `<iframe>`, as the page gives it. None if it holds no content."""
    frame = table.element[row]
    given = ((frame.attr(name) or "").strip() for name in ("src", "data-src", "data-lazy-src"))
    address = next(
        (value for value in given if value and not value.startswith(("about:", "data:", "javascript:", "#"))),
        None,
    )
    if not address or frame.attr("srcdoc") is not None or frame.attr("aria-hidden") == "true":
        return None
    styled = dict(_STYLED_SIZE.findall(frame.attr("style") or ""))
    width, height = (_pixels(styled.get(side) or frame.attr(side) or "") for side in ("width", "height"))
    if min(width, height) < _SMALLEST or (width, height) in _BANNER_SIZES:
        return None
    own_names = f"{_names(frame)} {frame.attr('name') or ''}"
    # A title is prose, in which "tracking" may be the subject.
    outer_names = [
        frame.attr("title") or "",
        *(_names(table.element[up]) for up in islice(table.ancestors(row), 2) if up),
    ]
    if is_machinery(address, own_names) or _ADVERT_NAME.search(" ".join(outer_names).lower()):
        return None
    return address


def is_machinery(address: str, names: str) -> bool:
    return _MACHINERY.search(f"{address.partition('?')[0]} {names}".lower()) is not None


def label_frames(table: PageTable, origins: dict[Element, str]) -> PageTable:
    """Quote the text of each frame under a line that says whose it is. Only a rendered page has any."""
    edits = Edits(table)
    frames = {row: origins[table.element[row]] for row in table.rows_of(origins)}
    # A selector may have picked something from inside a frame.
    for root in checked(table.roots if frames else ()):
        if around := next((row for row in table.ancestors(root) if row in frames), None):
            frames.setdefault(root, frames[around])
    for row, origin in checked(frames.items()):
        if table.text_of(row).strip():
            edits.wrap(
                row, row, NewRow("blockquote"), NewRow("p", holds=1), text_row(f"Frame from {origin}:")
            )
    return edits.apply()


def shown_frames(frameset: Element) -> list[Element]:
    """The `<frame>`s to which a frameset, and those inside it, give any room."""
    frames, pending = [], [frameset]
    while pending:
        checkpoint()
        element = pending.pop()
        if element.tag == "frame":
            frames.append(element)
            continue
        children = [
            child for child in element if type(child) is Element and child.tag in ("frame", "frameset")
        ]
        rows, columns = (_has_room(element.attr(name) or "*") for name in ("rows", "cols"))
        # Frames fill the grid row by row. A frameset that gives no sizes is taken to show them all.
        is_sized = element.attr("rows") or element.attr("cols")
        slots = (row and column for row in rows for column in columns)
        pending += reversed(
            [child for child, shown in zip(children, slots, strict=False) if shown] if is_sized else children
        )
    return frames


def _has_room(sizes: str) -> list[bool]:
    parts = [size.groups() for part in sizes.split(",") if (size := _FRAME_SIZE.match(part))]
    is_full = sum(int(number or 0) for number, unit in parts if unit == "%") >= 100
    return [
        not is_full if unit == "*" else int(number or 0) > (0 if unit or len(parts) == 1 else 9)
        for number, unit in parts
    ]


def _pixels(length: str) -> float:
    found = _PIXELS.fullmatch(length)
    return int(found[1]) if found else float("inf")


def _names(element: Element) -> str:
    return f"{element.attr('id') or ''} {element.attr('class') or ''}"[:300]
