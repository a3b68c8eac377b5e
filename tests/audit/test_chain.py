import argparse
import json
import subprocess
import sys

import pytest

from safefetch.audit.chain import AuditLog, verify
from safefetch.cli import audit
from safefetch.errors import FetchError


@pytest.fixture
def log(tmp_path):
    log = AuditLog(tmp_path / "audit.jsonl")
    for n in range(4):
        log.append("event", {"n": n})
    return log


def rewrite(log, change):
    log.path.write_bytes(b"".join(change(log.path.read_bytes().splitlines(keepends=True))))


def command(*arguments):
    parser = argparse.ArgumentParser()
    audit.configure(parser)
    return audit.run(parser.parse_args(["verify", *map(str, arguments)]))


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (lambda lines: [line.replace(b'"n":2', b'"n":9') for line in lines], 3),
        (lambda lines: [line.replace(b'"n":2', b'"n":9,"n":2') for line in lines], 3),
        (lambda lines: lines[1:], 1),
        (lambda lines: lines[:1] + lines[2:], 2),
        (lambda lines: [lines[0], lines[2], lines[1], lines[3]], 2),
        (lambda lines: [*lines, lines[3]], 5),
        (lambda lines: [lines[0], b"junk\n", *lines[1:]], 2),
        (lambda lines: [*lines[:3], lines[3][:40] + b"\n"], 4),
    ],
)
def test_the_first_break_is_named(log, capsys, change, line):
    rewrite(log, change)
    assert command(log.path) == 1
    assert f"broken at line {line}:" in capsys.readouterr().out


def test_only_a_kept_head_reveals_a_cut_tail(log, capsys):
    head = verify(log.path).head
    log.append("event", {})
    assert command(log.path, "--head", head.upper()) == 0
    assert verify(log.path).head in capsys.readouterr().out
    rewrite(log, lambda lines: lines[:3])
    assert (command(log.path), command(log.path, "--head", head)) == (0, 1)


def test_a_copy_saved_by_an_editor_verifies(log):
    before = verify(log.path)
    rewrite(log, lambda lines: [b"\xef\xbb\xbf", *(line.replace(b"\n", b"\r\n\r\n") for line in lines)])
    assert verify(log.path) == before


@pytest.mark.parametrize("kept_lines", [0, 3])
@pytest.mark.parametrize("kept_bytes", [1, 11, 100, -2, -1])
def test_a_crash_in_mid_write_loses_no_earlier_record(log, kept_lines, kept_bytes):
    rewrite(log, lambda lines: [*lines[:kept_lines], lines[kept_lines][:kept_bytes]])
    torn, whole = log.path.read_bytes(), kept_lines + (kept_bytes == -1)
    assert (verify(log.path).problem, verify(log.path).records) == (None, whole)
    log.append("later", {})
    report = verify(log.path)
    assert (report.problem, report.records, report.torn_writes) == (None, whole + 1, kept_bytes != -1)
    assert log.path.read_bytes().startswith(torn)


def test_processes_and_threads_share_one_chain(log):
    code = (
        "import sys; from concurrent.futures import ThreadPoolExecutor as Pool;"
        "from safefetch.audit.chain import AuditLog;"
        "list(Pool(2).map(lambda n: AuditLog(sys.argv[1]).append('event', {'n': n}), range(60)))"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, log.path]) for _ in range(3)]
    assert [writer.wait(60) for writer in writers] == [0, 0, 0]
    assert (verify(log.path).problem, verify(log.path).records) == (None, 184)


def test_a_long_record_is_chained_to(log):
    log.append("event", {"text": "x" * 10_000})
    log.append("event", {})
    assert json.loads(log.path.read_bytes().splitlines()[-1])["seq"] == verify(log.path).records == 6


def test_another_kind_of_file_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("My notes\n")
    with pytest.raises(FetchError, match="audit_failed"):
        AuditLog(path).append("event", {})
    assert path.read_text() == "My notes\n"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FetchError, match=r"missing\.jsonl"):
        command(tmp_path / "missing.jsonl")
