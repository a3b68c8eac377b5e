"""Checking a caller's mode and selector against the policy, and turning them into extraction options."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from ada_url import join_url

from safefetch.errors import FetchError
from safefetch.extraction.options import MAX_SELECTOR_LENGTH, Options
from safefetch.extraction.resources import NO_URL, Resource, Resources, handed_sheet
from safefetch.policy.models import Policy
from safefetch.policy.target import with_scheme
from safefetch.text.document import Mode
from safefetch.text.pages import first_page_for

_MODES = get_args(Mode)


def extraction_options(policy: Policy, mode: Mode, selector: str | None) -> Options:
    if mode not in _MODES:
        raise FetchError("invalid_arguments", "There is no such mode.", f"Use one of: {', '.join(_MODES)}.")
    if mode == "raw" and not policy.extraction.allow_raw:
        raise FetchError(
            "mode_not_allowed",
            "The policy forbids mode `raw`, which would return hidden text.",
            "Use `full` or `html`, or have `extraction.allow_raw` set.",
        )
    if selector is not None and not (isinstance(selector, str) and len(selector) <= MAX_SELECTOR_LENGTH):
        hint = f"Give a CSS selector of at most {MAX_SELECTOR_LENGTH:,} characters."
        raise FetchError("invalid_arguments", "The selector is not a short string.", hint)
    strict, linked_styles = policy.extraction.strict_visibility, policy.extraction.linked_styles
    return Options(
        mode=mode,
        selector=selector or None,
        strict=strict,
        linked_styles=linked_styles,
        max_bytes=policy.limits.max_bytes,
    )


def extraction_input(
    policy: Policy, body: bytes | str, content_type: str, url: str | None, mode: Mode, selector: str | None
) -> tuple[bytes, Options]:
    """Check a body that the caller already has, and what it says about it."""
    options = extraction_options(policy, mode, selector)
    if not isinstance(body, bytes | bytearray | memoryview | str):
        raise FetchError("invalid_arguments", "The body is not bytes or text.", "Read the file first.")
    if not (isinstance(content_type, str) and isinstance(url, str | None)):
        hint = 'Pass strings. With content_type="" the bytes decide.'
        raise FetchError("invalid_arguments", "The content type or the URL is not a string.", hint)
    url = url and with_scheme(url.strip())
    if isinstance(body, str):
        # The byte order mark makes the decoder ignore any other charset that the text declares.
        body = body.encode("utf-8-sig", errors="replace")
    if len(body) > policy.limits.max_bytes:
        message = f"The body is over {policy.limits.max_bytes:,} bytes."
        raise FetchError("too_large", message, "Raise `limits.max_bytes` in the policy.")
    first_page = first_page_for((url or "").partition("#")[2])
    return bytes(body), replace(options, content_type=content_type, url=url, first_page=first_page)


def handed_sheets(stylesheets: Mapping[str, bytes | str], url: str | None) -> Resources:
    """Each sheet under its key as given, and under the URL that the key leads to from the page."""
    if not isinstance(stylesheets, Mapping) or not all(
        isinstance(key, str) and isinstance(css, bytes | str) for key, css in stylesheets.items()
    ):
        hint = 'Give each URL its CSS, as in {"/site.css": ".note { display: none }"}.'
        raise FetchError("invalid_arguments", "`stylesheets` is not a mapping of strings to CSS.", hint)
    answers: dict[str, Resource] = {}
    for key, css in stylesheets.items():
        location = key = key.strip()
        with suppress(ValueError):
            location = join_url(url or NO_URL, key).partition("#")[0]
        answers[key] = answers[location] = handed_sheet(location, css)
    return Resources(answers)
