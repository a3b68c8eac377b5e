"""What a page's head says about it. A reader sees none of this, so it guides the choice and is never kept."""

from dataclasses import dataclass

from safefetch.extraction.html.main_content.words import name_words
from safefetch.extraction.html.table import Numbers, PageTable

_KIND = 'meta[property="og:type"], meta[name="generator" i]'
_DESCRIPTION = 'meta[name="description" i], meta[property="og:description"]'
_MOST_TAGS, _LONGEST = 4, 200


@dataclass(frozen=True)
class Head:
    title: str
    descriptions: list[str]
    declared: Numbers
    """The page's kind and maker, as words."""


def read_head(table: PageTable, title: str | None) -> Head:
    head = table.tree.document.select_one("head")
    kinds, descriptions = (
        [(meta.attr("content") or "")[:_LONGEST] for meta in head.select(query)[:_MOST_TAGS]] if head else []
        for query in (_KIND, _DESCRIPTION)
    )
    declared = name_words([" ".join(f"meta={kind.lower()}" for kind in kinds)]).words
    return Head(title or "", [" ".join(text.split()) for text in descriptions], declared)
