import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from safefetch.cli import main
from safefetch.errors import FetchError
from safefetch.service import server
from safefetch.service.tokens import Tokens

TOKEN = "t" * 20


@pytest.fixture
def never_serves(monkeypatch):
    monkeypatch.delenv("SAFEFETCH_TOKENS", raising=False)
    monkeypatch.setattr(server, "serve", lambda *arguments: pytest.fail("it started"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "[::]", "192.0.2.7"])
def test_only_loopback_needs_no_tokens(host):
    with pytest.raises(FetchError, match="without bearer tokens"):
        server.bind_address(host, Tokens())
    assert not server.bind_address(host, Tokens(TOKEN)).is_loopback
    assert all(server.bind_address(name, Tokens()).is_loopback for name in ("LocalHost", "::1", "127.0.0.2"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "fetch.corp.test"], "must be an IP address"),
        (["--port", "70000"], "--port"),
        (["--max-concurrent", "0"], "--max-concurrent must be at least 1"),
        (["--token-file", "absent.txt"], "cannot be read"),
        (["--token-file", os.devnull], "holds no token"),
        (["--allowed-host", "*"], "no wildcards"),
        (["--allowed-origin", "app.corp.test"], "malformed"),
        (["--store", "memcached://127.0.0.1"], "not a Redis URL"),
    ],
)
def test_bad_settings_stop_it_with_a_message(never_serves, capsys, flags, message):
    assert main(["serve", "--port", "0", *flags]) == 2
    assert message in capsys.readouterr().err


def test_a_store_that_refuses_stops_it_and_one_that_is_down_does_not(monkeypatch, capsys, redis_server):
    monkeypatch.setattr(server, "serve", lambda *arguments: None)
    command = ["serve", "--port", "0", "--store", f"{redis_server.url}/99"]
    assert main(command) == 2
    assert "no database of that number" in capsys.readouterr().err
    redis_server.stop()
    assert main(command) == 0


def test_a_port_in_use_is_explained(never_serves, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 2
    assert "Cannot listen" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_drains_running_and_queued_requests(site, held, tmp_path, wait_until):
    (tmp_path / "tokens").write_text(f"app:{TOKEN}\r\n", encoding="utf-8-sig")
    flags = [
        "--port",
        "0",
        "--policy",
        site.policy_file(),
        "--token-file",
        tmp_path / "tokens",
        "--max-concurrent=1",
    ]
    process = subprocess.Popen(
        [sys.executable, "-m", "safefetch", "serve", *flags], stderr=subprocess.PIPE, text=True
    )
    try:
        address = process.stderr.readline().split()[-1]
        assert address.startswith("http://127.0.0.1:")
        client = httpx.Client(base_url=address, headers={"authorization": f"Bearer {TOKEN}"}, timeout=30)

        def refuses_connections():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", client.base_url.port)) != 0

        with client, ThreadPoolExecutor() as pool:
            taken = [pool.submit(client.post, "/v1/fetch", json={"url": held.url}) for _ in range(2)]
            wait_until(lambda: "safefetch_queued 1" in client.get("/metrics").text)
            process.send_signal(signal.SIGTERM)
            wait_until(refuses_connections)
            held.set()
            assert [future.result().json()["content"] for future in taken] == ["at last"] * 2
        assert process.wait(20) == 0
        assert process.stderr.read() == ""
    finally:
        process.kill()
        process.communicate()


def test_it_renders_when_told_to(site, browser):
    url = site.add("/", "<div id=root></div><script>root.append('Rendered')</script>")
    flags = ["--port", "0", "--policy", site.policy_file(), "--render", "needed"]
    command = [sys.executable, "-m", "safefetch", "serve", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stderr.readline().split()[-1]
            page = httpx.post(f"{address}/v1/fetch", json={"url": url}, timeout=30).json()
        finally:
            process.terminate()
    assert (page["content"], page["provenance"]["rendered"]) == ("Rendered", True)
