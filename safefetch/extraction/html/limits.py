"""The bounds on what one page may become. Nesting and relative links make output larger than input."""

from safefetch.errors import FetchError

_CONTENT_ALLOWANCE = 2_000_000
_TARGET_ALLOWANCE = 500_000


class OutputLimit:
    """Both bounds follow the size of the source, so a small page can never become a large result."""

    def __init__(self, source_length: int) -> None:
        self.content = 2 * source_length + _CONTENT_ALLOWANCE
        self.link_targets = source_length + _TARGET_ALLOWANCE

    def check(self, characters: int) -> None:
        if characters > self.content:
            raise FetchError(
                "too_large",
                f"The page would be longer than {self.content:,} characters, far more than its source.",
                "Pass a selector for the part that you need.",
            )
