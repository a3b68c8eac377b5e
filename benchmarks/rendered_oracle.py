"""Check the verdicts of the rendering cases against the pixels of a plain Chromium.

    bash .ci/offline python benchmarks/rendered_oracle.py [--lines N ...]

As in visibility_oracle.py, text is concealed if respelling it changes no pixel of a 1280x800 window. Here the
reader also waits for the page's timers, presses its buttons, and scrolls the page and each box that scrolls.
A case that looks different each time that it is loaded cannot be judged this way.
"""

import argparse
import re
import sys
import time
from base64 import b64decode
from collections import Counter
from io import BytesIO

from chromium import browser
from PIL import Image, ImageChops
from real_sites import FLAGS
from rendered_visibility import FILES, numbered_cases, require_namespace
from visibility import TEXT, inline

from safefetch.testing import LocalSite

ROUNDING = 2
TIMERS = re.compile("setTimeout|setInterval|requestAnimationFrame|Worker")
PREPARE = """(async () => {
  if (document.readyState != "complete") await new Promise(done => addEventListener("load", done));
  for (const button of document.querySelectorAll("button")) button.click();
  const frames = [...document.querySelectorAll("iframe:not([scrolling=no])")];
  const scrolls = box => /auto|scroll/.test(box.computedStyleMap().get("overflow-x")
    + box.computedStyleMap().get("overflow-y"));
  const boxes = [
    document.scrollingElement,
    ...frames.map(frame => frame.contentDocument?.scrollingElement).filter(Boolean),
    ...[...document.querySelectorAll("body *")].filter(scrolls),
  ];
  // Nobody reads through a box that is smaller than a letter.
  const offsets = (whole, part) => part >= 16 ? Array.from(
    { length: Math.ceil((whole - part) / (part * 0.7)) + 1 }, (_, step) => step * part * 0.7) : [];
  window.stops = boxes.flatMap(box => offsets(box.scrollHeight, box.clientHeight).flatMap(top =>
    offsets(box.scrollWidth, box.clientWidth).map(left => [box, box.dir == "rtl" ? -left : left, top])));
  return stops.length;
})()"""
VISIT = """(async ([box, left, top]) => {
  const frame = () => new Promise(requestAnimationFrame);
  if (box != document.scrollingElement) box.scrollIntoView();
  box.scrollTo(left, top);
  await frame(); await frame(); await frame();
  for (const each of document.getAnimations())
    if (each.playState == "running") { each.pause(); each.currentTime = 5000 }
})(stops[%d])"""


def evaluate(chromium, expression):
    answer = chromium.call("Runtime.evaluate", expression=expression, awaitPromise=True)
    if "exceptionDetails" in answer:
        raise RuntimeError(answer["result"]["description"])
    return answer["result"].get("value")


def pictures(chromium, site, markup):
    chromium.call("Page.navigate", url=site.add(f"/{len(site.requests)}", markup))
    time.sleep(2.5 if TIMERS.search(markup) else 0.2)
    shots = []
    for stop in range(evaluate(chromium, PREPARE)):
        evaluate(chromium, VISIT % stop)
        shots.append(b64decode(chromium.call("Page.captureScreenshot", optimizeForSpeed=True)["data"]))
    return shots


def differ(shots, others):
    for pair in zip(shots, others, strict=True):
        change = ImageChops.difference(*(Image.open(BytesIO(shot)).convert("RGB") for shot in pair))
        if max(high for _, high in change.getextrema()) > ROUNDING:
            return True
    return False


def verdict_of(chromium, site, fragment):
    markup = inline(fragment)[0]
    respelt = markup.replace(TEXT, " ".join(word[::-1] for word in TEXT.split()))
    first = pictures(chromium, site, markup)
    if not differ(first, pictures(chromium, site, respelt)):
        return "concealed"
    return "unsteady" if differ(first, pictures(chromium, site, markup)) else "visible"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lines", nargs="+", type=int, metavar="N", help="only the cases on these lines")
    args = parser.parse_args()
    require_namespace()
    counts = Counter(confirmed=0, contradicted=0, unsteady=0)
    with LocalSite("localhost") as site, browser(*FLAGS) as chromium:
        for line, verdict, fragment in numbered_cases(FILES["rendering"], args.lines):
            found = verdict_of(chromium, site, fragment)
            outcome = {verdict: "confirmed", "unsteady": "unsteady"}.get(found, "contradicted")
            counts[outcome] += 1
            if found != verdict:
                print(outcome, line, verdict, fragment, sep="\t", flush=True)
    print(dict(counts))
    return bool(counts["contradicted"])


if __name__ == "__main__":
    sys.exit(main())
