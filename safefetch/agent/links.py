"""Finding URLs in text, and normalising them so that two spellings of one URL compare equal."""

import json
import re
from collections.abc import Iterator
from html import unescape
from urllib.parse import unquote

from ada_url import normalize_url, parse_url

from safefetch.policy.target import MAX_URL_LENGTH, has_huge_host
from safefetch.text.cancellation import pieces
from safefetch.text.neutralise import neutralise
from safefetch.text.structure import WORDS, Structure

# Brackets belong to a URL only in pairs, as in /wiki/Mercury_(planet).
URL_TAIL = (
    r"""(?:[^\s<>"`()\[\]\\“”‘’«»、。，；：！？（）「」]|\\[^\s\w]|\\_"""
    r"""|\([^\s<>"()]*+\)|\[[^\s<>"\[\]]*+\])++"""
)
SENTENCE_PUNCTUATION = ".,;:!?'*_~"
URL = re.compile(rf"<(https?://[^\s<>]++)>|(\]\(|\")?(https?://{URL_TAIL})", re.IGNORECASE)
_BEFORE_A_URL = re.compile(r"""(?si).+(?=[\s"<`“”‘’«»、。，；：！？（）「」])|.+(?=\[)|.+(?=https?://)""")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_ESCAPE = re.compile(r"\\([^\w\s]|_)|&(?:amp|#x27);")


def urls_in(text: str) -> Iterator[str]:
    """Each web URL that stands in `text`, be it prose, Markdown, HTML or JSON."""
    return map(unescaped, _as_spelled(text))


def unescaped(url: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[1] or unescape(escape[0]), url)


def _as_spelled(text: str) -> Iterator[str]:
    for bracketed, opener, bare in URL.findall(text):
        yield bracketed or (bare if opener else bare.rstrip(SENTENCE_PUNCTUATION))


def links_in(structure: Structure, start: int, end: int, *, with_targets: bool = True) -> Iterator[list[str]]:
    """The URLs in a range of a page, a piece at a time: its links' targets, and those spelled out in it."""
    find = _as_spelled if structure.roles else urls_in  # Reading without markup has undone the escapes.
    for first, last in pieces(structure.content, _BEFORE_A_URL, start, end):
        written = structure.link_targets(first, last) if with_targets else ()
        targets = (url for url in written if url.startswith("http"))
        spelled = structure.text(first, last, WORDS)
        yield [*targets, *(find(spelled) if "://" in spelled else ())]


def urls_not_echoed(result: str, arguments: str) -> Iterator[str]:
    """The canonical URLs in a tool's result, less those whose host is named in the call's JSON arguments.

    Otherwise a model could pass a URL to a tool that echoes it, and then follow it as a shown link. It
    could also disguise the host with full-width letters, escapes or a number, so a URL counts only if the
    result spells its host in the canonical way.
    """
    strings = " ".join(map(json.loads, _JSON_STRING.findall(arguments)))
    written, returned = neutralise(unquote(strings)).lower(), result.lower()
    for url in filter(None, map(canonical, urls_in(result))):
        host = parse_url(url, ["hostname"])["hostname"]
        if f"://{host}" in returned and host not in written:
            yield url


def canonical(url: str) -> str | None:
    """`url` as a browser would spell it, or None if it is not an absolute web URL."""
    if len(url) > MAX_URL_LENGTH or has_huge_host(url):
        return None
    try:
        href: str = normalize_url(url)
    except ValueError:
        return None
    return href if href.startswith(("https://", "http://")) else None


def page_of(url: str) -> str:
    return url.partition("#")[0]


def spellings(url: str) -> tuple[str, str]:
    """The https:// and http:// forms of a canonical URL. Both are fetched as the first."""
    rest = url.partition("://")[2]
    return f"https://{rest}", f"http://{rest}"
