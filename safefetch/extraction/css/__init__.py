"""CSS, read apart from any page.

`cache.stylesheet_of` turns the text of a sheet into a `Stylesheet`, which `compiler` builds once and any
number of pages then share. The other modules read the parts of CSS that can hide text: its syntax,
selectors, conditions and values, and which of an element's declarations win. Nothing here knows about
elements. `extraction/html/visibility` matches the compiled rules against a page.
"""
