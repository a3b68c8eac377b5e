"""One browser, in one new namespace, and all that it sent. `run` starts this module there as a program."""

import asyncio
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from safefetch.testing import LocalSite
from tests.fenced import fence
from tests.rendering.channels import browsers, listeners, namespace
from tests.rendering.channels.packets import Packets
from tests.rendering.channels.pages import Pages
from tests.rendering.channels.targets import BACKGROUND, TARGETS

_UNAVAILABLE = 77


class Trial(NamedTuple):
    seen: dict[str, list[str]]
    """The kinds of packet that were sent for each target."""
    strays: list[str]
    """Packets that belong to no channel."""
    untried: list[str]
    """Targets that the page did not get as far as trying. Their silence proves nothing."""
    own_namespaces: list[bool]


def run(*, control=False, own_namespace=False, without_flags=()):
    settings = {"control": control, "own_namespace": own_namespace, "without_flags": without_flags}
    command = [*namespace.enter_command(), sys.executable, "-m", __name__, json.dumps(settings)]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True, timeout=150)
    if done.returncode:
        raise (namespace.Unavailable if done.returncode == _UNAVAILABLE else RuntimeError)(
            done.stderr.strip()
        )
    return Trial(*json.loads(done.stdout))


def _inside(folder, control, own_namespace, without_flags):
    namespace.furnish(folder)
    with LocalSite() as site:
        pages, program = Pages(site), browsers.eager_browser(folder, site)
        listeners.start(site.host)
        packets, own_namespaces = Packets(site.port), []
        if control:
            asyncio.run(browsers.load_in_control(program, pages, lambda: len(packets.seen) == len(TARGETS)))
        else:
            own_namespaces = browsers.load_in_product(
                program, site, pages, namespace=own_namespace, without_flags=without_flags
            )
        packets.finish()
    seen = {str(target): sorted(kinds) for target, kinds in packets.seen.items()}
    untried = [str(each) for each in TARGETS if each.channel != BACKGROUND and str(each) not in pages.tried]
    return Trial(seen, sorted(packets.strays), untried, own_namespaces)


if __name__ == "__main__":
    fence.install()
    with tempfile.TemporaryDirectory(prefix="safefetch-channels-") as name:
        Path(name).chmod(0o755)  # As root, the browser is started as another user.
        try:
            print(json.dumps(_inside(Path(name), **json.loads(sys.argv[1]))))
        except namespace.Unavailable as error:
            print(error, file=sys.stderr)
            sys.exit(_UNAVAILABLE)
