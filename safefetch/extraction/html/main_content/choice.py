"""From each block's chance of being content to the blocks that stay.

The cut gives the best expected F1. The rules after it only add, and mend what a reader would mind more than
a score does: half a table, a hole in an article, a section without its heading, a manual without an example.
"""

import numpy as np

from safefetch.extraction.html.main_content.blocks import Numbers
from safefetch.extraction.html.main_content.features import latest
from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.page import Page

_PLAIN_CLASSES = 15
_PLAIN_BLOCKS = 20
_HOLE_CHANCE = 0.15


def choose(page: Page, chances: Numbers) -> Numbers:
    landmarks = Landmarks(page)
    keep = _best_cut(page, page.mean_among(landmarks.unit, chances))
    if landmarks.manual.any():
        keep = (landmarks.manual & ~landmarks.controls) | (keep & (page.heading == 1) & landmarks.main)
    elif page.names.classes <= _PLAIN_CLASSES or len(page.blocks) <= _PLAIN_BLOCKS:
        # Too little template for the model, which learned from real sites: drop only what has a reason to go.
        keep = (keep | ~landmarks.suspect) & ~landmarks.furniture
    else:
        keep |= _holes(page, landmarks, keep, chances)
        keep |= _reference_material(page, landmarks, keep)
        keep |= _headings(page, landmarks, keep)
    return _whole(landmarks, keep)


def choose_by_landmarks(page: Page) -> Numbers:
    """For pages too long to score."""
    landmarks = Landmarks(page)
    return _whole(landmarks, ~landmarks.furniture)


def _best_cut(page: Page, chances: Numbers) -> Numbers:
    order = np.argsort(-chances)
    words = page.words[order]
    content = np.cumsum(chances[order] * words)
    expected_f1 = 2 * content / (np.cumsum(words) + content[-1])
    keep: Numbers = chances >= chances[order[np.argmax(expected_f1)]]
    return keep


def _whole(landmarks: Landmarks, keep: Numbers) -> Numbers:
    """All of each unit that is kept in part, and everything rather than nothing."""
    whole: Numbers = np.bincount(landmarks.unit, keep)[landmarks.unit] > 0
    return whole if whole.any() else ~whole


def _holes(page: Page, landmarks: Landmarks, keep: Numbers, chances: Numbers) -> Numbers:
    """Running text between kept blocks, marked up as they are."""
    outline, owner = page.blocks.outline, page.blocks.owner
    before, after = latest(keep), _following(keep)
    flow = outline.parent[outline.nearest(~outline.having("li"))[owner]]
    between = keep[before] & keep[after] & (flow == flow[before]) & (flow == flow[after])
    like_kept = (page.mean_among(page.peers, keep) > 0.5) | outline.having("li")[owner]
    holes: Numbers = (
        between & like_kept & ((chances > _HOLE_CHANCE) | ((page.linked < 0.3) & (page.words > 5)))
    )
    return holes


def _reference_material(page: Page, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Code, data tables and definitions in the element that holds the content."""
    outline, owner = page.blocks.outline, page.blocks.owner
    kept_below = page.total_below(page.words * keep)
    region = np.flatnonzero(kept_below >= 0.9 * kept_below[0])[-1]
    inside = (owner >= region) & (owner < outline.end[region]) & ~landmarks.suspect
    between = keep[latest(keep)] & keep[_following(keep)]
    code = outline.having("pre")[owner]
    material = code | (between & landmarks.tabular)
    if (code & inside).any():
        material |= between | landmarks.tabular | outline.inside(outline.having("dl"))[owner]
    found: Numbers = inside & material
    return found


def _headings(page: Page, landmarks: Landmarks, keep: Numbers) -> Numbers:
    """Headings that kept text follows. The page's headline is the model's to judge: `title` carries it."""
    subheading = page.heading > 1
    found: Numbers = (
        subheading & keep[_following(~subheading)] & ~landmarks.suspect & (page.title_match < 0.5)
    )
    return found


def _following(marked: Numbers) -> Numbers:
    """The first marked block at or after each one, or else the last block."""
    return len(marked) - 1 - latest(marked[::-1])[::-1]
