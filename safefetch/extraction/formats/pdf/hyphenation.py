"""Joins the words that the ends of lines split."""

import re
from collections import Counter

BREAK = "\x02"
"""What PDFium puts for a hyphen at the end of a line."""
_WORD = re.compile(rf"\w+(?:[-{BREAK}]\w+)*")


def mend_hyphenation(html: str) -> str:
    """The hyphen stays where the word seems to have one of its own."""
    if BREAK not in html:
        return html
    spellings = Counter(_WORD.findall(html.lower()))

    def mend(match: re.Match[str]) -> str:
        word = match[0]
        if BREAK not in word:
            return word
        joined, hyphenated = word.replace(BREAK, ""), word.replace(BREAK, "-")
        if spellings[joined.lower()] != spellings[hyphenated.lower()]:
            return max(joined, hyphenated, key=lambda spelling: spellings[spelling.lower()])
        tail = word.partition(BREAK)[2]
        own = "-" in word or tail[0].isdigit() or (tail[0].isupper() and not word.isupper())
        return hyphenated if own else joined

    return _WORD.sub(mend, html).replace(BREAK, "-")
