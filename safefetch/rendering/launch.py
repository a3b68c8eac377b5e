"""Finds the browser that is installed, and starts it with no way to the network."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from safefetch.errors import FetchError
from safefetch.extraction.css.quantities import SCREEN_HEIGHT, SCREEN_WIDTH
from safefetch.policy.models import Rendering
from safefetch.rendering.devtools import Connection

_NAMES = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    *("microsoft-edge", "microsoft-edge-stable"),
    *(f"/Applications/{name}.app/Contents/MacOS/{name}" for name in ("Chromium", "Google Chrome")),
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
)
NO_NETWORK_FLAGS = (
    # WebSockets, preconnects and reports are never offered for interception. This covers addresses too.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # WebRTC sends UDP without asking the resolver.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--no-proxy-server",
)
_UNWANTED_FEATURES = (
    # Each of these costs a process or CPU time for every page.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    *("SpareRendererForSitePerProcess", "PreloadTopChromeWebUI", "WebUIReloadButton"),
    *("Translate", "OptimizationHints", "AutofillServerCommunication", "BackForwardCache", "PaintHolding"),
    # These look for devices on the local network, or announce this one.
    *("MediaRouter", "DialMediaRouteProvider", "WebRtcHideLocalIpsWithMdns"),
    # See the note on site isolation below.
    *("IsolateSandboxedIframes", "OriginKeyedProcessesByDefault"),
)
_FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run"),
    f"--window-size={int(SCREEN_WIDTH)},{int(SCREEN_HEIGHT)}",
    *("--disable-gpu", "--disable-software-rasterizer", "--hide-scrollbars", "--mute-audio"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-extensions", "--disable-component-extensions-with-background-pages"),
    *(
        "--disable-default-apps",
        "--disable-breakpad",
        "--disable-crash-reporter",
        "--disable-field-trial-config",
    ),
    *(
        "--password-store=basic",
        "--use-mock-keychain",
        "--deny-permission-prompts",
        "--block-new-web-contents",
    ),
    # One process holds a page and its frames, so one snapshot and one memory limit cover them all. A page
    # with anything to steal is given no frame from another origin.
    "--disable-site-isolation-trials",
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
)
_KEEPER = os.path.join(os.path.dirname(__file__), "keeper.py")
_STILL_ROOT = 90
_WITHOUT_SANDBOX = "Only `rendering.sandbox = false` does without the sandbox."
_START_SECONDS = 30.0
_EXIT_SECONDS = 5.0


class Setup(NamedTuple):
    """Browsers with the same setup can stand in for each other."""

    program: str
    sandbox: bool


def find_browser(settings: Rendering) -> Setup:
    if sys.platform == "win32":
        raise FetchError(
            "browser_unavailable",
            "Pages cannot be rendered on Windows.",
            'Run safefetch under WSL or in a Linux container, or set `rendering.when = "never"`.',
        )
    names = [os.path.expanduser(settings.browser.strip())] if settings.browser else _NAMES
    if program := next(filter(None, map(shutil.which, names)), None):
        return Setup(os.path.abspath(program), settings.sandbox)
    raise FetchError(
        "browser_unavailable",
        "The program that `rendering.browser` names was not found."
        if settings.browser
        else "Rendering needs Chromium, Chrome or Edge, and none was found.",
        "Install one, as with `apt install chromium` or `brew install --cask google-chrome`, or give its "
        "path as `rendering.browser`.",
    )


class Browser:
    def __init__(self, setup: Setup, keeper: "subprocess.Popen[bytes]", connection: Connection) -> None:
        self.setup, self.keeper, self.connection = setup, keeper, connection

    async def end(self) -> None:
        """Return once its processes and its folder are gone."""
        self.connection.close()
        self.keeper.terminate()
        with suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                while self.keeper.poll() is None:  # noqa: ASYNC110 (asyncio's own wait needs a thread)
                    await asyncio.sleep(0.01)


async def launch(setup: Setup) -> Browser:
    # Some systems let us make a namespace, and then forbid Chromium to make its sandbox inside it.
    for namespace in (True, False) if sys.platform == "linux" else (False,):
        browser = await start(setup, namespace=namespace)
        try:
            async with asyncio.timeout(_START_SECONDS):
                # On the browser, and not on a page, this also covers workers and requests at unload.
                await browser.connection.call("Fetch.enable")
            return browser
        except BaseException as error:
            await browser.end()
            if not isinstance(error, FetchError | TimeoutError):
                raise
        if browser.keeper.returncode == _STILL_ROOT:
            raise FetchError(
                "browser_unavailable",
                "The browser's sandbox does not work as root, and no other user could be taken on.",
                f"Run safefetch as an ordinary user. {_WITHOUT_SANDBOX}",
            )
    hint = "Check that the program is a working Chromium, Chrome or Edge."
    if setup.sandbox:
        hint += (
            " Its sandbox needs user namespaces, which containers often forbid, and for root it must lie"
            f" where the user `nobody` can run it. {_WITHOUT_SANDBOX}"
        )
    raise FetchError("browser_unavailable", "The browser did not start.", hint)


async def start(setup: Setup, *, namespace: bool) -> Browser:
    command = [setup.program, *_FLAGS, *NO_NETWORK_FLAGS, *(() if setup.sandbox else ("--no-sandbox",))]
    orders = {"command": command, "parent": os.getpid(), "sandbox": setup.sandbox, "namespace": namespace}
    try:
        keeper, ours = _start_keeper(json.dumps(orders))
    except OSError:
        message = "No process could be started for the browser."
        raise FetchError("browser_unavailable", message, "Check the limits on processes and files.") from None
    _, connection = await asyncio.get_running_loop().create_connection(Connection, sock=ours)
    return Browser(setup, keeper, connection)


def _start_keeper(orders: str) -> "tuple[subprocess.Popen[bytes], socket.socket]":
    if getattr(sys, "frozen", False):
        raise OSError("no Python interpreter to start")
    ours, theirs = socket.socketpair()
    try:
        return subprocess.Popen(
            [sys.executable or "", "-I", "-S", _KEEPER, orders],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=os.sep,
            env={name: os.environ[name] for name in ("LD_LIBRARY_PATH", "TMPDIR") if name in os.environ},
            start_new_session=True,
        ), ours
    except OSError:
        ours.close()
        raise
    finally:
        theirs.close()
