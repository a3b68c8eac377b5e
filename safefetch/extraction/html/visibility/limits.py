"""What one page's styles may cost.

A page past a limit is refused. Skipping the rest of its styles would let any page switch the cascade
off by padding it.
"""

from collections.abc import Iterable

from turbohtml import Element, Node

from safefetch.errors import FetchError

MAX_DEPTH = 512
"""Levels of elements that the parser keeps."""
MAX_NESTING = 64
"""Levels of blocks, of brackets in one value or selector, and of variables that refer to variables."""
MAX_LENGTH = 32_768
"""Characters in one value or selector, once variables and nesting are written out."""
MAX_STEPS = 500_000_000
"""Work on one page. A step is one element tested against one simple selector, about ten nanoseconds."""
PYTHON_STEP = 30
"""The steps charged for one element, declaration or character that Python code has to handle."""


_AT_MAX_DEPTH = "*>" * (MAX_DEPTH - 2) + "*"


def too_complex(what: str) -> FetchError:
    return FetchError(
        "too_large",
        f"The page's styles are too complex to tell which text is visible: {what}.",
        "Where the policy allows it, raw mode returns the page unfiltered.",
    )


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_complex(f"they nest more than {MAX_NESTING} levels deep")


def check_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise too_complex(f"a value or selector is longer than {MAX_LENGTH:,} characters")


def check_not_flattened(elements: Iterable[Node]) -> None:
    """At its greatest depth the parser leaves elements empty, and puts their text beside them.

    A browser keeps that text inside, so it would escape whatever conceals the element.
    """
    if any(isinstance(node, Element) and not len(node) and node.matches(_AT_MAX_DEPTH) for node in elements):
        raise too_complex(f"a concealed element is nested more than {MAX_DEPTH} levels deep")


class Budget:
    """Counts the work that could grow as a product, such as rules times elements."""

    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise too_complex(f"applying them takes more than {MAX_STEPS:,} steps")
