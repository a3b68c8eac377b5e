"""Bot walls: the pages that stand in for the real one until a visitor has passed a check.

No parser runs here, because the fetcher asks about error responses in its own process.
"""

import re
from collections.abc import Mapping

from safefetch.errors import FetchError

_EXAMINED_BYTES = 65_536


def is_challenge(body: bytes, headers: Mapping[str, str]) -> bool:
    """Whether a 403, 429 or 503 response is a bot wall. Header names are in lower case."""
    if headers.get("cf-mitigated") == "challenge":
        return True
    return bool(re.search(rb"just a moment|enable javascript and cookies", body[:_EXAMINED_BYTES].lower()))


def challenge_error() -> FetchError:
    return FetchError(
        "bot_challenge",
        "The site answered with a check for human visitors instead of the page.",
        "Such checks are not bypassed. Use the site's API or feed, or another source.",
    )
