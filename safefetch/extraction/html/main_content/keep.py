"""The steps that choose the main content: leave out menus, split into blocks, score, choose and prune."""

import numpy as np

from safefetch.extraction.html.main_content import omissions
from safefetch.extraction.html.main_content.choice import choose
from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.manuals import length_outside, rows_of_manual
from safefetch.extraction.html.main_content.measures import LETTERS_A_WORD, measure
from safefetch.extraction.html.main_content.model import shipped_model
from safefetch.extraction.html.main_content.prune import kept_rows
from safefetch.extraction.html.table import Numbers, PageTable
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Notice


def choose_main(seen: PageTable, *, title: str | None, lean: bool = False) -> tuple[Numbers, list[Notice]]:
    """Whether each row is main content, and a notice if real text is not. `lean` asks for the tight cut."""
    if (manual := rows_of_manual(seen)) is not None:
        return manual, _left_out_of_manual(seen, manual)
    page, menus = measure(seen, title)
    if not page.blocks.texts:
        return ~menus, []
    checkpoint()
    landmarks = Landmarks(page)
    keep = choose(page, landmarks, shipped_model(), lean=lean)
    is_main = kept_rows(seen, page.blocks, keep, frames=not lean) & ~menus
    return is_main, omissions.report(page, landmarks, keep, page.words[keep].sum())


def _left_out_of_manual(seen: PageTable, manual: Numbers) -> list[Notice]:
    if length_outside(seen, manual) < omissions.FEWEST_WORDS * LETTERS_A_WORD:
        return []
    page, _ = measure(seen, None, within=~manual)
    if not page.blocks.texts:
        return []
    kept_words = len("".join(seen.texts[manual].tolist())) / LETTERS_A_WORD
    return omissions.report(page, Landmarks(page), np.zeros(len(page.blocks), bool), kept_words)
