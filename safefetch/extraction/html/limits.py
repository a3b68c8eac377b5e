"""The bounds on what one page may become. Nesting and relative links make output larger than input."""

from safefetch.errors import FetchError

_LONGEST_ESCAPE = len("&amp;")
_MOST_CONTENT = 30_000_000
_CONTENT_ALLOWANCE = 2_000_000
_TARGET_ALLOWANCE = 500_000


class OutputLimit:
    """Both bounds follow the size of the source, so a small page can never become a large result."""

    def __init__(self, source_length: int) -> None:
        self.content = min(_LONGEST_ESCAPE * source_length + _CONTENT_ALLOWANCE, _MOST_CONTENT)
        self.link_targets = source_length + _TARGET_ALLOWANCE

    def check(self, characters: int) -> None:
        if characters > self.content:
            raise FetchError(
                "too_large",
                f"The page would be longer than {self.content:,} characters.",
                "Pass a selector for the part that you need.",
            )
