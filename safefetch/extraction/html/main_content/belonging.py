"""What mode `main` adds to the tight cut: the parts that belong to the content without looking like it.

A score for words gains little from a caption, a footnote or the last item of a list, but a reader who is
not shown one takes it that there is none. Each rule returns the blocks that it wants kept.
"""

import re

import numpy as np

from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.runs import between, following, latest, region, shifted
from safefetch.extraction.html.main_content.words import COLON
from safefetch.extraction.html.table import Numbers

_LIKELY = 0.17
_LEAD_BLOCKS = 12  # the most that a byline, a date and a picture put between a headline and its text
_LEAD_WORDS = 8
_BODY_WORDS = 40
_REPEAT_WORDS = 5  # a shorter line, such as a price or a date, means something new each time
_NOTES_HEADINGS = frozenset(
    {"references", "reference", "notes", "footnotes", "endnotes", "sources", "source", "citations"}
    | {"bibliography", "works cited", "quellen", "quelle", "literatur", "anmerkungen", "fußnoten"}
    | {"einzelnachweise", "références", "bibliographie", "referencias", "referências", "notas", "fuentes"}
    | {"note", "bibliografia", "bibliografía", "przypisy", "примечания", "источники", "литература"}
    | {"参考文献", "参考资料", "脚注", "出典", "각주", "further reading", "external links", "weblinks"}
)
_HEADING_PARTS = re.compile(r" (?:and|und|et|y|e) |[^\w ]|\d")
"""Cuts "7. Notes and references[edit]" into the names that it has."""


def widen(page: MeasuredPage, landmarks: Landmarks, tight: Numbers, chances: Numbers) -> Numbers:
    likely = _likely(page, landmarks, chances) & ~landmarks.promotion(tight)
    keep = tight | likely & ~_repeats(page, tight | likely)
    allowed = ~landmarks.unwanted(keep, trust_names=False)
    near = region(page, tight) | landmarks.in_article_of(tight)
    found = _body_text(page, tight) | near & (_captions(page, landmarks) | _exhibits(page, landmarks, keep))
    keep |= found & allowed | lead_and_notes(page, landmarks, tight, allowed)
    keep |= _fact_boxes(page, landmarks, tight)
    keep |= _other_halves(page, landmarks, keep) & near & allowed
    keep |= _introduced_lists(page, landmarks, keep) & allowed
    keep = _whole_lists(page, landmarks, tight, keep)
    keep |= _headings(page, landmarks, keep) & allowed
    return keep


def lead_and_notes(page: MeasuredPage, landmarks: Landmarks, keep: Numbers, allowed: Numbers) -> Numbers:
    """These belong to the content even in a header or a footer, so a plain page needs them too."""
    found: Numbers = _lead(page, landmarks, keep, allowed) | _notes(page, landmarks, keep, allowed)
    return found


def _likely(page: MeasuredPage, landmarks: Landmarks, chances: Numbers) -> Numbers:
    """Blocks with a fair chance. Blocks that are marked up alike share their doubt, and a table is one."""
    shared = (chances + page.mean_among(page.peers, chances)) / 2
    likely: Numbers = page.mean_among(landmarks.unit, shared) > _LIKELY
    return likely


def _repeats(page: MeasuredPage, keep: Numbers) -> Numbers:
    """Sentences that an earlier kept block has already said, unless one opens a section of its own."""
    is_copy = page.first_occurrence < np.arange(len(keep))
    opens = shifted((page.heading > 0) & keep & ~is_copy, -1)
    repeats: Numbers = is_copy & keep[page.first_occurrence] & (page.words > _REPEAT_WORDS) & ~opens
    return repeats


def _lead(page: MeasuredPage, landmarks: Landmarks, keep: Numbers, allowed: Numbers) -> Numbers:
    """The headline, and the sentences between it and the text."""
    lead = np.zeros(len(keep), bool)
    if (headline := landmarks.headline) is not None:
        near = slice(headline, headline + _LEAD_BLOCKS)
        ahead = np.cumsum((keep & page.is_prose)[near]) < 2
        lead[near] = ahead & (page.words[near] > _LEAD_WORDS) & (page.linked[near] < 0.5)
        lead[headline] = True
        # A box with only the headline and such sentences is their own, whatever it is called.
        box = page.blocks_in(page.groups[0][headline])
        lead &= allowed | box & ~(box & keep & page.is_prose).any()
    return lead


def _body_text(page: MeasuredPage, keep: Numbers) -> Numbers:
    """Text that stands beside the kept paragraphs with no box of its own, as an author's does."""
    outline, owner = page.blocks.outline, page.blocks.owner
    home = outline.nearest(~outline.having("p", "li", "ul", "ol", "blockquote", "dl", "dt", "dd"))[owner]
    kept = np.bincount(home, page.words * (keep & page.is_prose))[home]
    is_body = (kept > _BODY_WORDS) & (page.mean_among(home, keep) > 0.5)
    text: Numbers = is_body & (page.linked < 0.7)
    return text


def _captions(page: MeasuredPage, landmarks: Landmarks) -> Numbers:
    """A teaser's caption is a link, and an article's is not."""
    captions: Numbers = landmarks.caption & (page.mean_below(page.linked)[page.blocks.owner] < 0.7)
    return captions


def _exhibits(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Tables and code, and the definitions and quotations that kept text surrounds."""
    quoted = page.blocks.outline.within("blockquote")[page.blocks.owner]
    exhibits: Numbers = landmarks.tabular | landmarks.code | (landmarks.definition | quoted) & between(keep)
    return exhibits


def _fact_boxes(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Lists and tables in an `<aside>` that interrupts the text. A box of teasers would have links."""
    outline = page.blocks.outline
    box = outline.nearest(outline.having("aside"))[page.blocks.owner]
    is_data = page.mean_among(box, (landmarks.list > 0) | landmarks.tabular) > 0.5
    boxes: Numbers = (box > 0) & is_data & (page.mean_among(box, page.linked) < 0.2) & between(keep)
    return boxes


def _notes(page: MeasuredPage, landmarks: Landmarks, keep: Numbers, allowed: Numbers) -> Numbers:
    """Footnotes and references after the start of the text, known by their name or their heading."""
    headings = ((page.heading > 0) & (page.length < 40)).nonzero()[0]
    titled = np.zeros(len(keep), bool)
    titled[headings] = [_names_notes(page.blocks.texts[at]) for at in headings]
    notes = landmarks.note
    if titled.any():  # A last section has no heading to end it, so it ends with the heading's own box.
        heading = latest(page.heading > 0)
        end = page.blocks.outline.end[page.groups[0][heading]]
        # Comments may follow in that box. Notes that lie in a footer have their heading there too.
        is_in_place = (allowed | ~allowed[heading]) & ~landmarks.furniture
        notes = notes | titled[heading] & (page.blocks.owner < end) & is_in_place
    after: Numbers = notes & np.logical_or.accumulate(keep)
    return after


def _names_notes(heading: str) -> bool:
    names = {part.strip() for part in _HEADING_PARTS.split(heading.lower().partition("[")[0])} - {""}
    return bool(names) and names <= _NOTES_HEADINGS


def _other_halves(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """The first paragraph under a kept heading, and the title over a kept table."""
    outline, owner = page.blocks.outline, page.blocks.owner
    is_own_text = outline.having("p")[owner] | (owner == shifted(outline.parent[owner], -1))
    headed = shifted(keep & (page.heading > 1), -1) & is_own_text
    over_table = shifted(keep & landmarks.tabular, 1)
    halves: Numbers = headed | over_table
    return halves


def _introduced_lists(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """A list, even of links alone, that comes straight after kept text in the same element."""
    outline, lists = page.blocks.outline, landmarks.list
    before = np.maximum(latest(lists != shifted(lists, -1)) - 1, 0)
    beside = outline.parent[page.blocks.owner[before]] == outline.parent[lists]
    in_text = page.mean_below(keep)[outline.parent[lists]] > 0.5
    announced = keep[before] & (page.last_character[before] == COLON)
    follows = keep[before] | (page.heading[before] > 0) & keep[np.maximum(before - 1, 0)]
    introduced: Numbers = (lists > 0) & (announced | beside & in_text & follows)
    return introduced


def _whole_lists(page: MeasuredPage, landmarks: Landmarks, tight: Numbers, keep: Numbers) -> Numbers:
    """The choice, with every item of a list in it or none. A few doubtful items do not bring in the rest."""
    lists, item = landmarks.list, landmarks.item
    shown = np.bincount(item, keep)[item] > 0
    wanted = (np.bincount(lists, tight)[lists] > 0) | (page.mean_among(lists, shown) > 0.3)
    return np.where(lists > 0, wanted & (keep | ~shown), keep)


def _headings(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Headings that kept text follows."""
    headings: Numbers = (page.heading > 0) & (landmarks.list == 0) & keep[following(page.heading == 0)]
    return headings
