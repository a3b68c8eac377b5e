"""What a URL alone tells a crawl: which others are the same, which are alike, and which are not pages."""

import re
from collections import Counter
from dataclasses import replace
from urllib.parse import quote, unquote_to_bytes

from safefetch.policy.target import Target

_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|_ga|_gl)(?:=|$)", re.IGNORECASE)
_ASSET = re.compile(
    r"\.(?:a?png|jpe?g|gif|webp|avif|svgz?|ico|bmp|tiff?|psd|css|woff2?|[ot]tf|eot|wasm|mp[34]|m4[av]|webm"
    r"|mov|avi|mkv|og[gv]|wav|flac|zip|t?gz|bz2|xz|zst|tar|7z|rar|exe|msi|dmg|iso|deb|rpm|apk|jar|whl"
    r"|(?:js|css)\.map)$",
    re.IGNORECASE,
)
_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_VARIABLE = re.compile(rf"(?<![a-z0-9])(?:[0-9a-f-]{{8,}}+|{_MONTHS})(?![a-z0-9])|-?[0-9]++|;[^/]*+")
_YEAR = re.compile(r"(?<![0-9])(?:19|20|21)[0-9]{2}(?:[01][0-9]){0,1}(?:[0-3][0-9])?(?![0-9])")
_MOST_REPEATS = 3


def is_route(fragment: str) -> bool:
    """To an application's scripts, such a fragment names another page."""
    return fragment.startswith(("/", "!"))


def without_extras(target: Target, *, keeps_route: bool) -> Target:
    """The URL without the parts that only track a visitor or scroll the page."""
    query = "&".join(part for part in target.query.split("&") if not _TRACKING.match(part))
    url = target.url.partition("?")[0] + (f"?{query}" if query else "")
    fragment = target.fragment if keeps_route and is_route(target.fragment) else ""
    return replace(target, url=url, query=query, fragment=fragment)


def key_of(target: Target) -> str:
    """The same for all spellings of a URL, however it is escaped and its parameters are ordered."""
    path = "/".join(_respelled(segment) for segment in target.path.split("/"))
    parts = (part.partition("=") for part in target.query.split("&") if part and not _TRACKING.match(part))
    query = "&".join(
        _respelled(name) + equals + _respelled(value.replace("+", " "))
        for name, equals, value in sorted(parts, key=lambda part: _respelled(part[0]))
    )
    route = target.fragment if is_route(target.fragment) and target.fragment.strip("/!") else ""
    return target.origin + path + (f"?{query}" if query else "") + (f"#{route}" if route else "")


def _respelled(text: str) -> str:
    return text if text.isalnum() else quote(unquote_to_bytes(text), safe="")


def shape_of(target: Target) -> str:
    """The same for URLs that differ only in numbers, dates, ids or their query, as a calendar's do."""
    return target.origin + _VARIABLE.sub("0", target.path.lower()) + "?" * bool(target.query)


def may_be_endless(target: Target) -> bool:
    return bool(target.query or _YEAR.search(target.path))


def is_asset(target: Target, *, is_listed: bool) -> bool:
    """A sitemap lists only pages, so there `/guides/node.js` is one."""
    return bool(_ASSET.search(target.path)) or (not is_listed and target.path.endswith((".js", ".mjs")))


def is_loop(target: Target) -> bool:
    """A relative link on a page that is served under any path leads to `/a/a/a/a/` and on."""
    if target.path.count("/") <= _MOST_REPEATS:
        return False
    names = Counter(name for name in target.path.split("/") if not name.isdecimal() and name)
    return max(names.values(), default=0) > _MOST_REPEATS
