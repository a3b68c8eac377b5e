"""Plain links skip the URL parser, and must come out as if they had not."""

from hypothesis import given, settings
from hypothesis import strategies as st

from safefetch.extraction.html.links import Links

BASES = [
    "https://example.com/(a/[b]?c#d",
    None,
    "https://example.com/a/b?c",
    "http://[::1]:8080/",
    "https://u@example.com/",
    "mailto:a@b.c",
]
STARTS = ["/", "//", "https://a.example/", "http://a-b.example", "https://xn--a.example/", "https://1.0x1/"]
STARTS += ["", "#", "a", "a/"]
PARTS = [*"/.?#@:\\'( aA1é-", "..", "%2e", "%2E", ":443", "a=b&c"]


@settings(max_examples=1000)
@given(st.sampled_from(BASES), st.sampled_from(STARTS), st.lists(st.sampled_from(PARTS), max_size=5))
def test_a_link_resolves_as_the_url_parser_would(base, start, parts):
    reference = start + "".join(parts)
    # The parser ignores a leading space, which no plain link has.
    assert Links(base, 10_000).resolve(reference) == Links(base, 10_000).resolve(" " + reference)
