"""Checking a caller's mode and selector against the policy, and turning them into extraction options."""

from typing import get_args

from safefetch.errors import FetchError
from safefetch.extraction.options import Options
from safefetch.policy.models import Policy
from safefetch.text.document import Mode

_MODES = get_args(Mode)
_MAX_SELECTOR_LENGTH = 1000


def extraction_options(policy: Policy, mode: Mode, selector: str | None) -> Options:
    if mode not in _MODES:
        raise FetchError("invalid_arguments", "There is no such mode.", f"Use one of: {', '.join(_MODES)}.")
    if mode == "raw" and not policy.extraction.allow_raw:
        raise FetchError(
            "mode_not_allowed",
            "The policy forbids mode `raw`, which would return hidden text.",
            "Use `full` or `html`, or have `extraction.allow_raw` set.",
        )
    if selector is not None and not (isinstance(selector, str) and len(selector) <= _MAX_SELECTOR_LENGTH):
        hint = f"Give a CSS selector of at most {_MAX_SELECTOR_LENGTH:,} characters."
        raise FetchError("invalid_arguments", "The selector is not a short string.", hint)
    return Options(mode=mode, selector=selector or None, strict=policy.extraction.strict_visibility)
