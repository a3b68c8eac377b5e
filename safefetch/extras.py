"""Optional dependencies: a missing one gets a message that names the install command."""

from importlib.util import find_spec

from safefetch.errors import FetchError


class MissingExtra(FetchError, ImportError):
    """Also an ImportError, since that is what a guarded import expects to catch."""


def require(extra: str, *modules: str) -> None:
    """Raise unless all of the top-level `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                "missing_extra",
                f"This needs the `{extra}` extra: `{module}` is not installed.",
                f'In a clone of safefetch, run: pip install ".[{extra}]"',
            )
