"""The bound on what one page may become. Nesting and relative links make output larger than input."""

from safefetch.errors import FetchError

MAX_CONTENT = 30_000_000


def check_size(characters: int) -> None:
    if characters > MAX_CONTENT:
        raise FetchError(
            "too_large",
            f"The page would be longer than {MAX_CONTENT:,} characters.",
            "Pass a selector for the part that you need.",
        )
