"""A tree as CommonMark with GitHub's tables. Whatever the page says stays text."""

from safefetch.extraction.html.markdown.writer import write_markdown

__all__ = ["write_markdown"]
