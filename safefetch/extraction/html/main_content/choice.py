"""Decide which blocks stay.

The cut gives the best expected F1. The rules after it mend what a reader would mind more than a score does:
half a table, a hole in an article, a section without its heading, a manual without an example.
That is mode `lean`, and mode `main` adds to it.
"""

import numpy as np

from safefetch.extraction.html.main_content.belonging import lead_and_notes, widen
from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.model import Model
from safefetch.extraction.html.main_content.runs import between, following, latest, region
from safefetch.extraction.html.table import Numbers

MAX_SCORED_BLOCKS = 20_000
"""Longer pages are books and data dumps, unlike any that the model learned from."""
_PLAIN_CLASSES = 15
_PLAIN_BLOCKS = 20
_PLAIN_BLOCKS_A_CLASS = 40
_PLAIN_STRAY_LINKS = 10
_POSSIBLE = 0.15  # a chance too low for the cut, yet enough to fill a gap
_SOLID = 0.85
_COPY_WORDS = 13
_STORY_PARAGRAPHS = 3
_STORY_DISTANCE = 10  # blocks from the headline
_SCRAP_WORDS, _SCRAP_SHARE = 60, 0.25


def choose(page: MeasuredPage, landmarks: Landmarks, model: Model, *, lean: bool) -> Numbers:
    if len(page.blocks) > MAX_SCORED_BLOCKS:
        return _settled(page, landmarks, ~landmarks.furniture)
    chances = model.chances(page, landmarks)
    keep = _best_cut(page, page.mean_among(landmarks.unit, chances))
    keep |= _headline_story(page, landmarks, keep)
    unwanted = landmarks.unwanted(keep, trust_names=False)
    if _is_plain(page, keep | unwanted):
        plain = _settled(page, landmarks, ~landmarks.unwanted(keep, trust_names=True))
        return plain if lean else plain | lead_and_notes(page, landmarks, plain, plain)
    tight = _settled(page, landmarks, _mended(page, landmarks, keep, unwanted, chances))
    return tight if lean else _whole_tables(landmarks, widen(page, landmarks, tight, chances))


def _settled(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """The choice with its tables whole, and with the page's prose if it would otherwise be a scrap."""
    prose = page.is_prose & ~landmarks.furniture
    if page.words[keep].sum() < min(_SCRAP_WORDS, _SCRAP_SHARE * page.words[prose].sum()):
        keep = keep | prose
    return _whole_tables(landmarks, keep) if keep.any() else ~keep


def _whole_tables(landmarks: Landmarks, keep: Numbers) -> Numbers:
    whole: Numbers = np.bincount(landmarks.unit, keep)[landmarks.unit] > 0
    return whole


def _headline_story(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """The paragraphs under the page's headline, if the cut passed them all over for a feed or an advert."""
    story = np.zeros(len(keep), bool)
    if (headline := landmarks.headline) is None:
        return story
    prose = page.is_prose & ~landmarks.furniture
    prose[:headline] = False
    # A summary or a disclosure may come first, so the story is the first element with several paragraphs.
    home = page.groups[0]
    several = prose & (np.bincount(home, prose)[home] >= _STORY_PARAGRAPHS)
    if several[headline : headline + _STORY_DISTANCE].any():
        first = several.argmax()
        if not (keep & prose)[:first].any():
            story = prose & (home == home[first])
    passed_over: Numbers = story & ~(story & keep).any()
    return passed_over


def _mended(
    page: MeasuredPage, landmarks: Landmarks, keep: Numbers, unwanted: Numbers, chances: Numbers
) -> Numbers:
    keep = keep | _holes(page, keep, chances)
    near = region(page, keep) & ~unwanted
    if _is_api_reference(page, landmarks, keep):
        keep |= landmarks.main & ~unwanted
    elif (near & landmarks.code).any():
        keep |= near & _reference_material(page, landmarks, keep, chances)
    else:
        keep &= ~_copies(page, landmarks, keep)
    keep |= near & landmarks.tabular & between(keep)
    keep |= _headings(page, keep) & ~unwanted
    return keep


def _best_cut(page: MeasuredPage, chances: Numbers) -> Numbers:
    order = np.argsort(-chances)
    words = page.words[order]
    content = np.cumsum(chances[order] * words)
    expected_f1 = 2 * content / (np.cumsum(words) + content[-1])
    keep: Numbers = chances >= chances[order[np.argmax(expected_f1)]]
    return keep


def _is_plain(page: MeasuredPage, explained: Numbers) -> bool:
    """Whether there is too little template for the model, which learned from full-size sites, to go by."""
    blocks, classes = len(page.blocks), page.names.classes
    if blocks <= _PLAIN_BLOCKS or blocks > _PLAIN_BLOCKS_A_CLASS * max(classes, _PLAIN_CLASSES):
        return True
    return classes <= _PLAIN_CLASSES and bool(((page.linked > 0.7) & ~explained).sum() < _PLAIN_STRAY_LINKS)


def _is_api_reference(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> bool:
    """Whether the main landmark is nearly all kept, and much of it is definitions."""
    words = page.words * landmarks.main
    total = words.sum()
    return bool(words[keep].sum() > _SOLID * total and words[landmarks.definition].sum() > total / 3)


def _holes(page: MeasuredPage, keep: Numbers, chances: Numbers) -> Numbers:
    """Running text between kept blocks of the same element, marked up as they are."""
    outline, owner = page.blocks.outline, page.blocks.owner
    items = outline.having("li")
    flow = outline.parent[outline.nearest(~items)[owner]]
    enclosed = between(keep) & (flow == flow[latest(keep)]) & (flow == flow[following(keep)])
    like_kept = (page.mean_among(page.peers, keep) > 0.5) | items[owner]
    is_text = (page.linked < 0.3) & (page.words > 5)
    holes: Numbers = enclosed & like_kept & (is_text | (chances > _POSSIBLE))
    return holes


def _copies(page: MeasuredPage, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Paragraphs already kept from another element: a carousel's clones, a second layout, a quoted post."""
    outline, owner = page.blocks.outline, page.blocks.owner
    first, home = page.first_occurrence, outline.parent[owner]
    prose = (page.words > _COPY_WORDS) & ~(landmarks.code | landmarks.tabular | landmarks.definition)
    few = np.bincount(first)[first] <= 3  # more often, and it is a line that each item of a list carries
    copies: Numbers = prose & few & keep[first] & (home != home[first])
    return copies


def _reference_material(page: MeasuredPage, landmarks: Landmarks, keep: Numbers, chances: Numbers) -> Numbers:
    """What a technical page is read for, however little it looks like prose."""
    material = landmarks.code | landmarks.tabular | landmarks.definition | (page.heading == 1)
    enclosed = between(keep)
    # A manual is kept nearly solid, and its few gaps are notes and references. A forum's are its buttons.
    solid = keep.sum() > _SOLID * enclosed.sum()
    found: Numbers = material | (enclosed & (solid | (chances > _POSSIBLE)))
    return found


def _headings(page: MeasuredPage, keep: Numbers) -> Numbers:
    """Headings that kept text follows. One that `title` already gives is left to the model."""
    heading = (page.heading > 0) & (page.title_match < np.where(page.heading == 1, 0.1, 0.5))
    found: Numbers = heading & keep[following(page.heading == 0)]
    return found
