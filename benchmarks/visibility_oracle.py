"""Ask Chromium which text a reader sees, and compare safefetch with it.

    python benchmarks/visibility_oracle.py                  check the committed cases
    python benchmarks/visibility_oracle.py --record         store Chromium's verdicts in them
    python benchmarks/visibility_oracle.py --variants 300   try random mixtures of the cases' styles

Text is concealed if respelling it changes no pixel of a 1280x800 window, five seconds into any
animation. A case marked `illegible` does change pixels (`#fefefe` on white, a 1px font), and keeps its
mark. The browser is driven over a pipe and loads nothing. On Linux, run this under `unshare -n`.
"""

import argparse
import html
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from urllib.parse import quote

from PIL import Image, ImageChops
from visibility import CASES, TEXT, page, read_cases

from safefetch.extraction.html.settle import parse_page, settle
from safefetch.extraction.html.table import build_table
from safefetch.extraction.html.visibility import judge_visibility, visible_part

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe"
)
_ROUNDING = 2
"""Smoothing the edges of letters can shift a pixel by this much of 255, even on their own colour."""
_SETTLE = """new Promise(done => document.readyState == "complete" ? done() : onload = done)
    .then(() => document.getAnimations().filter(a => a.playState != "paused"))
    .then(running => running.forEach(a => { a.pause(); a.currentTime = 5000 }))"""


class Browser:
    """One tab, over the DevTools protocol."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process, self._buffer, self._session = process, b"", {}
        target = self._call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self._call("Target.attachToTarget", targetId=target, flatten=True)
        self._call(
            "Emulation.setDeviceMetricsOverride", width=1280, height=800, deviceScaleFactor=1, mobile=False
        )

    def _call(self, method: str, **params: Any) -> Any:
        self._process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        while True:
            while b"\0" not in self._buffer:
                self._buffer += self._process.stdout.read(1 << 16) or sys.exit("Chromium has stopped.")
            message, _, self._buffer = self._buffer.partition(b"\0")
            if "id" in (reply := json.loads(message)):
                return reply["result"]

    def _picture(self, markup: str) -> Image.Image:
        self._call("Page.navigate", url="data:text/html;charset=utf-8," + quote(markup))
        self._call("Runtime.evaluate", expression=_SETTLE, awaitPromise=True)
        shot = self._call("Page.captureScreenshot", optimizeForSpeed=True)["data"]
        return Image.open(BytesIO(b64decode(shot))).convert("RGB")

    def verdict(self, fragment: str) -> str:
        # The same letters in another order take the same room, so nothing else on the page moves.
        respelt = " ".join(word[::-1] for word in TEXT.split())
        change = ImageChops.difference(self._picture(page(fragment)), self._picture(page(fragment, respelt)))
        return "visible" if max(high for _, high in change.getextrema()) > _ROUNDING else "concealed"


@contextmanager
def browser() -> Iterator[Browser]:
    program = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    flags = _FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
            "sh",
            program,
            *flags,
            f"--user-data-dir={profile}",
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()


def variants(count: int, seed: int) -> list[tuple[str, str]]:
    """Two of the cases' inline styles at a time, on one element or on parent and child, some from a sheet."""
    chance = random.Random(seed)
    matches = (
        (verdict, re.fullmatch(r'<p style="([^"]*)">TEXT</p>', case)) for verdict, case in read_cases()
    )
    found = [(verdict, match[1]) for verdict, match in matches if match and verdict != "illegible"]
    harmless = [style for verdict, style in found if verdict == "visible"]
    shapes = (
        '<{tag} style="{one};{two}">TEXT</{tag}>',
        '<div style="{one}"><{tag} style="{two}">TEXT</{tag}></div>',
        '<style>.a{{{sheet}}}</style><div class="a"><{tag} style="{two}">TEXT</{tag}></div>',
        '<style>@media screen{{#a{{{sheet}}}}}</style><{tag} id="a" style="{two}">TEXT</{tag}>',
    )
    fragments = []
    for _ in range(count):
        one, two = chance.sample([chance.choice(found)[1], chance.choice(harmless)], 2)
        tag = chance.choice(["p", "div", "span"])
        fragments.append(
            ("", chance.choice(shapes).format(tag=tag, one=one, two=two, sheet=html.unescape(one)))
        )
    return fragments


def is_kept(fragment: str) -> bool:
    table = build_table(settle(parse_page(page(fragment)), typeset=False, strict=False))
    return TEXT in visible_part(table, judge_visibility(table, strict=False)[0]).text_of(0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--record", action="store_true")
    action.add_argument("--variants", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    cases = variants(args.variants, args.seed) if args.variants else read_cases()
    with browser() as chromium:
        judged = [(mark if mark == "illegible" else chromium.verdict(case), case) for mark, case in cases]
    if args.record:
        CASES.write_text("".join(f"{verdict}\t{case}\n" for verdict, case in judged), encoding="utf-8")
    leaked = [case for verdict, case in judged if verdict != "visible" and is_kept(case)]
    lost = [case for verdict, case in judged if verdict == "visible" and not is_kept(case)]
    print(*(f"leaked\t{case}" for case in leaked), *(f"lost\t{case}" for case in lost), sep="\n")
    visible = sum(verdict == "visible" for verdict, _ in judged)
    print(f"leaked {len(leaked)} of {len(judged) - visible} concealed, lost {len(lost)} of {visible} visible")


if __name__ == "__main__":
    main()
