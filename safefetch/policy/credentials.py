"""The credentials that a policy names: sending them, and keeping them from the model.

The policy holds only a variable's name, and the secret is read from the environment at each use. A server
may echo a request's headers, so `Scrubber` finds the secrets in a response and overwrites them.
"""

import base64
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import AnyStr
from urllib.parse import unquote

from safefetch.errors import FetchError
from safefetch.policy.models import Policy
from safefetch.policy.target import Target
from safefetch.text.cancellation import PIECE_LENGTH

_SHORTEST_SECRET = 4  # anything shorter would match ordinary words
_LONGEST_ESCAPE = 8  # The most characters or bytes in which one character of a secret is looked for.


def headers_for(target: Target, policy: Policy) -> dict[str, str]:
    """The credential headers bound to exactly this origin."""
    return {
        credential.header: read_secret(credential.env)
        for credential in policy.credentials
        if credential.origin == target.origin
    }


def read_secret(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value or not (value.isascii() and value.isprintable()):
        raise FetchError(
            "invalid_policy",
            f"The policy takes a credential from ${variable}, which is unset or not printable ASCII.",
            f"Set {variable} in the environment of this process.",
        )
    return value


class Scrubber:
    """Finds the credentials as servers echo them: whole, without the scheme, escaped or in base64."""

    def __init__(self, values: tuple[str, ...]) -> None:
        secrets = sorted({part for value in values for part in _parts(value)}, key=len, reverse=True)
        pattern = "|".join(map(_escaped_spellings, secrets)) or "(?!)"
        self._longest = _LONGEST_ESCAPE * max(map(len, secrets), default=0)
        self._in_text = re.compile(pattern, re.IGNORECASE | re.ASCII)
        self._in_bytes = re.compile(pattern.encode(errors="surrogatepass"), re.IGNORECASE)
        # Escaping leaves letters and digits alone, so every spelling of a secret contains its longest run
        # of them. Searching for those runs first spares a large body the far slower pattern.
        self._cores = [max(re.split(r"[^A-Za-z0-9]", secret), key=len).lower().encode() for secret in secrets]

    def found_in(self, url: str) -> bool:
        return bool(self._in_text.search(url) or self._in_text.search(unquote(url)))

    def text(self, text: str) -> str:
        """The filler keeps the length, so that offsets into a PDF or into extracted text stay true."""
        if not self._may_be_in(text.encode("ascii", errors="replace")):
            return text
        return self._in_text.sub(lambda match: _filler(len(match[0])), text)

    def pieces(self, whole: AnyStr) -> Iterator[AnyStr]:
        """A long text or body, scrubbed a piece at a time, so that the caller can pause between them."""
        start = 0
        while start < len(whole):
            # The search looks ahead, so a spelling that starts in this piece is matched to its end.
            piece, end = whole[start : start + PIECE_LENGTH + self._longest], PIECE_LENGTH
            done = 0
            parts: list[AnyStr] = []
            for match in self._matches(piece):
                if match.start() >= end:
                    break
                filler = _filler(len(match[0]))
                parts += piece[done : match.start()], filler if isinstance(piece, str) else filler.encode()
                done = match.end()
            parts.append(piece[done:end])
            # One result for each piece, or the caller's join would grow with the number of matches.
            yield piece[:0].join(parts)
            start += max(done, end)

    def _matches(self, piece: AnyStr) -> Iterator[re.Match[AnyStr]]:
        if isinstance(piece, bytes):
            return self._in_bytes.finditer(piece if self._may_be_in(piece) else b"")
        return self._in_text.finditer(
            piece if self._may_be_in(piece.encode("ascii", errors="replace")) else ""
        )

    def _may_be_in(self, data: bytes) -> bool:
        lowered = data.lower()
        return any(core in lowered for core in self._cores)


def scrubber_for(policy: Policy) -> Scrubber | None:
    """None if the policy names no credential."""
    variables = [credential.env for credential in policy.credentials]
    if policy.network.proxy_auth_env:
        variables.append(policy.network.proxy_auth_env)
    return _scrubber(tuple(os.environ.get(name, "").strip() for name in variables)) if variables else None


_scrubber = lru_cache(maxsize=8)(Scrubber)


def _parts(value: str) -> set[str]:
    token = value.split(" ", 1)[-1].strip()
    parts = {value, token}
    parts |= {base64.b64encode(part.encode(errors="replace")).decode().rstrip("=") for part in parts}
    if value.lower().startswith("basic "):
        with suppress(ValueError):
            parts.add(base64.b64decode(token).decode().partition(":")[2])
    # A Cookie header holds several secrets, and a page may echo just one.
    parts.update(re.findall(r"=([^;=\s]{12,})", value))
    return {part for part in parts if len(part) >= _SHORTEST_SECRET}


def _escaped_spellings(secret: str) -> str:
    def spellings(character: str) -> str:
        if character.isalnum():
            return character
        code = ord(character)
        literal = "[ +]" if character == " " else re.escape(character)
        return rf"(?:\\?{literal}|%{code:02x}|\\u{code:04x})"

    return "".join(map(spellings, secret))


def _filler(length: int) -> str:
    return "REDACTED".ljust(length, "X")[:length]
