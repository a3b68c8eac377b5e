"""The terms of a query that are written with symbols, such as `->>`, `$?`, `C++` or `--force`."""

import re
from collections.abc import Iterator

_MOST_SYMBOLS = 8
_LONGEST_SYMBOL = 40
_QUOTED = re.compile(r"""[`"'“‘]+(.+?)[`"'”’]+[.,;:?!]?""")
_QUOTE_MARKS = "`\"'“”‘’«»"
_PUNCTUATION = ".,;:?!。，？！¿¡…-–—&/()\"'“”‘’«»"
_OPERATORS = frozenset("!#$%&*+-/:<=>?@\\^|~")
_HAS_WORD = re.compile(r"[^\W_]")
_MARKED_WORD = re.compile(r"[#$%*+<=>@\\^|~€£]|::|^-|^\.\w")
_INSIDE_ANOTHER = 0.5
"""The closeness of `->` to `->>`, and of `-Q` to `-q`."""


class Symbols:
    def __init__(self, query: str) -> None:
        self.terms = list(dict.fromkeys(_terms(query)))[:_MOST_SYMBOLS]
        self._patterns = [re.compile(_whole(term), re.IGNORECASE) for term in self.terms]

    def scan(self, text: str) -> Iterator[tuple[str, float]]:
        """Each symbol that `text` holds, and how close its best match is."""
        for term, pattern in zip(self.terms, self._patterns, strict=True):
            closeness = 0.0
            for found in pattern.finditer(text):
                beside = text[max(found.start() - 1, 0) : found.start()] + text[found.end() : found.end() + 1]
                closeness = 1.0 if found[0] == term and _OPERATORS.isdisjoint(beside) else _INSIDE_ANOTHER
                if closeness == 1:
                    break
            if closeness:
                yield term, closeness


def _terms(query: str) -> Iterator[str]:
    has_words = bool(_HAS_WORD.search(query))
    for token in query.split():
        if len(token) > _LONGEST_SYMBOL:
            continue
        quoted = _QUOTED.fullmatch(token)
        # The quotation marks of a phrase stand in two tokens, and are no part of either symbol.
        token = quoted[1] if quoted else token.strip(_QUOTE_MARKS) or token
        if _HAS_WORD.search(token):
            if _MARKED_WORD.search(token := token.strip("(),;?!").rstrip(".:")):
                yield token
        elif quoted or not has_words or len(token) > 1 or token not in _PUNCTUATION:
            yield token
            # In "what is ->>?" the last mark may end the question.
            if has_words and not quoted and token[-1] in "?,." and len(token) > 2:
                yield token[:-1]


def _whole(term: str) -> str:
    """A pattern that does not start or end inside a word."""
    before, after = (r"(?<![a-z0-9])" * term[0].isalnum()), (r"(?![a-z0-9])" * term[-1].isalnum())
    return before + re.escape(term) + after
