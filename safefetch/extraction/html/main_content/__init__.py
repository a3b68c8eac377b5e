"""Choose a page's main content. docs/main-content.md describes the method."""

from safefetch.extraction.html.main_content.keep import keep_main

__all__ = ["keep_main"]
