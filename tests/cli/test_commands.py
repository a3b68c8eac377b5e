import json
import os
import signal
import subprocess
import sys

import pytest

from safefetch import Policy
from safefetch.cli import main
from tests.helpers import TEXT, drip
from tests.outside_page import FACT, page_with

COMMAND = [sys.executable, "-m", "safefetch"]
PAGE = "<title>Guide</title><main><h1>Guide</h1><p>Some <b>bold</b> words.</main>"


@pytest.fixture
def run(capsys):
    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_each_format(run, site):
    words = [site.add("/", PAGE), "--policy", site.policy_file()]
    status, out, err = run(*words)
    assert (status, err) == (0, "")
    assert "untrusted" in out and "Some **bold** words." in out
    assert run(*words, "--format", "markdown")[1] == "# Guide\n\nSome **bold** words.\n"
    assert run(*words, "--format", "TEXT")[1] == "Guide\n\nSome bold words.\n"
    assert json.loads(run(*words, "--format", "json")[1])["title"] == "Guide"


def test_a_slice_says_on_stderr_how_to_go_on(run, site):
    url = site.add("/", "one two\n\n" * 100, content_type=TEXT)
    _, out, err = run(url, "--policy", site.policy_file(), "--format", "markdown", "--max-length", 20)
    assert out == "one two\n\n" * 2
    assert "--start-index 18" in err


def test_exit_codes_follow_the_kind(run, site):
    flags = ["--policy", site.policy_file(), "--retries", 0]
    urls = [site.url("/missing"), "https://", "https://127.0.0.2/", site.add("/down", "", 503)]
    assert [run(url, *flags)[0] for url in urls] == [1, 2, 3, 4]
    assert run(site.route("/slow", drip), *flags, "--timeout", 0.2)[0] == 5
    status, out, err = run(site.add("/busy", "", 429), *flags)
    assert (status, out) == (6, "")
    assert "rate_limited" in err and "hint:" in err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "give a URL"),
        (["extrct", "a.html"], "safefetch extract"),
        (["fetch", "a.test"], "safefetch URL"),
        (["--policy", "strict", "check", "a.test"], "safefetch check"),
        (["a.test", "--policy", "nope"], "invalid_policy"),
        (["a.test", "--timeout", "0"], "limits.timeout"),
        (["a.test", "--max-length", "-1"], "max_length"),
        (["a.test", "--concurrency", "0"], "concurrency"),
        (["-i", "no-such-file"], "Cannot read"),
        (["extract", "no-such-file"], "Cannot read"),
        (["extract", "-", "--url", "a.test/\udce9"], "--url"),
        (["policy"], "required"),
    ],
)
def test_user_errors_are_explained(run, words, said):
    status, out, err = run(*words)
    assert (status, out) == (2, "")
    assert said in err


def test_a_list_as_people_save_it(run, site, tmp_path):
    url = site.add("/", "hello", content_type=TEXT)
    lines = [f"\t{url}\tIts title", "", "# a comment", f"  {url}?2#part  # why", "nonsense", "   "]
    (tmp_path / "urls").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    status, out, err = run("-i", tmp_path / "urls", "--policy", site.policy_file(), "--format", "json")
    assert [json.loads(line)["status"] for line in out.splitlines()] == ["ok", "ok", "error"]
    assert (status, err) == (2, "safefetch: 3 URLs, 2 ok, 1 invalid_input\n")
    (tmp_path / "urls").write_text(url, encoding="utf-16")
    assert "UTF-16" in run("-i", tmp_path / "urls")[2]


def test_extract_check_and_policy_show(run, tmp_path):
    (tmp_path / "page.html").write_text("<p>See <a href=b>this</a>.")
    _, out, _ = run("extract", tmp_path / "page.html", "--url", "https://a.test/a", "--format", "markdown")
    assert out == "See [this](https://a.test/b).\n"
    assert run("check", "Example.com")[:2] == (0, "allowed: https://example.com/\n")
    assert run("check", "example.com", "--deny-domain", "example.com")[0] == 3
    assert run("check", "example.com:8443", "--allow-port", 8443)[0] == 0
    (tmp_path / "shown.toml").write_text(run("policy", "show", "strict")[1])
    assert Policy.load(tmp_path / "shown.toml") == Policy.load("strict")


def test_policy_show_masks_a_proxy_password(run, tmp_path):
    (tmp_path / "policy.toml").write_text('[network]\nproxy = "http://me:hunter2@proxy.test:3128"')
    assert 'proxy = "http://***@proxy.test:3128/"' in run("policy", "show", tmp_path / "policy.toml")[1]


def test_the_demo_stops_each_attack(run):
    status, out, _ = run("demo")
    assert status == 0
    for shown in ("```python", "hidden_text_removed", "private_address", "too_large", "Emails sent: 0"):
        assert shown in out
    assert "every other kettle" not in out


def test_the_demo_renders_an_app_or_says_how_to_get_a_browser(run, browser, monkeypatch):
    out = run("demo")[1]
    assert "All systems are running.\n\n    The admin panel was not reached." in out
    assert "firewall" not in out
    monkeypatch.setattr("shutil.which", lambda name: None)
    status, out, _ = run("demo")
    assert status == 0
    assert "apt install chromium" in out


def test_a_cache_that_cannot_be_written_is_reported_once(site):
    url = site.add("/", "hello", content_type=TEXT, headers={"cache-control": "max-age=60"})
    command = [*COMMAND, url, f"{url}?2", "--policy", site.policy_file(), "--cache-dir", site.ca_file]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert done.stderr.count("safefetch: cache_unwritable") == 1


def test_output_is_utf8_and_a_closed_pipe_is_quiet(site):
    url = site.add("/", "日本語\n" * 200_000, content_type=TEXT)
    command = [*COMMAND, url, "--policy", site.policy_file(), "--format", "text"]
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    ) as process:
        assert process.stdout.readline().decode() == "日本語\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_leaves_whole_lines(site, tmp_path):
    url = site.add("/", "word " * 40_000, content_type=TEXT)
    (tmp_path / "urls").write_text("".join(f"{url}?{number}\n" for number in range(500)))
    command = [*COMMAND, "-i", tmp_path / "urls", "--policy", site.policy_file(), "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        start = process.stdout.read(10)  # the pipe is now full, in the middle of a line
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert process.returncode == 130
    assert {json.loads(line)["status"] for line in (start + out).splitlines()} == {"ok"}
    assert b"Traceback" not in err


@pytest.mark.parametrize("mode", ["main", "lean"])
@pytest.mark.parametrize("command", ["fetch", "extract"])
def test_a_query_finds_text_outside_the_main_content_and_can_be_read_on(run, site, tmp_path, command, mode):
    (saved := tmp_path / "page.html").write_text(page_with())
    source = [site.add("/", page_with())] if command == "fetch" else [command, saved]
    words = [*source, "--policy", site.policy_file(), "--mode", mode]
    whole = run(*words)[1]
    assert "fishermen" in whole and FACT not in whole
    (passage,) = json.loads(run(*words, "--query", "Fridays", "--format", "json")[1])["passages"]
    assert passage["outside_main"]
    _, out, err = run(*words, "--start-index", passage["start_index"], "--format", "text")
    assert FACT in out and "outside_main" in err
