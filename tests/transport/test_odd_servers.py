import pytest

import safefetch
from tests.helpers import refusal
from tests.odd_servers import CASES, OddServer

# curl gets no page from these either.
BROKEN = {
    "`ICY 200 OK`": "not valid HTTP",
    "No status line or headers (HTTP/0.9)": "not valid HTTP",
    "No last chunk": "cut off",
    "Negative `Content-Length`": "Content-Length",
    "`Content-Length` from before compression": "cut off",
    "Gzip with a wrong checksum": "corrupt",
    "Plain body labelled as gzip": "corrupt",
    "`Location` with a port and no host": "redirect",
}
CAUSES = {
    **BROKEN,
    "Two different `Content-Length`s": "Content-Length",
    "`Transfer-Encoding: gzip, chunked`": "Transfer-Encoding",
    "Gzipped twice": "more than once",
    "Eight redirects": "max_redirects",
    "Redirect to `http://`, where only that works": "http://",
    "Only RSA key exchange": "weak ciphers",
    "Only CBC ciphers with SHA-1": "weak ciphers",
    "Missing intermediate": "intermediate",
    "Host named only in the Common Name": "Common Name",
    "`_` in a name under a wildcard": "underscore",
}
EMPTY = "`Content-Length: 0` and a body"


def test_the_names_above_are_cases():
    assert {*CAUSES, EMPTY} <= {case.name for case in CASES}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_page_is_read_or_the_error_names_the_cause(case):
    with OddServer(case) as server:
        if case.refused or case.name in BROKEN:
            error = refusal(server.url, server.policy().replace(limits={"retries": 0}))
            assert case.name in BROKEN or error.code == case.refused.code
            assert CAUSES.get(case.name, "") in str(error)
        else:
            content = safefetch.fetch(server.url, server.policy()).content
            assert content == "" if case.name == EMPTY else case.is_page(content)
