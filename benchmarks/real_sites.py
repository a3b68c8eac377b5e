"""Compare the words of mode `full` with those that Chromium shows, on the sites from build_sites.py.

    bash .ci/offline python benchmarks/real_sites.py SITES [--only SITE ...] [--show SITE ...]
        [--render] [--pages N]

Chromium lays out each page twice in a 1280x800 window: with its scripts, and with them blocked. With
scripts, it also clicks each control in sight. Its verdicts are kept in each site's folder.

shown     words that Chromium shows both times
lost      those of them that we drop
leaked    words that we give, and that Chromium shows neither time nor after a click
open+/-   words that only a click shows, which we give (+) or drop (-)
script+   words that scripts hide or remove, which we give
script-   words that scripts show or write, which we lack
split     words that we give in pieces; glued: words that we run together
moved     words that we give in another place; added: words of ours that are not in the page
unread    pages with the warning styles_incomplete; failed: pages that we refuse, whose words are lost
"""

import argparse
import hashlib
import json
import re
import socket
import sys
import time
import unicodedata
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from chromium import browser
from site_server import WITHOUT_SCRIPTS, policy_for, sample_of, serve, served_bytes, sites_in
from word_alignment import align, gaps, respaced

import safefetch

PROBE = Path(__file__).with_name("shown_words.js").read_text()
FLAGS = (
    "--ignore-certificate-errors",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
    "--block-new-web-contents",
    "--disable-background-timer-throttling",
)
ATTEMPTS = 3
COLUMNS = (
    *("pages", "shown", "lost", "leaked", "open+", "open-", "script+", "script-"),
    *("split", "glued", "moved", "added", "unread", "failed"),
)
IF_GIVEN = {"hidden": "leaked", "openable": "open+", "hidden by scripts": "script+"}
IF_DROPPED = {"shown": "lost", "openable": "open-", "shown by scripts": "script-"}
WEIGHTS = {"shown": 9, "shown by scripts": 8, "openable": 7, "hidden by scripts": 6, "hidden": 5}
"""A word that is in the page twice is taken to come from where a reader is likelier to see it."""
INDEX_CHARACTERS = re.compile("[²³¹\u02b0-\u02e4\u1d2c-\u1dbf\u2070-\u209c]+")


class Word(NamedTuple):
    text: str
    state: str
    path: str
    reason: str
    """Why Chromium does not show it."""


def words_of(text):
    text = INDEX_CHARACTERS.sub(r" \g<0> ", re.sub("[\xad\u200b]", "", text))
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def texts(words):
    return [word.text for word in words]


def ask_chromium(chromium, url, *, click):
    chromium.call("Storage.clearDataForOrigin", origin=url, storageTypes="cookies,local_storage")
    chromium.call("Page.navigate", url=url)
    for _ in range(600):
        state = chromium.call("Runtime.evaluate", expression="document.readyState")
        if state["result"].get("value") == "complete":
            break
        time.sleep(0.05)
    expression = f"({PROBE})({json.dumps(click)}).then(JSON.stringify)"
    answer = chromium.call("Runtime.evaluate", expression=expression, awaitPromise=True)
    if "exceptionDetails" in answer:
        raise RuntimeError(answer["result"]["description"])
    found = json.loads(answer["result"]["value"])
    return [Word(piece, *rest) for text, *rest in found for piece in words_of(text)]


def judge(chromium, url):
    """The words of the page's source, and how many more its scripts write."""
    source = ask_chromium(chromium, url + WITHOUT_SCRIPTS, click=False)
    live = ask_chromium(chromium, url, click=True)
    partners = dict(align(texts(source), texts(live), [WEIGHTS[word.state] for word in source]))
    words = []
    for at, word in enumerate(source):
        after = live[partners[at]] if at in partners else word._replace(state="hidden", reason="removed")
        if after.state == "hidden" and word.state == "shown":
            word = word._replace(state="hidden by scripts", reason=after.reason)
        elif after.state == "shown" and word.state == "hidden":
            word = word._replace(state="shown by scripts")
        else:
            word = word._replace(state=after.state)
        words.append(word)
    from_source = set(partners.values())
    return words, sum(word.state == "shown" and at not in from_source for at, word in enumerate(live))


def verdicts(site, server, most):
    """What `judge` says of each page, from the site's folder if it has been asked before."""
    (site / ".verdicts").mkdir(exist_ok=True)
    files = {}
    for page in sample_of(site)[:most]:
        key = hashlib.sha256(f"{PROBE}{page}".encode() + served_bytes(site / page)).hexdigest()
        files[page] = site / ".verdicts" / f"{key}.json"
    for _ in range(ATTEMPTS):
        if missing := [page for page, file in files.items() if not file.exists()]:
            try:
                with browser(*FLAGS) as chromium:
                    for page in missing:
                        files[page].write_text(json.dumps(judge(chromium, server.url("/" + quote(page)))))
            except (TimeoutError, RuntimeError) as error:
                print(f"{site.name}/{page}: {error}", file=sys.stderr)
    stored = {page: json.loads(file.read_text()) for page, file in files.items()}
    return {page: ([Word(*word) for word in words], more) for page, (words, more) in stored.items()}


def differences(words, output):
    """Each difference as its column, its word, and the text to print, in the order of the page."""
    pairs = align(texts(words), output, [WEIGHTS[word.state] for word in words])
    found = {at: (IF_GIVEN.get(words[at].state), words[at].text) for at, _ in pairs}
    spare = Counter()
    for rows, columns in gaps(pairs, len(words), len(output)):
        ours = [output[column] for column in columns]
        # Words that a reader can see get the first chance to explain ours.
        for is_hidden in (False, True):
            left = [at for at in rows if at not in found and (is_hidden or words[at].state != "hidden")]
            for theirs, same in reversed(list(respaced([words[at].text for at in left], ours))):
                column = "glued" if len(left[theirs]) > len(ours[same]) else "split"
                for at in left[theirs]:
                    label = f"{words[at].text}→{'|'.join(ours[same])}"
                    found[at] = IF_GIVEN.get(words[at].state, column), label
                del ours[same]
        spare.update(ours)
    for at in sorted(set(range(len(words))) - set(found), key=lambda at: (-WEIGHTS[words[at].state], at)):
        text, state = words[at][:2]
        found[at] = IF_GIVEN.get(state, "moved") if spare[text] > 0 else IF_DROPPED.get(state), text
        spare[text] -= 1
    listed = [(column, words[at], text) for at, (column, text) in sorted(found.items()) if column]
    return listed + [("added", Word(text, "", "", ""), text) for text in spare.elements()]


def measure(server, pages, *, linked_styles, show, render):
    counts = Counter(pages=len(pages))
    policy = policy_for(server, isolate=False, linked_styles=linked_styles)
    with safefetch.Fetcher(policy.replace(rendering={"when": "always" if render else "never"})) as fetcher:
        for page, (words, written_by_scripts) in pages.items():
            try:
                evidence = fetcher.fetch(server.url("/" + quote(page)), mode="full")
            except safefetch.FetchError as error:
                output, notes = [], [error.code]
                counts["failed"] += 1
            else:
                output, notes = words_of(evidence.text), [warning.code for warning in evidence.warnings]
            found = differences(words, output)
            counts.update(column for column, _, _ in found)
            counts["shown"] += sum(word.state == "shown" for word in words)
            counts["script-"] += written_by_scripts
            counts["unread"] += "styles_incomplete" in notes
            if show:
                print(f"# {page}", *notes)
                print_differences(found)
    return counts


def print_differences(found):
    for (column, path, reason), run in groupby(found, lambda each: (each[0], each[1].path, each[1].reason)):
        labels = [text for _, _, text in run]
        print(column, len(labels), " ".join(labels)[:100], path, reason, sep="\t")


def print_table(title, rows):
    print(f"\n{title:24}", *(f"{column:>7}" for column in COLUMNS))
    for name, counts in {**rows, "all": sum(rows.values(), Counter())}.items():
        print(f"{name:24}", *(f"{counts[column]:7}" for column in COLUMNS))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sites", type=Path)
    parser.add_argument("--only", nargs="+", metavar="SITE")
    parser.add_argument("--show", nargs="+", metavar="SITE", help="print each difference, with linked styles")
    parser.add_argument("--render", action="store_true", help="render every page; script- then means nothing")
    parser.add_argument("--pages", type=int, help="the most pages of each site")
    args = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The pages name other hosts, so run this under .ci/offline.")
    names = args.show or args.only
    sites = [site for site in sites_in(args.sites) if not names or site.name in names]
    if not sites:
        sys.exit("No site was found. Run build_sites.py first.")
    tables = {True: {}} if args.show or args.render else {True: {}, False: {}}
    for site in sites:
        with serve(site) as server:
            pages = verdicts(site, server, args.pages)
            if args.show:
                print(f"## {site.name}")
            for linked_styles, rows in tables.items():
                rows[site.name] = measure(
                    server, pages, linked_styles=linked_styles, show=args.show, render=args.render
                )
    for linked_styles, rows in tables.items():
        print_table(f"linked_styles = {json.dumps(linked_styles)}", rows)


if __name__ == "__main__":
    main()
