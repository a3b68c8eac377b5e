"""The passages of a snapshot that best match a query."""

from dataclasses import dataclass

from safefetch.document import Document
from safefetch.evidence.layout import Layout
from safefetch.evidence.slices import slice_end
from safefetch.evidence.terms import WORD, terms


@dataclass(frozen=True)
class Passage:
    start_index: int
    end_index: int
    heading: str | None


def best_passages(
    document: Document, layout: Layout, query: str, start: int, max_length: int
) -> tuple[str, tuple[Passage, ...]]:
    wanted = {term for word in WORD.findall(query) for term in terms(word)}
    best, passage = 0, None
    while start < len(layout.text):
        end = slice_end(layout, start, min(max_length, 600))
        score = len(wanted & {term for word in WORD.findall(layout.text, start, end) for term in terms(word)})
        if score > best:
            section = layout.section_at(start)
            best, passage = score, Passage(start, end, layout.heading(section) if section >= 0 else None)
        start = end
    return (layout.text[passage.start_index : passage.end_index], (passage,)) if passage else ("", ())
