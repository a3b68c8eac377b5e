"""Chooses the rows of a page that are its main content. docs/main-content.md describes the method.

`keep.choose_main` is the way in. A page from a known documentation generator is settled by its markup
(`manuals`). Any other page is split into `blocks` of text, which are described by `features` and scored by
the `model`. `choice` decides which blocks stay, and `prune` turns that into a choice of rows.
"""

from safefetch.extraction.html.main_content.keep import choose_main

__all__ = ["choose_main"]
