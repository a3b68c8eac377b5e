import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.audit.chain import AuditLog, verify

JSON_PIECES = [
    b"\n",
    b"\r",
    b" ",
    b'"',
    b"{",
    b"}",
    b",",
    b"0",
    b"\\ud800",
    b"1e999",
    b"9" * 5000,
    b"[" * 5000,
]
JSON_PIECES += [b'{"version":', b'"torn":"",', b'"seq":true,', b"\xef\xbb\xbf", b"\xff\xfe", b"\0"]
places = st.integers(0, 2000)
splices = st.tuples(places, st.integers(0, 3) | places, st.sampled_from(JSON_PIECES) | st.binary(max_size=4))


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Four records, with a torn line between them."""
    log = AuditLog(tmp_path_factory.mktemp("audit") / "audit.jsonl")
    for n in range(4):
        log.append("event", {"n": n, "text": "é\n"})
        if n == 1:
            with log.path.open("ab") as file:
                file.write(b'{"version":1,"seq":3')
    return log


@given(order=st.just(range(5)) | st.lists(st.integers(0, 4), max_size=7), edits=st.lists(splices, max_size=3))
def test_any_edit_is_reported_or_is_a_cut_tail(log, order, edits):
    lines = log.path.read_bytes().splitlines(keepends=True)
    records = [json.loads(line) for line in lines[:2] + lines[3:]]
    data = b"".join(lines[number] for number in order)
    for place, length, inserted in edits:
        start = place % (len(data) + 1)
        data = data[:start] + inserted + data[start + length :]
    copy = log.path.with_name("edited.jsonl")
    copy.write_bytes(data)

    report = verify(copy, records[-1]["hash"])

    if report.problem is None:
        kept = [line.strip() for line in data.split(b"\n") if line.strip()]
        intact = kept[: report.records + (report.records > 2)]
        assert [json.loads(line) for line in intact[:2] + intact[3:]] == records[: report.records]
        assert (report.known_head_at is not None) == (report.records == len(records))
        # Whatever follows the intact part looks like a write that was interrupted.
        assert all(b'{"version":'.startswith(line[:11]) for line in kept[len(intact) :])


def test_an_interrupted_write_does_not_excuse_the_lines_before_it(log):
    copy = log.path.with_name("junk.jsonl")
    copy.write_bytes(log.path.read_bytes() + b'{"event":"forged"}\n{')
    assert verify(copy).broken_line == 6


def test_a_torn_line_cannot_be_split(log):
    copy = log.path.with_name("split.jsonl")
    copy.write_bytes(log.path.read_bytes().replace(b'"seq":3\n', b'"seq"\n:3\n'))
    assert verify(copy).broken_line == 3
