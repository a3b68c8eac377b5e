"""Chooses the rows of a page that are its main content. docs/main-content.md describes the method.

`keep.choose_main` is the way in. A page from a known documentation generator is settled by its markup
(`manuals`). Any other page is split into `blocks` of text, which are described by `features` and scored by
the `model`. `choice` makes the tight cut of mode `lean`, and `belonging` widens it for mode `main`.
`prune` turns the blocks that stay into a choice of rows, and `omissions` says what went.
"""

from safefetch.extraction.html.main_content.keep import choose_main

__all__ = ["choose_main"]
