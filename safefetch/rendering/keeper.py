"""The program that starts one browser, confines it, and clears up after it.

It gives up root, leaves the network if it can, and starts the browser in a process group of its own with the
DevTools socket that it was handed as standard input. It kills that group when it is told to stop, when its
parent is gone, or when the browser uses too much memory. It is run as a script, and imports only the standard
library, all of it first, because an unprivileged user may be unable to read Python's files.
"""

import ctypes
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from select import select

STILL_ROOT = 90
"""The exit status if the sandbox is wanted and root cannot be given up."""

_NOBODY = 65534
_PROCESS_BYTES = 1 << 30
_BROWSER_BYTES = 2 << 30
_CHECK_SECONDS = 0.25
_LONGEST_TEMPORARY_PATH = 28
"""Chromium makes a socket some way below its folder, and a socket's path has room for about 100 bytes."""
_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_IS_LINUX = sys.platform == "linux"
_libc = ctypes.CDLL(None)


def main(command: list[str], parent: int, sandbox: bool, namespace: bool) -> int:
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)

    has_network = not (namespace and os.geteuid() == 0 and _libc.unshare(_CLONE_NEWNET) == 0)
    if os.geteuid() == 0 and (sandbox or _anyone_may_run(command[0])) and not _give_up_root() and sandbox:
        return STILL_ROOT
    if namespace and has_network:
        _leave_network_unprivileged()
    if _IS_LINUX:  # Processes that the browser leaves behind become our children, so that we can reap them.
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY_PATH
    home = tempfile.mkdtemp(prefix="safefetch-browser-", dir=None if is_short else "/tmp")
    try:
        browser = _start([*command, f"--user-data-dir={home}/profile"], home)
        try:
            while os.getppid() == parent and _memory() < _BROWSER_BYTES and not _has_ended(browser):
                if select([woken], [], [], _CHECK_SECONDS)[0] and signal.SIGTERM in os.read(woken, 512):
                    break
        finally:
            _kill_all(browser)
    finally:
        shutil.rmtree(home, ignore_errors=True)
    return 0


def _anyone_may_run(path: str) -> bool:
    path = os.path.realpath(path)
    while path != os.sep and os.stat(path).st_mode & 0o001:
        path = os.path.dirname(path)
    return path == os.sep


def _give_up_root() -> bool:
    try:
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
    except OSError:
        return False
    if _IS_LINUX:  # A change of user hides a process's own files under /proc from it.
        _libc.prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
    return True


def _leave_network_unprivileged() -> None:
    """The user keeps its id in the new namespace, because Chromium's sandbox refuses to run as root."""
    user, group = os.geteuid(), os.getegid()
    if _libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET) == 0:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, line in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(line)


def _start(command: list[str], home: str) -> int:
    environment = {"PATH": os.defpath, "HOME": home, "TMPDIR": home}
    if browser := os.fork():
        os.close(0)  # Our parent learns of the browser's end when the last copy of its socket closes.
        with suppress(OSError):
            os.setpgid(browser, browser)
        return browser
    try:
        os.setpgid(0, 0)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # A heap limit would miss ArrayBuffers, and Chromium cannot start under a limit on address space.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (_PROCESS_BYTES, _PROCESS_BYTES))
        for descriptor in (3, 4):  # Chromium reads commands from 3, and answers on 4.
            os.dup2(0, descriptor)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.execve(command[0], command, environment)
    finally:
        os._exit(127)


def _has_ended(browser: int) -> bool:
    while child := os.waitpid(-1, os.WNOHANG)[0]:
        if child == browser:
            return True
    return False


def _descendants(process: int) -> list[int]:
    """Only Linux lists them. Elsewhere the result is empty."""
    found = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{process}/task"):
            with suppress(OSError), open(f"/proc/{process}/task/{thread}/children", "rb") as children:
                for child in map(int, children.read().split()):
                    found += [child, *_descendants(child)]
    return found


def _memory() -> int:
    """The limit on each process leaves out shared memory, in which a page keeps its canvases and blobs."""
    total = 0
    for process in _descendants(os.getpid()):
        with suppress(OSError), open(f"/proc/{process}/status", "rb") as status:
            total += sum(
                int(line.split()[1]) for line in status if line.startswith((b"RssAnon", b"RssShmem"))
            )
    return total * 1024


def _kill_all(browser: int) -> None:
    with suppress(OSError):
        os.killpg(browser, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            for process in _descendants(os.getpid()):  # A crash reporter leaves the group.
                with suppress(OSError):
                    os.kill(process, signal.SIGKILL)
            os.wait()


if __name__ == "__main__":
    sys.exit(main(**json.loads(sys.argv[1])))
