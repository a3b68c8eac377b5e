"""Gives every row of a page a verdict, and cuts the table of what a reader sees from those verdicts."""

from enum import IntEnum
from time import monotonic
from typing import NamedTuple

import numpy as np

from safefetch.errors import FetchError
from safefetch.extraction.html.edits import Edits, text_row
from safefetch.extraction.html.sheets import FoundSheets
from safefetch.extraction.html.table import OTHER, Numbers, PageTable, empty_table
from safefetch.extraction.html.visibility.cascade import Cascade
from safefetch.extraction.html.visibility.depth import check_not_flattened
from safefetch.extraction.html.visibility.facts import PageFacts
from safefetch.extraction.html.visibility.observed import Observed
from safefetch.extraction.html.visibility.page_sheets import PageSheets
from safefetch.extraction.html.visibility.survey import Survey
from safefetch.extraction.html.visibility.svg import read_drawings
from safefetch.extraction.html.visibility.tally import Tally
from safefetch.extraction.html.visibility.typesetting import Typesetting
from safefetch.extraction.html.visibility.undrawn import undrawn
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import ending_by
from safefetch.text.document import Notice

_LEAVES_A_GAP = ("transparent", "invisible", "inkless", "camouflaged", "unseen")


class Verdict(IntEnum):
    SHOWN = 0
    COLLAPSED = 1
    """The outermost element of a region that a reader must click to see. What it holds is `SHOWN`."""
    GAP = 2
    """Hidden, but it takes up room, so the words on either side of it stay apart."""
    HIDDEN = 3


class Appearance(NamedTuple):
    verdicts: Numbers
    """A `Verdict` for each row of the page's first table."""
    typesetting: Typesetting | None = None
    """A page with no body has none."""


def judge_visibility(
    page: PageTable,
    found: FoundSheets,
    *,
    strict: bool,
    observed: Observed | None = None,
    opens_menus: bool = False,
) -> tuple[Appearance, list[Notice]]:
    """How a page looks to a reader, and notices of hidden words and unread sheets."""
    if any(sheet.chain for sheet in found.sheets):
        # Linked sheets never fail a page. If they cost too much, it is judged without them.
        try:
            with ending_by(_share_of(found.deadline)):
                return _judge(page, found, strict, opens_menus)
        except FetchError as error:
            if error.code not in ("too_large", "deadline_exceeded"):
                raise
        found = found.without_linked()
    return _judge(page, found, strict, opens_menus, observed)


def _judge(
    page: PageTable, found: FoundSheets, strict: bool, opens_menus: bool, observed: Observed | None = None
) -> tuple[Appearance, list[Notice]]:
    verdicts = np.full(len(page), Verdict.HIDDEN, np.uint8)
    body = next((row for row in page.child_elements(0) if page.tag[row] == "body"), None)
    if body is None:  # A frameset has no body.
        return Appearance(verdicts), []

    # 1. Set aside what is never drawn. Such elements stay, empty, for the rules that look at siblings.
    drawings, outside_drawings = read_drawings(page, body)
    check_not_flattened(page, outside_drawings)
    code, fallback = undrawn(page, body)
    never_drawn = [*page.tree.unslotted, *outside_drawings, *fallback]
    tally = Tally(page)
    tally.discard(code)
    tally.count(never_drawn)
    in_body = page.inside([body])
    is_drawn = in_body & ~page.inside(code + never_drawn)
    judged = is_drawn | (page.is_element & is_drawn[page.parents] & in_body)
    judged[0], judged[page.tree.unslotted] = True, False
    drawn = page.only(judged)

    # 2. Judge the rest by its styles.
    facts = PageFacts(drawn, observed)
    sheets = PageSheets(found, page.tree, page.tag_names, facts.budget)
    facts.has_unread_styles = sheets.unread > 0
    drawing_elements = [page.element[row] for row in drawings]
    cascade = Cascade(facts, sheets, drawing_elements, runs_scripts=facts.has_scripts and not strict)
    survey = Survey(facts, cascade, strict, opens_menus)

    # 3. Write down the verdicts, by the rows of the whole page.
    origin = drawn.origins.data
    hidden, gaps = [], []
    for row, reason in checked(survey.concealed.items()):
        tag = drawn.tag[row]
        if tag in ("html", "body"):
            rows = page.children(body)
        elif drawn.parent[row] in survey.concealed or not is_drawn[origin[row]]:
            continue
        elif tag in ("td", "th") and reason != "not displayed":
            rows = page.children(origin[row])  # The cell still takes up its column.
        else:
            rows = [origin[row]]
            gaps += rows if reason in _LEAVES_A_GAP else []
        hidden += rows
    tally.count(hidden)
    is_shown = is_drawn & ~page.inside(hidden)
    verdicts[is_shown] = Verdict.SHOWN
    verdicts[[origin[row] for row in survey.collapsed if is_shown[origin[row]]]] = Verdict.COLLAPSED
    verdicts[[row for row in gaps if is_shown[page.parents[row]]]] = Verdict.GAP
    typesetting = Typesetting(cascade, is_complete=not sheets.unread, deadline=_share_of(found.deadline))
    notices = tally.notices() + ([_incomplete(sheets.unread)] if sheets.unread else [])
    return Appearance(verdicts, typesetting), notices


def _share_of(deadline: float) -> float:
    """When a third of the time left has passed. The rest is for reading the page."""
    return (2 * monotonic() + deadline) / 3


def _incomplete(count: int) -> Notice:
    sheets = "1 stylesheet was" if count == 1 else f"{count:,} stylesheets were"
    return Notice("styles_incomplete", f"{sheets} not read, so text that the page hides may be included.")


def visible_part(page: PageTable, appearance: Appearance) -> PageTable:
    """The table of what a reader sees or can click open. Its first row is the `<body>`."""
    verdicts, typesetting = appearance
    keep = (verdicts != Verdict.HIDDEN) & ~page.has_tag(frozenset({OTHER}))
    if typesetting is None or not keep.any():
        return empty_table()
    edits = Edits(page)
    for row in np.flatnonzero(verdicts == Verdict.GAP).tolist():
        edits.substitute(row, text_row(" "))
    for row in np.flatnonzero(verdicts == Verdict.COLLAPSED).tolist():
        edits.mark(row, collapsed=True)
    typesetting.spell_out(edits, (verdicts <= Verdict.COLLAPSED).data)
    return edits.apply(keep)
