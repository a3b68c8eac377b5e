import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import safefetch
from safefetch.transport.tidy import ResponseTidier
from tests.helpers import TEXT, head, refusal

CHUNKED = head("Transfer-Encoding: chunked")
PIECES = [
    *(
        b"HTTP/1.1 200 OK\r\n",
        b"HTTP/1.0 103\n",
        b"\r\n",
        b"\n",
        b"\r",
        b" ",
        b"\t",
        b"\0",
        b"\x0b",
        b":",
        b";",
    ),
    *(b"a", b"a: b\r\n", b"\xe9", b"0", b"1", b"Transfer-Encoding: chunked\r\n", b"Content-Length: 1\r\n"),
]
WIRE = st.lists(st.sampled_from(PIECES), max_size=25).map(lambda pieces: PIECES[0] + b"".join(pieces))


def tidied(wire, step=10**6):
    tidier = ResponseTidier()
    try:
        return b"".join(tidier.feed(wire[at : at + step]) for at in range(0, len(wire), step))
    except safefetch.FetchError as error:
        return error.code.encode()


@given(WIRE, st.integers(1, 9))
def test_how_the_bytes_arrive_changes_nothing(wire, step):
    assert tidied(wire, step) == tidied(wire)


@given(WIRE)
def test_the_parser_sees_no_invalid_header_line(wire):
    """Its pattern takes quadratic time to refuse one."""
    for line in tidied(wire + b"\r\n\r\n").partition(b"\r\n\r\n")[0].split(b"\r\n")[1:]:
        assert re.fullmatch(rb"[-\w]+: (?:[^\0\s](?:[^\0\s]|[ \t])*)?", line)


def test_the_parser_sees_no_chunk_extension_or_trailer():
    spaces = b" " * 90_000
    wire = CHUNKED + b"1 ;" + spaces + b"\rx\nx\n0\r\na:" + spaces + b"\0\r\n\r\n"
    assert tidied(wire).partition(b"\r\n\r\n")[2] == b"1\r\nx\r\n0\r\n\r\n"


@pytest.mark.parametrize(
    "answer",
    [
        CHUNKED + b"1\r\nxy\r\n0\r\n\r\n",
        CHUNKED + b"0x1\r\nx\r\n0\r\n\r\n",
        CHUNKED + b"1 1\r\nx\r\n0\r\n\r\n",
        CHUNKED + b"1" + b"0" * 16 + b"\r\n\r\n",
        CHUNKED + b"\r\n0\r\n\r\n",
        head("Transfer-Encoding: gzip, chunked") + b"0\r\n\r\n",
        head("Content-Length: 1", "Content-Length : 2") + b"ab",
        head("Content-Length\v: 100") + b"short",
        head("A: b\rContent-Length: 100") + b"short",
        head("Transfer-Encoding\0: chunked") + b"0\r\n\r\n",
        b"SSH-2.0",
    ],
)
def test_where_a_body_ends_is_never_guessed(site, answer):
    url = site.route("/", lambda request: request.write(answer))
    assert refusal(url, site.policy(limits={"retries": 0})).code == "bad_response"


@pytest.mark.parametrize(("name", "connections"), [("X-Fine", 1), ("X-Spaced ", 2), ("PHP Warning", 2)])
def test_a_connection_that_carried_a_repaired_head_is_not_used_again(site, name, connections):
    url = site.add("/", "hello", content_type=TEXT, headers={name: "1"})
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert [fetcher.fetch(url).content for _ in range(2)] == ["hello", "hello"]
    assert site.connections == connections
