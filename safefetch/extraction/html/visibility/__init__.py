"""Reduce a page to what a desktop reader sees or can click open."""

from safefetch.extraction.html.visibility.remove import COLLAPSED, remove_hidden

__all__ = ["COLLAPSED", "remove_hidden"]
