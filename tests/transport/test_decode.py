import gzip
import zlib
from contextlib import suppress

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

import safefetch
from safefetch.transport.decode import CORRUPT_DATA, decoder_for, zstd
from tests.helpers import TEXT, refusal

CODINGS = [
    pytest.param(("gzip", gzip.compress), id="gzip"),
    pytest.param(("deflate", zlib.compress), id="deflate"),
    pytest.param(("deflate", lambda data: zlib.compress(data, wbits=-15)), id="bare-deflate"),
    pytest.param(("br", lambda data: brotli.compress(data, quality=4)), id="br"),
    pytest.param(("zstd", zstd.compress), id="zstd"),
]
PAGE = "".join(f"line {number}\n" for number in range(30_000))


def serve(site, name, body):
    return site.add("/", body, content_type=TEXT, headers={"content-encoding": name})


@pytest.mark.parametrize("coding", CODINGS)
def test_each_coding_is_read(site, coding):
    name, compress = coding
    evidence = safefetch.fetch(serve(site, name.upper(), compress(PAGE.encode())), site.policy())
    assert (evidence.content, evidence.provenance.bytes) == (PAGE, len(PAGE))


@pytest.mark.parametrize("coding", CODINGS)
def test_a_bomb_is_stopped_and_never_held(site, coding):
    name, compress = coding
    bomb = compress(bytes(20_000_000))
    assert refusal(serve(site, name, bomb), site.policy(limits={"max_bytes": 100_000})).code == "too_large"
    assert max(map(len, decoder_for(name).feed(bomb))) < 200_000


@pytest.mark.parametrize("coding", CODINGS)
def test_a_cut_off_stream_is_an_error(site, coding):
    name, compress = coding
    assert refusal(serve(site, name, compress(PAGE.encode())[:-3]), site.policy()).code == "bad_response"


@pytest.mark.parametrize("name", ["gzip", "br", "zstd", "compress", "brotli", "gzip;q=1"])
def test_a_body_that_is_not_in_its_coding_is_an_error(site, name):
    assert refusal(serve(site, name, PAGE), site.policy()).code == "bad_response"


@pytest.mark.parametrize("name", ["none", "UTF-8", "binary", "identity, 8bit"])
def test_a_label_that_names_no_coding_is_ignored(site, name):
    assert safefetch.fetch(serve(site, name, "hello"), site.policy()).content == "hello"


@pytest.mark.parametrize("coding", [each for each in CODINGS if each.id not in ("br", "bare-deflate")])
@pytest.mark.parametrize("step", [1, 3, 1000])
def test_bytes_after_a_whole_stream_are_ignored(coding, step):
    name, compress = coding
    packed, decoder = compress(b"hello") + b"\n<!-- cached -->" + compress(b"more"), decoder_for(name)
    pieces = [piece for at in range(0, len(packed), step) for piece in decoder.feed(packed[at : at + step])]
    assert (b"".join(pieces), decoder.complete) == (b"hello", True)


@pytest.mark.parametrize(("name", "compress"), [("gzip", gzip.compress), ("zstd", zstd.compress)])
@pytest.mark.parametrize("kept", [1, 2, 5])
def test_a_second_member_that_is_cut_off_is_an_error(site, name, compress, kept):
    assert (
        refusal(serve(site, name, compress(b"one") + compress(b"two")[:kept]), site.policy()).code
        == "bad_response"
    )


def test_only_one_layer_is_accepted(site):
    twice = gzip.compress(gzip.compress(b"hello"))
    assert refusal(serve(site, "gzip, gzip", twice), site.policy()).code == "bad_response"


def test_text_that_begins_like_a_bare_deflate_stream_is_an_error(site):
    body = zlib.compress(b"x", wbits=-15) + b"and the rest"
    assert refusal(serve(site, "deflate", body), site.policy()).code == "bad_response"


@pytest.mark.parametrize("between", [b"", b"\0\0", b"\r\n"])
@pytest.mark.parametrize(
    ("name", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress), ("zstd", zstd.compress)]
)
def test_members_are_joined(name, compress, between):
    packed, decoder = compress(b"one ") + between + compress(b"two"), decoder_for(name)
    assert b"".join(decoder_for(name).feed(packed)) == b"one two"
    assert b"".join(piece for byte in packed for piece in decoder.feed(bytes([byte]))) == b"one two"


@given(st.sampled_from(CODINGS), st.binary(max_size=200), st.integers(1, 2000), st.integers(1, 50))
def test_any_split_decodes_alike(coding, seed, repeats, step):
    name, compress = coding.values[0]
    packed, decoder = compress(seed * repeats), decoder_for(name)
    pieces = [piece for at in range(0, len(packed), step) for piece in decoder.feed(packed[at : at + step])]
    assert b"".join(pieces) == seed * repeats
    assert decoder.complete


@given(st.sampled_from(CODINGS), st.binary(max_size=200), st.integers(0, 60), st.binary(max_size=8))
def test_damage_raises_only_what_the_reader_translates(coding, data, at, junk):
    name, compress = coding.values[0]
    packed, decoder = compress(data * 50), decoder_for(name)
    with suppress(*CORRUPT_DATA):
        for part in filter(None, (packed[:at], junk, packed[at + 1 :])):
            for _, piece in zip(range(20), decoder.feed(part), strict=False):
                assert len(piece) < 200_000
