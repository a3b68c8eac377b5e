"""Finding the URLs in a user's message, as people and chat programs write them.

Where a URL ends can be unclear. Each reading of it may be fetched for free, and a model could spell a secret
by its choice among many. So a URL has at most three readings, however long it is.
"""

import re
from collections.abc import Iterator

from safefetch.agent.links import SENTENCE_PUNCTUATION, URL, URL_TAIL, unescaped

# What follows a URL with no space between: Thai, Chinese, Japanese and Korean text, a dash, an ellipsis,
# symbols and emoji.
_UNSPACED = (
    r"[\u0e00-\u0eff\u2014\u2026\u2190-\u2bff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U0001f000-\U0003ffff]"
)
_BRACKETS = "【】《》『』〈〉〔〕［］＜＞"
_ENCLOSED = re.compile(
    r"<(https?://[^\s<>|]++)\|[^<>]*+>"  # Slack's <URL|label>
    r"|&lt;(https?://(?:(?!&[lg]t;)\S)++)&gt;"
    rf"|[{_BRACKETS[::2]}](https?://[^\s{_BRACKETS}]++)[{_BRACKETS[1::2]}]",
    re.IGNORECASE,
)
_PROSE_BEFORE_URL = re.compile(rf"(?<={_UNSPACED})(?=https?://)", re.IGNORECASE)
_PROSE_BEFORE_NAME = re.compile(rf"(?<={_UNSPACED})(?=www\.|(?:[a-z0-9-]++\.)+[a-z]{{2,}}+/)", re.IGNORECASE)
# Without a scheme, a URL needs `www.` or a path. A bare name may be a file, such as setup.py, or a site
# that the user only mentioned.
_SCHEMELESS = re.compile(
    r"""(?<![^\s(\["'`<*“‘«（「：，])(?=www\.|(?:[\w-]++\.)+[a-z]{2,}+(?::\d++)?/)""" + URL_TAIL,
    re.IGNORECASE,
)
_UP_TO_PROSE = re.compile(rf".*?[A-Za-z0-9)*,](?={_UNSPACED})|https?://[!-.0-~]++/(?={_UNSPACED}++$)")
_UP_TO_PROSE_AFTER_SLASH = re.compile(rf"[!-~]+/(?={_UNSPACED}++$)")
_ENDS_IN_PROSE = re.compile(rf"{_UNSPACED} ?$")


def urls_typed_in(message: str) -> Iterator[str]:
    text = _ENCLOSED.sub(lambda found: f" <{found[found.lastindex or 0]}> ", message)
    text = _PROSE_BEFORE_URL.sub(" ", text)
    for found in URL.finditer(text):
        bracketed, opener, bare = found.groups()
        if bracketed or opener:
            yield unescaped(bracketed or bare)
            continue
        yield from _readings(bare, _follows_prose(found))
        if bare.endswith((".", "_", "!")):  # This may belong to the URL or to the sentence.
            yield unescaped(bare)
    # A name inside a URL, as in https://a.test/看b.test/x, is not one that the user gave.
    for found in _SCHEMELESS.finditer(_PROSE_BEFORE_NAME.sub(" ", URL.sub(" ", text))):
        yield from _readings(f"https://{found[0]}", _follows_prose(found))


def _follows_prose(found: re.Match[str]) -> bool:
    return bool(_ENDS_IN_PROSE.search(found.string, max(0, found.start() - 2), found.start()))


def _readings(url: str, follows_prose: bool) -> Iterator[str]:
    """`url` whole, and up to where the sentence may go on.

    Text after a slash is most often part of the path, as in /wiki/北京. It is taken for the sentence only
    after the host, or if the sentence has such text before the URL too.
    """
    yield unescaped(url.rstrip(SENTENCE_PUNCTUATION))
    if cut := _UP_TO_PROSE.match(url) or (follows_prose and _UP_TO_PROSE_AFTER_SLASH.match(url)):
        yield unescaped(cut[0].rstrip(SENTENCE_PUNCTUATION))
