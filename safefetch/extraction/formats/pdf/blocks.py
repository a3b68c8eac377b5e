"""A page's words as headings, paragraphs, list items, code and tables, in reading order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from safefetch.extraction.formats.pdf.drawn_tables import with_drawn_tables
from safefetch.extraction.formats.pdf.hyphenation import BREAK
from safefetch.extraction.formats.pdf.layout import Region
from safefetch.extraction.formats.pdf.lines import (
    Line,
    box_of,
    drawn_lines,
    is_level,
    is_right_to_left,
    left_of,
    shown_lines,
    tallest,
)
from safefetch.extraction.formats.pdf.margins import with_margins_joined
from safefetch.extraction.formats.pdf.placing import place_words
from safefetch.extraction.formats.pdf.tables import table_rows
from safefetch.extraction.formats.pdf.words import Word
from safefetch.extraction.loops import checked

_PARAGRAPH_GAP = 1.3  # times the usual distance between lines
_WIDEST_LEADING = 2.6  # times the size of the type
_CODE_SIGNS = re.compile(r"[{}()\[\];=<>_*\\$#|]")
_WIDEST_LINE_STEP = 1.45
_FEW_LINES = 3
_HEADING_SIZE = 1.3  # times the usual size of type
_MOST_WORDS_A_HEADING = 6


@dataclass(eq=False)
class Block:
    kind: str
    """`heading`, `paragraph`, `list_item`, `code` or `table`."""
    lines: list[Line]
    depth: int = 0
    """A list item's, from 0."""
    rows: list[list[list[Line]]] = field(default_factory=list)
    bookmark: int | None = None
    """The number of the bookmark that leads to this heading."""


def monospace_is_code(words: list[Word]) -> bool:
    """False for pages from a typewriter, whose prose is monospace too."""
    text = "".join([word.text for word in words if word.is_monospace])
    is_nearly_all = len(text) > 0.9 * sum(len(word.text) for word in words)
    return not is_nearly_all or len(_CODE_SIGNS.findall(text)) > 0.04 * len(text)


def find_blocks(words: list[Word], regions: list[Region], *, marks_code: bool) -> list[Block]:
    placed = place_words(words, regions)
    if placed is None:
        return list(_running_text(drawn_lines(words), marks_code))
    placed = with_drawn_tables(words, with_margins_joined(words, placed))
    blocks = [block for region, own in placed.items() for block in _blocks_of(region, own, marks_code)]
    as_drawn = sorted(blocks, key=lambda block: block.lines[0][0].number)
    # The layout orders columns from the left, whichever way the text runs.
    if is_right_to_left(words) or _is_a_reading_order(as_drawn):
        blocks = as_drawn
    usual_size = median(word.size for word in words)
    for block in blocks:
        if block.kind == "paragraph" and _looks_like_heading(block.lines, usual_size):
            block.kind = "heading"
    return _with_parts_joined(_with_terms_in_place(blocks))


def _is_a_reading_order(blocks: list[Block]) -> bool:
    """Whether each block is drawn whole, and lies under the last or at the top of a column to its right."""
    words = [[word for line in block.lines for word in line] for block in blocks]
    lowest = 0.0
    for earlier, later in pairwise(words):
        (left, top, right, bottom), (next_left, next_top, next_right, _) = box_of(earlier), box_of(later)
        lowest = max(lowest, bottom)
        is_under = next_top > top and next_left < right and left < next_right
        is_next = is_under or next_left >= right or next_top > lowest - later[0].size
        if not is_next or max(word.number for word in earlier) > later[0].number:
            return False
    return True


def _blocks_of(region: Region, words: list[Word], marks_code: bool) -> list[Block]:
    is_code = marks_code and sum(word.is_monospace for word in words) > 0.9 * len(words)
    if region.kind == "table" and not is_code:
        rows = table_rows(region, words)
        return (
            [Block("table", [words], rows=rows)]
            if rows
            else list(_running_text(drawn_lines(words), marks_code))
        )
    if region.kind == "heading" and not is_code:
        return [Block("heading", shown_lines(words))]
    blocks = list(_running_text(shown_lines(words), marks_code))
    if region.kind == "list_item" and blocks[0].kind == "paragraph":
        blocks[0] = Block("list_item", blocks[0].lines, region.depth)
    return blocks


def _looks_like_heading(lines: list[Line], usual_size: float) -> bool:
    """The layout misses a heading whose size of type is rare, as one short word's is."""
    words = [word for line in lines for word in line]
    is_large = all(word.size >= _HEADING_SIZE * usual_size and word.is_upright for word in words)
    has_word = any(len(word.text) > 2 and word.text.isalpha() for word in words)
    return (
        is_large
        and has_word
        and len(words) <= _MOST_WORDS_A_HEADING
        and not words[-1].text.endswith((".", ","))
    )


def _running_text(lines: list[Line], marks_code: bool) -> Iterator[Block]:
    for paragraph in _paragraphs(lines):
        margin = min(map(left_of, paragraph))
        runs = [
            (is_code, list(run)) for is_code, run in groupby(paragraph, lambda x: marks_code and _is_code(x))
        ]
        # A long name or URL can fill a line of prose. Code has more lines, or is set apart.
        kinds = [
            is_code and (len(runs) == 1 or len(run) > 1 or left_of(run[0]) > margin + run[0][0].size)
            for is_code, run in runs
        ]
        for is_code, group in groupby(zip(kinds, runs, strict=True), lambda each: each[0]):
            yield Block("code" if is_code else "paragraph", [line for _, (_, run) in group for line in run])


def _is_code(line: Line) -> bool:
    return all(word.is_monospace for word in line)


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    """A gap that is wider than the usual one parts two paragraphs, and so does a step back up."""
    marks = [tallest(line) for line in checked(lines)]
    steps = [below.middle - above.middle for above, below in pairwise(marks)]
    downward = sorted(step for step, mark in zip(steps, marks, strict=False) if step > mark.size / 2)
    usual = median(downward[: (len(downward) + 1) // 2]) if downward else 0.0
    start = 0
    for number, (step, mark) in enumerate(zip(steps, marks[1:], strict=True), 1):
        widest = min(usual * _PARAGRAPH_GAP, mark.size * _WIDEST_LEADING)
        if mark.is_upright and not -mark.size < step <= max(widest, mark.size):
            yield lines[start:number]
            start = number
    if lines:
        yield lines[start:]


def _with_terms_in_place(blocks: list[Block]) -> list[Block]:
    """Terms that hang in the margin look like a column. Each belongs before the text that is drawn next."""
    starting_at = {block.lines[0][0].number: block for block in blocks}
    terms: dict[Block, Block] = {}
    for block in blocks:
        last = block.lines[-1][-1]
        text = starting_at.get(last.number + 1)
        if text and text is not block and block.kind != "table" and len(block.lines) <= _FEW_LINES:
            first = text.lines[0][0]
            is_beside = is_level(last, first) or 0 < first.middle - last.middle < 2 * last.size
            if (
                is_beside
                and sum(map(len, block.lines)) <= _FEW_LINES
                and left_of(block.lines[0]) < first.left - last.size
            ):
                terms[text] = block
    moved = set(terms.values())
    ordered: list[Block] = []
    for block in blocks:
        chain = [] if block in moved else [block]
        while chain and chain[-1] in terms:
            chain.append(terms.pop(chain[-1]))
        ordered += reversed(chain)
    return ordered + list(terms.values())


def _with_parts_joined(blocks: list[Block]) -> list[Block]:
    """Indents and blank lines cut a listing into several regions, and a change of font can cut a sentence."""
    joined: list[Block] = []
    for block in blocks:
        if joined and _continues(joined[-1], block):
            joined[-1].lines += block.lines
        else:
            joined.append(block)
    return joined


def _continues(block: Block, following: Block) -> bool:
    last, first = block.lines[-1][-1], following.lines[0][0]
    step = first.middle - last.middle
    if "code" in (block.kind, following.kind):
        return block.kind == following.kind and 0 < step < 4 * first.size
    if block.kind not in ("paragraph", "list_item") or following.kind != "paragraph":
        return False
    is_unfinished = first.text[0].islower() and not last.text.endswith((".", ":", "?", "!"))
    is_next_line = 0 < step < _WIDEST_LINE_STEP * first.size
    return first.number == last.number + 1 and is_next_line and (is_unfinished or last.text.endswith(BREAK))
