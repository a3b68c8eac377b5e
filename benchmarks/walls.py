"""How often a real page with content is refused as a JavaScript shell or a bot wall.

    python benchmarks/walls.py CORPUS...

A corpus is a folder with `labels.jsonl` and the pages that it names. A page has content if a parser that
runs no scripts finds some of its labelled text. Beside the pages as they are, each is also judged with a
script added, since a corpus may have had its scripts removed and a page without any is never a shell.
"As a 403" counts the pages that would pass for a challenge under that status. Flagged files are listed:
read them, because a corpus may hold a real wall whose text was labelled as content.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import turbohtml

from safefetch.errors import FetchError
from safefetch.extraction.bot_walls import is_challenge
from safefetch.extraction.html.settle import parse_page, settle
from safefetch.extraction.html.sheets import find_sheets
from safefetch.extraction.html.table import build_table
from safefetch.extraction.html.visibility import judge_visibility, visible_part
from safefetch.extraction.html.walls import read_signs, refuse_wall
from safefetch.extraction.options import Options

COLUMNS = ("pages", "with content", "false alarms", "with a script added", "as a 403", "empty and refused")


def words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def has_content(body, label):
    tree = turbohtml.parse(body, detect_encoding=True).remove("head, script, style, template")
    text = words(" ".join(tree.strings))
    snippets = [*label.get("with", ()), *(label.get("main_content") or "").splitlines()]
    return any(len(snippet) > 20 and snippet in text for snippet in map(words, snippets))


def is_refused(signs, seen):
    try:
        refuse_wall(signs, seen)
    except FetchError:
        return True
    return False


def measure(corpus):
    counts, notes = Counter(), []
    for line in (corpus / "labels.jsonl").read_text(encoding="utf-8").splitlines():
        label = json.loads(line)
        body = (corpus / label["file"]).read_bytes()
        counts["pages"] += 1
        tree = parse_page(body)
        signs = read_signs(tree)
        page = build_table(settle(tree, typeset=False, strict=False))
        seen = visible_part(page, judge_visibility(page, find_sheets(tree, Options()), strict=False)[0])
        refused = is_refused(signs, seen)
        if not has_content(body, label):
            counts["empty and refused"] += refused
            continue
        counts["with content"] += 1
        alarms = {
            "false alarms": refused,
            "with a script added": is_refused(replace(signs, scripted=True), seen),
            "as a 403": is_challenge(body, {}),
        }
        for column in filter(alarms.get, alarms):
            counts[column] += 1
            notes.append(f"{corpus.name}/{label['file']}: {column}")
    return counts, notes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path, metavar="CORPUS")
    results = {corpus.name: measure(corpus) for corpus in parser.parse_args().corpora}
    print("| corpus |", " | ".join(COLUMNS), "|")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for name, (counts, _) in results.items():
        print(f"| {name} |", " | ".join(str(counts[column]) for column in COLUMNS), "|")
    for _, notes in results.values():
        for note in notes:
            print(note)


if __name__ == "__main__":
    main()
