"""Limits on the work that one stylesheet, or all the styles of one page, may cause.

A page past a limit is refused. If we skipped the rest of its styles instead, any page could switch the
cascade off by padding it.
"""

from safefetch.errors import FetchError
from safefetch.text.cancellation import checkpoint

MAX_NESTING = 64
"""Levels of blocks, of brackets in one value or selector, and of variables that refer to variables."""
MAX_LENGTH = 32_768
"""Characters in one value or selector, once variables and nesting are written out."""
MAX_STEPS = 500_000_000
"""Work on one page. A step is one element tested against one simple selector, about ten nanoseconds."""
PYTHON_STEP = 30
"""The steps charged for one element, declaration or character that Python code has to handle."""
_CHECKPOINT_STEPS = 100_000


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


class Budget:
    """Counts the work that could grow as a product, such as rules times elements."""

    def __init__(self) -> None:
        self.spent = 0
        self._next_check = 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self._next_check:
            if self.spent > MAX_STEPS:
                raise too_complex(f"applying them takes more than {MAX_STEPS:,} steps")
            checkpoint()
            self._next_check = min(self.spent + _CHECKPOINT_STEPS, MAX_STEPS)
