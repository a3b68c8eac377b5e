"""Bearer tokens, and the caller that each one names. No token is kept, logged or put in an error."""

import hashlib
import hmac
import re

from safefetch.errors import FetchError

ANONYMOUS = "local"
"""The one caller of a service that has no tokens."""

# An optional name, then RFC 6750's b64token, long enough not to be guessed.
_ENTRY = re.compile(r"(?:([A-Za-z0-9._-]{1,64})\s*:\s*)?([A-Za-z0-9._~+/-]{16,}=*)")


class Tokens:
    def __init__(self, text: str = "") -> None:
        """Read `TOKEN` or `NAME:TOKEN` entries, split by commas or lines. `#` starts a comment."""
        self._callers: dict[bytes, str] = {}
        entries = (entry.strip() for line in text.splitlines() for entry in line.partition("#")[0].split(","))
        for number, entry in enumerate(filter(None, entries), 1):
            match = _ENTRY.fullmatch(entry)
            if match is None:
                raise FetchError(
                    "invalid_arguments",
                    f"Token {number} is not TOKEN or NAME:TOKEN, with 16 or more letters, digits or ._~+/-.",
                    'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"',
                )
            digest = _digest(match[2])
            # An unnamed token is named by its hash, not its position, so that all replicas agree on the name.
            name = match[1] or f"token-{digest.hex()[:12]}"
            if self._callers.setdefault(digest, name) != name:
                raise FetchError(
                    "invalid_arguments",
                    f"Token {number} is listed under two names.",
                    "Give each caller its own.",
                )

    def __len__(self) -> int:
        return len(self._callers)

    def identify(self, authorization: str) -> str:
        """The caller that an `Authorization` header names."""
        if not self._callers:
            return ANONYMOUS
        scheme, _, token = authorization.strip().partition(" ")
        offered = _digest(token.strip())
        # Every digest is compared, in constant time, so the time taken reveals nothing about any token.
        names = [name for digest, name in self._callers.items() if hmac.compare_digest(digest, offered)]
        if scheme.lower() != "bearer" or not names:
            raise FetchError(
                "unauthorized",
                "The bearer token is missing or unknown.",
                "Send `Authorization: Bearer TOKEN`.",
            )
        return names[0]


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
