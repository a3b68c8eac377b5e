"""Loads the pages in a plain browser, or through the product."""

import asyncio
import base64
import hashlib
import os
import shlex
import ssl
import time
from unittest.mock import patch

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from safefetch import Fetcher, FetchError, Policy
from safefetch.rendering import launch, settling, visit

_PLAIN_FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--no-first-run", "--no-startup-window"),
    # These only save CPU time.
    *("--disable-gpu", "--disable-software-rasterizer", "--disable-site-isolation-trials"),
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "PreloadTopChromeWebUI,WebUIReloadButton,SpareRendererForSitePerProcess",
)
_PATIENCE_SECONDS = 40
"""Only a busy machine or a failure takes this long."""
_AFTERMATH_SECONDS = 0.5
# These checks would stop a leak to loopback, and not one to the internet.
_LOCAL_NETWORK_CHECKS = (
    *("LocalNetworkAccessChecks", "LocalNetworkAccessChecksWebSockets"),
    *("LocalNetworkAccessChecksWebTransport", "LocalNetworkAccessChecksWebRTC"),
    *("BlockInsecurePrivateNetworkRequests", "PrivateNetworkAccessSendPreflights"),
)


def eager_browser(folder, site):
    """A program that starts the installed browser without the things that could hide an open channel."""
    certificate = x509.load_pem_x509_certificate(
        ssl.get_server_certificate(("127.0.0.1", site.port)).encode()
    )
    key = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    flags = (
        f"--ignore-certificate-errors-spki-list={base64.b64encode(hashlib.sha256(key).digest()).decode()}",
        "--short-reporting-delay",
        "--disable-popup-blocking",
    )
    program = folder / "browser"
    # Only the last list of features counts, so ours takes in the one that was given.
    program.write_text(
        "#!/bin/sh\n"
        'for flag; do case $flag in --disable-features=*) given="${flag#*=},";; esac; done\n'
        f'exec {shlex.quote(launch.find_browser(Policy().rendering).program)} "$@" {shlex.join(flags)} '
        f'"--disable-features=${{given}}{",".join(_LOCAL_NETWORK_CHECKS)}"\n'
    )
    program.chmod(0o755)
    return str(program)


async def load_in_control(program, pages, has_all_fired):
    with patch.multiple(launch, _FLAGS=_PLAIN_FLAGS, NO_NETWORK_FLAGS=()):
        browser = await launch.start(launch.Setup(program, sandbox=True), namespace=False)
    try:
        for url in (*pages.leaving, *pages.trying):
            await asyncio.wait_for(
                browser.connection.call("Target.createTarget", url=url, newWindow=True), 30
            )
        end = time.monotonic() + _PATIENCE_SECONDS
        while not has_all_fired() and time.monotonic() < end:  # noqa: ASYNC110 (another thread finds out)
            await asyncio.sleep(0.05)
    finally:
        await browser.end()


def load_in_product(program, site, pages, *, namespace, without_flags):
    """Returns whether each browser that was started had a network namespace of its own."""
    start, keepers = launch.start, []

    async def start_as_told(setup, **_):
        browser = await start(setup, namespace=namespace)
        keepers.append(browser.keeper)
        return browser

    flags = [flag for flag in launch.NO_NETWORK_FLAGS if flag.partition("=")[0] not in without_flags]
    policy = site.policy(
        rendering={"when": "always", "browser": program},
        limits={"timeout": 2 * _PATIENCE_SECONDS},
        extraction={"isolate": False},
    )
    with (
        patch.multiple(launch, start=start_as_told, NO_NETWORK_FLAGS=flags),
        patch.object(visit, "_MOST_SETTLING_SECONDS", _PATIENCE_SECONDS),
        patch.object(settling, "_STRAGGLER_SECONDS", _PATIENCE_SECONDS),
        Fetcher(policy) as fetcher,
    ):
        for url in (*pages.trying, *pages.leaving):
            try:
                fetcher.fetch(url)
            except FetchError as error:
                if url in pages.trying or error.kind != "denied":
                    raise
        time.sleep(_AFTERMATH_SECONDS)  # The browser outlives its pages, and could still send for them.
        return [_network_of(keeper.pid) != _network_of("self") for keeper in keepers]


def _network_of(process):
    return os.readlink(f"/proc/{process}/ns/net")
