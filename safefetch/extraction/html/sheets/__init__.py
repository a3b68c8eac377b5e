"""Finds the stylesheets that a browser would apply to a page, and their text.

`owners` lists the `<style>` and `<link>` elements that are in force. `gathering` follows their links and
imports through the job's resources, and `responses` decides whether a browser would accept what came back.
Applying a sheet that a browser ignores would hide text that a reader sees, so each rule here is a browser's.
"""

from safefetch.extraction.html.sheets.gathering import FoundSheet, FoundSheets, find_sheets

__all__ = ["FoundSheet", "FoundSheets", "find_sheets"]
