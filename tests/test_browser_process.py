"""The browser as a process: how it is found, what it is given, and that it never outlives its user."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from safefetch import Fetcher, FetchError
from tests.rendering.pages import PROSE, app

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
WAITS = """
import sys, safefetch
try:
    print(safefetch.Fetcher(sys.argv[1]).fetch(sys.argv[2]).text, flush=True)
except safefetch.FetchError as error:
    print(error, flush=True)
sys.stdin.read()
"""


def browser_processes(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.NoSuchProcess):
            if any(part.endswith("keeper.py") for part in child.cmdline()):
                found += [child, *child.children(recursive=True)]
    return found


def of_type(processes, kind):
    return [each for each in processes if f"--type={kind}" in " ".join(each.cmdline())]


def has_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def home_of(processes):
    return Path(processes[1].cmdline()[-1].partition("--user-data-dir=")[2].split()[0]).parent


def wait_until(is_done):
    for _ in range(300):
        if is_done():
            return
        time.sleep(0.05)
    pytest.fail("It never came about.")


@contextmanager
def user_program(site, *before, **rendering):
    """A program that has rendered one page, and what it printed."""
    policy, url = (
        site.policy_file(rendering={"when": "needed", **rendering}),
        site.add("/", app("say('Read')")),
    )
    command = [*before, sys.executable, "-c", WAITS, policy, url]
    environment = os.environ | {"API_KEY": "hush"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
    ) as user:
        try:
            yield user, user.stdout.readline().strip()
        finally:
            user.kill()


@pytest.mark.parametrize("program", [None, "no-such-browser", "false"])
def test_without_a_working_browser_the_error_says_what_to_do(site, monkeypatch, program):
    if program is None:
        monkeypatch.setattr("shutil.which", lambda name: None)
    with Fetcher(site.policy(rendering={"when": "needed", "browser": program})) as fetcher:
        assert not fetcher.fetch(site.add("/static", PROSE)).provenance.rendered
        with pytest.raises(FetchError) as caught:
            fetcher.fetch(site.add("/", app("say('Read')")))
    assert caught.value.code == "browser_unavailable"
    assert "chromium" in caught.value.hint.lower() or sys.platform == "win32"


def test_windows_is_told_that_it_cannot_render(monkeypatch):
    from safefetch.policy.models import Rendering
    from safefetch.rendering.launch import find_browser

    monkeypatch.setattr("sys.platform", "win32")
    with pytest.raises(FetchError, match="cannot be rendered on Windows"):
        find_browser(Rendering())


@linux_only
def test_the_browser_is_sandboxed_unprivileged_offline_and_has_no_secret(site, browser):
    with user_program(site) as (user, said):
        assert said == "Read"
        processes = browser_processes(user.pid)
        keeper, main = processes[:2]
        assert 0 not in (*main.uids(), *main.gids())
        assert "--no-sandbox" not in " ".join(main.cmdline())
        assert all(b"hush" not in Path(f"/proc/{each.pid}/environ").read_bytes() for each in (keeper, main))
        assert os.readlink(f"/proc/{main.pid}/ns/net") != os.readlink("/proc/self/ns/net")
        assert keeper.num_fds() <= 5
        wait_until(lambda: of_type(browser_processes(user.pid), "renderer"))
        renderer = of_type(browser_processes(user.pid), "renderer")[-1]
        assert os.readlink(f"/proc/{renderer.pid}/ns/pid") != os.readlink("/proc/self/ns/pid")


@linux_only
def test_a_root_that_cannot_become_another_user_needs_the_sandbox_turned_off(site, browser):
    only_root = ("unshare", "--map-root-user")
    with user_program(site, *only_root) as (_, said):
        assert said.startswith("browser_unavailable")
        assert "`rendering.sandbox = false`" in said
    with user_program(site, *only_root, sandbox=False) as (_, said):
        assert said == "Read"


def test_a_long_path_for_temporary_files_does_not_stop_the_browser(site, browser):
    with tempfile.TemporaryDirectory(prefix="x" * 60) as folder:
        os.chmod(folder, 0o777)
        with user_program(site, "env", f"TMPDIR={folder}") as (_, said):
            assert said == "Read"


@linux_only
@pytest.mark.parametrize("end", ["exit", "kill"])
def test_no_process_or_folder_outlives_the_program(site, browser, end):
    with user_program(site) as (user, _):
        processes = browser_processes(user.pid)
        home = home_of(processes)
        assert home.is_dir()
        user.kill() if end == "kill" else user.stdin.close()
        user.wait()
        wait_until(lambda: all(map(has_gone, processes)))
        assert not home.exists()


@linux_only
def test_a_tab_that_dies_as_it_waits_costs_no_call(site, browser):
    url = site.add("/", app("say('Read')"))
    with Fetcher(site.policy(rendering={"when": "needed"})) as fetcher:
        fetcher.fetch(url)
        time.sleep(1)  # The next blank tab is opened after the call.
        processes = browser_processes()
        for renderer in of_type(processes, "renderer"):
            renderer.kill()
        wait_until(lambda: all(map(has_gone, processes)))
        assert fetcher.fetch(url).text == "Read"


@linux_only
def test_a_browser_that_dies_is_replaced_and_closing_ends_them_all(site, browser):
    arrived, errors = threading.Event(), []
    site.route("/wait", lambda request: (arrived.set(), time.sleep(5)))

    def fetch_held():
        with pytest.raises(FetchError) as caught:
            fetcher.fetch(site.add("/held", app("await fetch('/wait')")))
        errors.append(caught.value.code)

    with Fetcher(site.policy(rendering={"when": "needed"})) as fetcher:
        (caller := threading.Thread(target=fetch_held)).start()
        assert arrived.wait(20)
        for keeper in (each for each in browser_processes() if each.ppid() == os.getpid()):
            keeper.children()[0].kill()
        caller.join()
        assert errors == ["render_failed"]
        assert fetcher.fetch(site.add("/", app("say('Read')"))).text == "Read"
        processes = browser_processes()
    assert processes
    assert all(map(has_gone, processes))
