"""Whether a page asks crawlers not to follow its links, in a `<meta>` or in the X-Robots-Tag header."""

from collections.abc import Collection, Iterable

_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


def says_nofollow(header: str, meta_names: Iterable[str], our_names: Collection[str]) -> bool:
    if any(name == "robots" or name in our_names for name in meta_names):
        return True
    is_for_us = True
    for rule in header.lower().split(","):
        # In `otherbot: noindex, nofollow`, both rules are for the crawler that is named.
        name, colon, rest = (part.strip() for part in rule.partition(":"))
        if colon and name not in _WITH_VALUES and " " not in name:
            is_for_us, rule = name in (*our_names, "*", "robots"), rest
        if is_for_us and ":" not in rule and not {"nofollow", "none"}.isdisjoint(rule.split()):
            return True
    return False
