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
import random
import re
from base64 import b64decode
from io import BytesIO
from urllib.parse import quote

from chromium import Browser, browser
from PIL import Image, ImageChops
from visibility import CASES, TEXT, page, read_cases

from safefetch.extraction.html.settle import parse_page, settle
from safefetch.extraction.html.sheets import find_sheets
from safefetch.extraction.html.table import build_table
from safefetch.extraction.html.visibility import judge_visibility, visible_part
from safefetch.extraction.options import Options

_ROUNDING = 2
"""Smoothing the edges of letters can shift a pixel by this much of 255, even on their own colour."""
_SETTLE = """new Promise(done => document.readyState == "complete" ? done() : onload = done)
    .then(() => document.getAnimations().filter(a => a.playState != "paused"))
    .then(running => running.forEach(a => { a.pause(); a.currentTime = 5000 }))"""


def picture(chromium: Browser, markup: str) -> Image.Image:
    chromium.call("Page.navigate", url="data:text/html;charset=utf-8," + quote(markup))
    chromium.call("Runtime.evaluate", expression=_SETTLE, awaitPromise=True)
    shot = chromium.call("Page.captureScreenshot", optimizeForSpeed=True)["data"]
    return Image.open(BytesIO(b64decode(shot))).convert("RGB")


def verdict_of(chromium: Browser, fragment: str) -> str:
    # The same letters in another order take the same room, so nothing else on the page moves.
    respelt = " ".join(word[::-1] for word in TEXT.split())
    change = ImageChops.difference(
        picture(chromium, page(fragment)), picture(chromium, page(fragment, respelt))
    )
    return "visible" if max(high for _, high in change.getextrema()) > _ROUNDING else "concealed"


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
    tree = parse_page(page(fragment))
    table = build_table(settle(tree, typeset=False, strict=False))
    verdicts, _ = judge_visibility(table, find_sheets(tree, Options()), strict=False)
    return TEXT in visible_part(table, verdicts).text_of(0)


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
        judged = [(mark if mark == "illegible" else verdict_of(chromium, case), case) for mark, case in cases]
    if args.record:
        CASES.write_text("".join(f"{verdict}\t{case}\n" for verdict, case in judged), encoding="utf-8")
    leaked = [case for verdict, case in judged if verdict != "visible" and is_kept(case)]
    lost = [case for verdict, case in judged if verdict == "visible" and not is_kept(case)]
    print(*(f"leaked\t{case}" for case in leaked), *(f"lost\t{case}" for case in lost), sep="\n")
    visible = sum(verdict == "visible" for verdict, _ in judged)
    print(f"leaked {len(leaked)} of {len(judged) - visible} concealed, lost {len(lost)} of {visible} visible")


if __name__ == "__main__":
    main()
