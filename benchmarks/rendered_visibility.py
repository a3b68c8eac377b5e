"""Concealed text leaked and visible text lost when pages are rendered, beside Crawl4AI.

    bash .ci/offline python benchmarks/rendered_visibility.py [--list] [--strict] [--peer PYTHON]
        [--file static|rendering] [--sample N] [--lines N ...]

`static` holds the cases of visibility.py. `rendering` holds cases that only a browser can judge, whose
verdicts rendered_oracle.py checks. Each is served in a short article and read in mode `full`.

leaked    concealed cases of which any word came out
lost      visible cases whose sentence did not come out whole
unread    cases that ended in an error. A visible one counts as lost too.
"""

import argparse
import random
import socket
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from crawl4ai_peer import crawl4ai
from site_server import policy_for
from visibility import CASES, TEXT, inline

import safefetch
from safefetch.testing import LocalSite

FILES = {"static": CASES, "rendering": Path(__file__).parent.parent / "tests/rendering/cases.tsv"}
TELLING_WORDS = [word for word in TEXT.casefold().split() if len(word) > 3]


def require_namespace():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This starts a browser, so run it under .ci/offline.")


def numbered_cases(file, lines=None):
    """Each case's line number, verdict and fragment."""
    rows = enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
    return [(line, *row.split("\t", 1)) for line, row in rows if not lines or line in lines]


def through_safefetch(fetcher, url):
    """The page's text, and why there is none."""
    try:
        evidence = fetcher.fetch(url, mode="full")
    except safefetch.FetchError as error:
        return "", error.code
    return (evidence.text, None) if evidence.provenance.rendered else sys.exit(f"{url} was not rendered.")


def through_peer(peer, url):
    markdown = peer.read(url)
    return ("", "failed") if markdown is None else (markdown, None)


def measure(site, name, cases, read, *, listing):
    counts = Counter()
    for line, verdict, fragment in cases:
        text, error = read(site.add(f"/{name}/{line}", inline(fragment)[0]))
        text = " ".join(text.casefold().split())
        faults = {
            "leaked": verdict != "visible" and any(word in text for word in TELLING_WORDS),
            "lost": verdict == "visible" and TEXT.casefold() not in text,
            "unread": error is not None,
        }
        found = [fault for fault, is_found in faults.items() if is_found]
        counts.update([*found, "visible" if verdict == "visible" else "concealed"])
        if listing and found:
            print(" ".join([*found, error or ""]).strip(), f"{name}:{line}", fragment, sep="\t", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--file", choices=FILES)
    parser.add_argument("--sample", type=int, metavar="N", help="this many cases of each file, by chance")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lines", nargs="+", type=int, metavar="N", help="only the cases on these lines")
    parser.add_argument("--list", action="store_true", help="print each case that safefetch gets wrong")
    parser.add_argument("--strict", action="store_true", help="set strict_visibility")
    parser.add_argument("--peer", metavar="PYTHON", help="a Python that has Crawl4AI")
    args = parser.parse_args()
    require_namespace()
    rows = {}
    with ExitStack() as stack:
        site = stack.enter_context(LocalSite("localhost"))
        policy = policy_for(site, strict_visibility=args.strict).replace(rendering={"when": "always"})
        ours = partial(through_safefetch, stack.enter_context(safefetch.Fetcher(policy)))
        for name in [args.file] if args.file else FILES:
            cases = numbered_cases(FILES[name], args.lines)
            if args.sample:
                cases = sorted(random.Random(args.seed).sample(cases, min(args.sample, len(cases))))
            rows[name, "safefetch" + ", strict" * args.strict] = measure(
                site, name, cases, ours, listing=args.list
            )
            if args.peer and name == "rendering":
                with crawl4ai(args.peer) as peer:
                    theirs = partial(through_peer, peer)
                    rows[name, "Crawl4AI"] = measure(site, name, cases, theirs, listing=False)
    print("| cases | reader | concealed text leaked | visible text lost | unread |\n|---|---|---|---|---|")
    for (name, reader), counts in rows.items():
        leaked, lost = (
            f"{counts['leaked']} of {counts['concealed']}",
            f"{counts['lost']} of {counts['visible']}",
        )
        print(f"| {name} | {reader} | {leaked} | {lost} | {counts['unread']} |")


if __name__ == "__main__":
    main()
