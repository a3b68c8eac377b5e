"""What one robots.txt says about us, by RFC 9309. No I/O, so a worker can read a large file."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from safefetch.text.onward import Listing

if TYPE_CHECKING:
    from protego import Protego

MAX_BYTES = 512_000  # Section 2.5 asks that at least 500 KiB be parsed.
_MOST_SITEMAPS = 1000
QUICK_BYTES = 16_384
QUICK_URL_LENGTH = 2048
"""A file and a URL of these sizes are matched in about ten milliseconds at worst."""
# Every spelling that protego takes for an agent line, so that none escapes `_rename`.
_AGENT_LINE = re.compile(r"^\s*+user(?:-|\s*+)agent\b\s*+:?\s*+(\**)([\w-]*).*", re.IGNORECASE)
_PRODUCT = re.compile(r"compatible; *+([\w-]++)|([\w-]++)/\d")
# Crawlers put these around their own name for the sake of old servers.
_BROWSER_PRODUCTS = {"mozilla", "applewebkit", "gecko", "chrome", "firefox", "safari", "version", "mobile"}


@dataclass(frozen=True)
class RobotsFile:
    body: bytes
    user_agent: str

    def allows(self, url: str) -> bool:
        return not self.body or bool(self._parsed.can_fetch(url, "us"))

    def listing(self) -> Listing:
        """The sitemaps and the Crawl-delay. Neither is part of the RFC, and only a crawl uses them."""
        if not self.body:
            return Listing()
        sitemaps, delay = tuple(self._parsed.sitemaps)[:_MOST_SITEMAPS], self._parsed.crawl_delay("us") or 0.0
        return Listing(sitemaps=sitemaps, crawl_delay=min(delay, 86_400.0) if delay > 0 else 0.0)

    @cached_property
    def _parsed(self) -> "Protego":
        from protego import Protego

        body = self.body
        if len(body) >= MAX_BYTES:
            # The file was cut off. Drop its last line, since a truncated path would match too many URLs.
            body = body.rpartition(b"\n")[0]
        lines = body.decode("utf-8-sig", errors="replace").splitlines()
        return Protego.parse("\n".join(_AGENT_LINE.sub(self._rename, line) for line in lines))

    @cached_property
    def products(self) -> set[str]:
        """The product tokens in our User-Agent that name us. A group matches these (section 2.2.1)."""
        without_urls = re.sub(r"\w+://[^\s;)]*", "", self.user_agent.lower())
        products = {"".join(found) for found in _PRODUCT.findall(without_urls)}
        words = [word.partition("/")[0] for word in re.sub(r"\(.*?\)", " ", without_urls).split()]
        first_name = [word for word in words if word not in _BROWSER_PRODUCTS][:1]
        return products - _BROWSER_PRODUCTS or set(first_name) or products

    def _rename(self, line: re.Match[str]) -> str:
        """Rename each agent to `*`, `us` or `others`, to avoid two problems in protego.

        It copies each rule for each agent in a group, so a hostile file could use gigabytes of memory. It
        also matches agents by prefix, so a group for "safe" would apply to safefetch.
        """
        star, product = line.groups()
        if star and not product:
            return "User-agent: *"
        return f"User-agent: {'us' if product.lower() in self.products else 'others'}"
