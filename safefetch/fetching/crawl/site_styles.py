"""Hands a page the stylesheets that the pages before it needed.

A reader that lacks a sheet asks for it and parses the page again, once for each level of imports. The pages
of a site share their sheets, so with these at hand most are parsed once. A reader uses only those it links.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from time import monotonic

from safefetch.extraction.resources import Resource, Resources
from safefetch.fetching.subrequests import Subrequests
from safefetch.policy.models import Cache
from safefetch.transport.chain import Chain

_MOST_SHEETS = 24
_MOST_BYTES = 2_000_000


@dataclass
class SiteStyles:
    cache: Cache
    _sheets: dict[str, Resource] = field(default_factory=dict)
    _audience: Hashable = None
    _expires: float = 0.0

    def for_page(self, chain: Chain) -> dict[str, Resource]:
        """Sheets are shared only among pages that would pass the same rules in asking for them."""
        target = chain.target
        audience = (target.origin, target.public_only, bool(chain.credentials()))
        size = sum(len(sheet.body) for sheet in self._sheets.values())
        is_full = len(self._sheets) > _MOST_SHEETS or size > _MOST_BYTES
        if audience != self._audience or monotonic() >= self._expires or is_full:
            self._sheets, self._audience = {}, audience
            self._expires = monotonic() + (self.cache.max_age if self.cache.enabled else 0)
        return self._sheets


class SharingSubrequests(Subrequests):
    shared: dict[str, Resource]

    @property
    def resources(self) -> Resources:
        own = super().resources
        self.shared |= {url: sheet for url, sheet in own.answers.items() if sheet}
        return replace(own, answers={**own.answers, **self.shared})
