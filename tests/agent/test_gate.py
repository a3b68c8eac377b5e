from functools import cache
from itertools import product

import pytest

from safefetch.agent.gate import Flags, UrlFacts, decide_fetch, decide_tool, link_bits, under_prefix
from safefetch.policy.urls import parse_url

BOTH = Flags(untrusted=True, private=True)


@pytest.mark.parametrize(("untrusted", "private", "granted"), list(product([False, True], repeat=3)))
def test_tool_table(untrusted, private, granted):
    def allowed(effect):
        return decide_tool(effect, Flags(untrusted, private), granted).allowed

    assert allowed("read")
    assert allowed("outbound") == (granted or not (untrusted and private))
    assert allowed("write") == (granted or not untrusted)
    assert not allowed("destructive")


@pytest.mark.parametrize(
    ("url", "flags", "allowed", "rule"),
    [
        (UrlFacts(), Flags(untrusted=True, private=False), True, "open"),
        (UrlFacts(sensitive=True), Flags(untrusted=False, private=True), True, "open"),
        (UrlFacts(sensitive=True), Flags(untrusted=True, private=False), False, "sensitive_origin"),
        (UrlFacts(), BOTH, False, "unlisted_url"),
        (UrlFacts(given=True, link_bits=9), BOTH, True, "given"),
        (UrlFacts(under_prefix=True), BOTH, True, "open_prefix"),
        (UrlFacts(granted=True), BOTH, True, "granted"),
        (UrlFacts(link_bits=4), BOTH, True, "shown_link"),
        (UrlFacts(link_bits=4.01), BOTH, False, "link_budget"),
    ],
)
def test_fetch_table(url, flags, allowed, rule):
    decision = decide_fetch(url, flags, bits_left=4)
    assert (decision.allowed, decision.rule) == (allowed, rule)


@pytest.mark.parametrize("budget", [0, 1, 2, 3, 4.5, 6, 8, 10, 12])
def test_no_site_can_tell_apart_more_request_sequences_than_the_budget_pays_for(budget):
    @cache
    def most_sequences(offered, bits_left):
        """The site adds as many links as suit it best. The model stops, or picks a link and a mode."""
        best = 1
        for links in range(max(offered, 1), 18):
            count = 1
            for default_mode, modes in ((True, 1), (False, 3)):
                decision = decide_fetch(UrlFacts(link_bits=link_bits(links, default_mode)), BOTH, bits_left)
                if decision.allowed:
                    count += links * modes * most_sequences(links, round(bits_left - decision.bits, 9))
            best = max(best, count)
        return best

    assert 2**budget / 4 < most_sequences(0, budget) <= 2**budget


@pytest.mark.parametrize("prefix", ["https://docs.test/guide", "https://DOCS.test:443/guide/"])
@pytest.mark.parametrize(
    ("url", "inside"),
    [
        ("https://docs.test/guide/", True),
        ("https://docs.test/guide/a/b.html#part", True),
        ("https://docs.test/guide/v1..v2", True),
        ("https://docs.test/guidebook", False),
        ("https://docs.test/guide/a?q=secret", False),
        ("https://docs.test/guide/a?", False),
        ("https://docs.test/guide/../admin", False),
        ("https://docs.test/guide/%2e%2E/admin", False),
        ("https://docs.test/guide/..%2Fadmin", False),
        ("https://docs.test/guide/..%5cadmin", False),
        ("https://docs.test/guide/%252e%252e/admin", False),
        ("https://docs.test/guide/..;/admin", False),
        ("https://docs.test/guide/..%20/admin", False),
        ("https://docs.test:8443/guide/a", False),
        ("https://docs.test.evil.test/guide/a", False),
        ("https://secret.docs.test/guide/a", False),
    ],
)
def test_prefixes_match_whole_segments_of_one_origin(prefix, url, inside):
    assert under_prefix(parse_url(url), [parse_url(prefix)]) == inside
