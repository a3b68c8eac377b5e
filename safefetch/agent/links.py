"""Finding URLs in text, and spelling them one way."""

import re
from collections.abc import Iterator

from ada_url import normalize_url

from safefetch.policy.target import MAX_URL_LENGTH

# Brackets belong to a URL only in pairs, as in /wiki/Mercury_(planet).
URL_TAIL = (
    r"""(?:[^\s<>"`()\[\]\\“”‘’«»、。，；：！？（）「」]|\\[^\s\w]|\\_"""
    r"""|\([^\s<>"()]*+\)|\[[^\s<>"\[\]]*+\])++"""
)
SENTENCE_PUNCTUATION = ".,;:!?'*_~"
_URL = re.compile(rf"<(https?://[^\s<>]++)>|(\]\(|\")?(https?://{URL_TAIL})", re.IGNORECASE)
_WWW = re.compile(rf"(?<![^\s(\"'<*])www\.{URL_TAIL}", re.IGNORECASE)
_ESCAPE = re.compile(r"\\([^\w\s]|_)|(&)amp;")


def urls_in(text: str) -> Iterator[str]:
    """Each web URL that stands in `text`, be it prose, Markdown, HTML or JSON."""
    for bracketed, opener, bare in _URL.findall(text):
        url = bracketed or (bare if opener else bare.rstrip(SENTENCE_PUNCTUATION))
        yield _ESCAPE.sub(lambda escape: escape[1] or escape[2], url)


def urls_typed_in(message: str) -> Iterator[str]:
    """The URLs in a user's message. People leave out the scheme before `www.`, and end URLs with stops."""
    yield from urls_in(message)
    for _, _, bare in _URL.findall(message):
        if bare.endswith((".", "_")):
            yield bare
    for address in _WWW.findall(message):
        yield "https://" + address.rstrip(SENTENCE_PUNCTUATION)


def canonical(url: str) -> str | None:
    """`url` as a browser would spell it, or None if it is not an absolute web URL."""
    try:
        href: str = normalize_url(url) if len(url) <= MAX_URL_LENGTH else ""
    except ValueError:
        return None
    return href if href.startswith(("https://", "http://")) else None


def page_of(url: str) -> str:
    return url.partition("#")[0]


def spellings(url: str) -> tuple[str, str]:
    """The https:// and http:// forms of a canonical URL. Both are fetched as the first."""
    rest = url.partition("://")[2]
    return f"https://{rest}", f"http://{rest}"
