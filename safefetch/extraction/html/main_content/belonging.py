"""What mode `main` adds to the tight cut: the parts that belong to the content without looking like it.

A score for words gains little from a caption, a footnote or the last item of a list, but a reader who is
not shown one takes it that there is none. Each rule returns the blocks that it wants kept.
"""

import numpy as np

from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.runs import between, following, latest, region, shifted
from safefetch.extraction.html.main_content.words import COLON
from safefetch.extraction.html.table import Numbers

_LIKELY = 0.15
_LEAD_BLOCKS = 12  # the most that a byline, a date and a picture put between a headline and its text
_LEAD_WORDS = 8
_BODY_WORDS = 40
_REPEAT_WORDS = 5  # a shorter line, such as a price or a date, means something new each time
_NOTES_HEADINGS = frozenset(
    {"references", "reference", "notes", "footnotes", "endnotes", "sources", "source", "citations"}
    | {"bibliography", "works cited", "quellen", "quelle", "literatur", "anmerkungen", "fußnoten"}
    | {"einzelnachweise", "références", "bibliographie", "referencias", "referências", "notas", "fuentes"}
    | {"note", "bibliografia", "bibliografía", "przypisy", "примечания", "источники", "литература"}
    | {"参考文献", "参考资料", "脚注", "出典", "각주"}
)


def widen(page: MeasuredPage, landmarks: Landmarks, tight: Numbers, chances: Numbers) -> Numbers:
    likely = _likely(page, landmarks, chances) & ~landmarks.promotion(tight)
    keep = tight | likely & ~_repeats(page, tight | likely)
    allowed = ~landmarks.unwanted(keep, trust_names=False)
    near = region(page, tight) | landmarks.in_article_of(tight)
    found = _lead(page, landmarks, tight) | _body_text(page, landmarks, tight)
    found |= near & (_captions(page, landmarks, keep) | _exhibits(page, landmarks, keep))
    keep |= found & allowed | _notes(page, landmarks, tight)
    keep |= _introduced_lists(page, landmarks, keep) & allowed
    keep = _whole_lists(page, landmarks, tight, keep)
    keep |= _headings(page, landmarks, keep) & allowed
    return keep


def _likely(page: MeasuredPage, landmarks: Landmarks, chances: Numbers) -> Numbers:
    """Blocks with a fair chance. Blocks that are marked up alike share their doubt, and a table is one."""
    shared = (chances + page.mean_among(page.peers, chances)) / 2
    likely: Numbers = page.mean_among(landmarks.unit, shared) > _LIKELY
    return likely


def _repeats(page: MeasuredPage, keep: Numbers) -> Numbers:
    """Sentences that an earlier kept block has already said."""
    first = page.first_occurrence
    repeats: Numbers = (first < np.arange(len(first))) & keep[first] & (page.words > _REPEAT_WORDS)
    return repeats


def _lead(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """The headline, and the sentences between it and the text."""
    lead = np.zeros(len(keep), bool)
    if (headline := landmarks.headline) is not None:
        near = slice(headline, headline + _LEAD_BLOCKS)
        ahead = np.cumsum((keep & page.is_prose)[near]) < 2
        lead[near] = ahead & (page.words[near] > _LEAD_WORDS) & (page.linked[near] < 0.5)
        lead[headline] = True
    return lead


def _body_text(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Text that stands beside the kept paragraphs with no box of its own, as an author's does."""
    outline, owner = page.blocks.outline, page.blocks.owner
    home = outline.nearest(~outline.having("p", "li", "ul", "ol", "blockquote", "dl", "dt", "dd"))[owner]
    kept = np.bincount(home, page.words * (keep & page.is_prose))[home]
    is_body = (kept > _BODY_WORDS) & (page.mean_among(home, keep) > 0.5)
    text: Numbers = is_body & (page.linked < 0.7)
    return text


def _captions(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """A teaser's caption is a link, and an article's is not."""
    captions: Numbers = landmarks.caption & (page.mean_below(page.linked)[page.blocks.owner] < 0.7)
    return captions


def _exhibits(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Tables and code, and the definitions and quotations that kept text surrounds."""
    quoted = page.blocks.outline.within("blockquote")[page.blocks.owner]
    exhibits: Numbers = landmarks.tabular | landmarks.code | (landmarks.definition | quoted) & between(keep)
    return exhibits


def _notes(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Footnotes and references after the start of the text, known by their name or their heading."""
    headings = ((page.heading > 0) & (page.length < 20)).nonzero()[0]
    titled = np.zeros(len(keep), bool)
    titled[headings] = [page.blocks.texts[at].lower().strip(" :") in _NOTES_HEADINGS for at in headings]
    notes = landmarks.note
    if titled.any():  # A last section has no heading to end it, so it ends with the heading's own box.
        heading = latest(page.heading > 0)
        end = page.blocks.outline.end[page.groups[0][heading]]
        notes = notes | titled[heading] & (page.blocks.owner < end) & ~landmarks.furniture
    after: Numbers = notes & np.logical_or.accumulate(keep)
    return after


def _introduced_lists(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """A list, even of links alone, that comes straight after kept text in the same element."""
    outline, lists = page.blocks.outline, landmarks.list
    before = np.maximum(latest(lists != shifted(lists, -1)) - 1, 0)
    beside = outline.parent[page.blocks.owner[before]] == outline.parent[lists]
    in_text = page.mean_below(keep)[outline.parent[lists]] > 0.5
    announced = keep[before] & (page.last_character[before] == COLON)
    plain = ~page.names.classed[lists] | (page.linked < 0.7)
    follows = keep[before] | (page.heading[before] > 0) & keep[np.maximum(before - 1, 0)]
    introduced: Numbers = (lists > 0) & (announced | beside & in_text & plain & follows)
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
