"""A network namespace that leads nowhere, but in which a browser believes that it has a network."""

import ctypes
import os
import subprocess
from pathlib import Path

NAME_SERVER = "127.0.0.53"
_INTERFACE, _OWN_ADDRESS = "nowhere", "192.0.2.1"
_NOBODY = 65534
_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_CLEAR_ALL = 47, 4


class Unavailable(Exception):
    """This system does not let us make the namespace."""


def enter_command():
    """The start of a command that runs a program in new network and mount namespaces."""
    command = ["unshare", "--net", "--mount"]
    if not _is_real_root():
        # The browser's sandbox refuses root, and a root that is only mapped has no other user to become.
        command += ["--map-user=1000", "--map-group=1000", "--keep-caps"]
    try:
        _run(*command, "true")
    except (OSError, Unavailable) as error:
        raise Unavailable(f"No network namespace can be made here: {error}") from None
    return command


def furnish(folder):
    """Call this inside the new namespaces, before any thread starts."""
    if _run("ip", "-oneline", "link", "show", "up"):
        raise RuntimeError("This network namespace is not a new one.")
    _run("ip", "link", "set", "lo", "up")
    # With only loopback, WebRTC sends nothing. Not every kernel has dummy interfaces, so this is a cable
    # with both of its ends in here.
    _run("ip", "link", "add", _INTERFACE, "type", "veth", "peer", "name", "far-end")
    for end in (_INTERFACE, "far-end"):
        # Otherwise the kernel itself sends packets, to configure IPv6.
        if (setting := Path(f"/proc/sys/net/ipv6/conf/{end}/disable_ipv6")).exists():
            setting.write_text("1")
        _run("ip", "link", "set", end, "arp", "off", "up")
    _run("ip", "address", "add", f"{_OWN_ADDRESS}/24", "dev", _INTERFACE)
    _run("ip", "route", "add", "default", "dev", _INTERFACE)

    # A resolver that is reached through a file, as systemd's and nscd are, would lie outside the namespace.
    files = {"resolv.conf": f"nameserver {NAME_SERVER}\n", "nsswitch.conf": "hosts: files dns\n"}
    for name, text in files.items():
        if Path("/etc", name).exists():
            (folder / name).write_text(text)
            (folder / name).chmod(0o644)
            _run("mount", "--bind", folder / name, f"/etc/{name}")
    if Path("/run/nscd").is_dir():
        _run("mount", "-t", "tmpfs", "none", "/run/nscd")
    # The programs that we start from now on get none of our rights in the namespace.
    ctypes.CDLL(None).prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)


def _is_real_root():
    if os.geteuid() != 0 or not (users := Path("/proc/self/uid_map")).exists():
        return False
    ranges = (map(int, line.split()) for line in users.read_text().splitlines())
    return any(first <= _NOBODY < first + count for first, _, count in ranges)


def _run(*command):
    path = os.pathsep.join((os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"))
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": path}, timeout=30)
    if done.returncode:
        raise Unavailable(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()}")
    return done.stdout
