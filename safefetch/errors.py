"""The one exception that safefetch raises.

`message` and `hint` are always our own words. Errors reach the model outside the envelope, so no
string that a server chose may be put in one.
"""

from importlib.util import find_spec
from typing import Any, Literal

Kind = Literal["failed", "invalid_input", "denied", "unavailable", "timeout", "rate_limited"]

EXIT_CODES: dict[Kind, int] = {
    "failed": 1,
    "invalid_input": 2,
    "denied": 3,
    "unavailable": 4,
    "timeout": 5,
    "rate_limited": 6,
}

_CODES: dict[Kind, tuple[str, ...]] = {
    "failed": (
        "too_large",
        "too_many_redirects",
        "bad_response",
        "tls_error",
        "http_error",
        "unsupported_content",
        "extraction_failed",
        "needs_javascript",
        "browser_unavailable",
        "render_failed",
        "bot_challenge",
        "no_text",
        "password_required",
        "tool_failed",
        "audit_failed",
        "internal_error",
    ),
    "invalid_input": (
        "invalid_url",
        "invalid_arguments",
        "invalid_policy",
        "unknown_tool",
        "missing_extra",
        "request_too_large",
        "unknown_route",
    ),
    "denied": (
        "https_required",
        "private_address",
        "port_not_allowed",
        "domain_not_allowed",
        "secret_in_url",
        "robots_disallowed",
        "approval_required",
        "limit_reached",
        "mode_not_allowed",
        "method_not_allowed",
        "unauthorized",
        "host_not_allowed",
        "origin_not_allowed",
    ),
    "unavailable": ("dns_failure", "connection_failed", "server_error", "overloaded"),
    "timeout": ("deadline_exceeded",),
    "rate_limited": ("rate_limited",),
}
KINDS: dict[str, Kind] = {code: kind for kind, codes in _CODES.items() for code in codes}


class FetchError(Exception):
    """A refusal or a failure: `code` says which, and `hint` says what would unblock it."""

    def __init__(
        self,
        code: str,
        message: str,
        hint: str = "",
        *,
        retryable: bool | None = None,
        retry_after: float | None = None,
        url: str | None = None,
        http_status: int | None = None,
        attempts: int = 1,
    ) -> None:
        Exception.__init__(self, code, message)
        self.kind: Kind = KINDS[code]
        self.code = code
        self.message = message
        self.hint = hint
        transient = self.kind in ("unavailable", "timeout", "rate_limited")
        self.retryable = transient if retryable is None else retryable
        self.retry_after = retry_after
        self.url = url
        self.http_status = http_status
        self.attempts = attempts

    def __str__(self) -> str:
        attempts = f" ({self.attempts} attempts)" if self.attempts > 1 else ""
        return f"{self.code}: {self.message}{attempts} {self.hint}".rstrip()

    def fields(self) -> dict[str, Any]:
        """The constructor's arguments: `FetchError(**error.fields())` is a copy."""
        names = ("code", "message", "hint", "retryable", "retry_after", "url", "http_status", "attempts")
        return {name: getattr(self, name) for name in names}

    def model_dump(self, *, mode: str = "json") -> dict[str, Any]:
        """The error as a JSON result. `Evidence` has the same method, so a caller can dump either one."""
        return {"status": "error", "error": {"kind": self.kind, **self.fields()}}


def deadline_error(attempts: int = 1) -> FetchError:
    return FetchError(
        "deadline_exceeded",
        "The call did not finish within its time limit.",
        "Try again, or raise `limits.timeout`.",
        attempts=attempts,
    )


class MissingExtra(FetchError, ImportError):
    """An optional dependency is not installed. It is also an ImportError, which callers expect to catch."""


def require(extra: str, *modules: str) -> None:
    """Raise unless all of the top-level `modules` are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                "missing_extra",
                f"This needs the `{extra}` extra: `{module}` is not installed.",
                f'In a clone of safefetch, run: pip install ".[{extra}]"',
            )
