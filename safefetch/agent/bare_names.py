"""Which dotted words a renderer could link with no scheme: domains, IP addresses and email addresses."""

import re

from safefetch.agent.links import URL_TAIL
from safefetch.policy.domains import is_public_suffix

# `\w` leaves out the vowel signs of Indic scripts and of Thai, which some top-level domains have.
_SIGNS = r"\u0900-\u0963\u0966-\u0eff"
_IN_WORD = rf"\w{_SIGNS}+@\-"
DOTTED_WORD = rf"(?<![{_IN_WORD}.])[{_IN_WORD}]*+\.[{_IN_WORD}.]++"

_EMAIL_OR_IP = re.compile(
    r"@*+(?:[\w.+-]++@++)+?[\w-]*+\.[\w.-]*\w|[_\u3040-\ud7af]*+\d{1,3}(?:\.\d{1,3}){3}(?=[:/?#]\S)"
)
# Chinese, Japanese and Korean text follows a name with no space between. An ellipsis starts no label.
_LAST_LABEL = re.compile(
    rf"(?<!\.)\.(xn--[\w-]++|[a-z]++(?=[\u3040-\ud7af])|(?:[^\W_]|[{_SIGNS}])++(?!\.\w))", re.IGNORECASE
)
# Renderers have lists of their own, which hold some names that are not public suffixes.
_LINKED_ANYWAY = re.compile(r"(?!js|ts)[a-z]{2}|web|xn--.+")
_PATH = re.compile(rf"[:/?#]{URL_TAIL}")


def end_of_address(text: str, start: int, end: int) -> int | None:
    """Where the address that begins the dotted word from `start` to `end` ends, with its path, if any."""
    labels = _LAST_LABEL.finditer(text, start, end)
    found = _EMAIL_OR_IP.match(text, start) or next((label for label in labels if _is_linked(label[1])), None)
    return (_PATH.match(text, found.end()) or found).end() if found else None


def _is_linked(label: str) -> bool:
    return bool(_LINKED_ANYWAY.fullmatch(label.lower())) or is_public_suffix(label.lower())
