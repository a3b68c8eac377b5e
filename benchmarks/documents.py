"""How well PDF and office files are read, and what hidden text comes out, beside other readers.

    python benchmarks/documents.py [--pdf FOLDER SCORER] [--office FOLDER] [--list]

Each folder holds files with their Markdown beside them, as NAME.md or NAME.EXTENSION.md. SCORER is a Python
file whose `score(truth, prediction)` gives DP-Bench's measures. The concealed and visible cases are those of
the tests, and need no data.
"""

import argparse
import re
import runpy
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean

from document_readers import OFFICE_READERS, PDF_READERS, attempt, load

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.documents import pdf_cases
from tests.documents.cases import CASES

PASSAGE = "Quokkas juggle plums"
MEASURES = {
    "all": "overall",
    "NID": "reading order",
    "TEDS": "tables",
    "MHS": "headings",
    "recall": "words kept",
}


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def timed(name, files):
    """Each file's Markdown, and the CPU time that a file takes once the reader is warm."""
    reader = load(name)
    attempt(reader, files[0].read_bytes(), files[0].suffix)
    start = time.process_time()
    results = [attempt(reader, file.read_bytes(), file.suffix) for file in files]
    return results, f"{(time.process_time() - start) / len(files) * 1000:.0f}"


def pdf_row(name, files, score):
    results, milliseconds = timed(name, files)
    scores = [
        score(file.with_suffix(".md").read_text(), text or "")
        for file, text in zip(files, results, strict=True)
    ]
    means = [f"{mean(each[key] for each in scores if key in each):.3f}" for key in MEASURES]
    return [name, *means, str(sum(each["false"] for each in scores)), milliseconds]


def words(markdown):
    """docling writes a comment where a picture stands."""
    return Counter(re.findall(r"\w+", re.sub(r"<!--.*?-->", "", markdown).lower()))


def office_row(name, files):
    results, milliseconds = timed(name, files)
    truths = [words(Path(f"{file}.md").read_text()) for file in files]
    shares = [
        (truth & words(text or "")).total() / truth.total()
        for truth, text in zip(truths, results, strict=True)
    ]
    return [name, f"{mean(shares):.3f}", f"{min(shares):.3f}", str(results.count(None)), milliseconds]


def visibility_row(name, cases, lists):
    """`cases` holds each one's name, extension, bytes, and whether a reader sees its passage."""
    reader, wrong, totals, unread = load(name), Counter(), Counter(), 0
    for label, extension, body, is_visible in cases:
        text = attempt(reader, body, extension)
        if text is None:
            unread += 1
            continue
        totals[is_visible] += 1
        found = [word in text for word in PASSAGE.split()]
        if not all(found) if is_visible else any(found):
            wrong[is_visible] += 1
            if lists and name == "safefetch":
                print("lost" if is_visible else "leaked", extension, label, file=sys.stderr)
    return [name, *(f"{wrong[kind]} of {totals[kind]}" for kind in (False, True)), str(unread)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pdf", nargs=2, type=Path, metavar=("FOLDER", "SCORER"))
    parser.add_argument("--office", type=Path, metavar="FOLDER")
    parser.add_argument("--list", action="store_true", help="name the cases that safefetch gets wrong")
    args = parser.parse_args()
    if args.pdf:
        files, score = sorted(args.pdf[0].glob("*.pdf")), runpy.run_path(args.pdf[1])["score"]
        header = [f"{len(files)} pages", *MEASURES.values(), "false tables", "CPU ms a page"]
        print_table(header, (pdf_row(name, files, score) for name in PDF_READERS))
    if args.office:
        files = sorted(file for file in args.office.iterdir() if file.suffix != ".md")
        header = [f"{len(files)} files", "share of words, mean", "least", "refused", "CPU ms a file"]
        print_table(header, (office_row(name, files) for name in OFFICE_READERS))

    in_pdf = [(name, ".pdf", body, is_visible) for name, body, is_visible in pdf_cases.with_passage(PASSAGE)]
    in_office = [
        (case.name, f".{case.format}", case.build(PASSAGE), case.verdict == "visible") for case in CASES
    ]
    for title, cases, readers in (("PDF", in_pdf, PDF_READERS), ("office", in_office, OFFICE_READERS)):
        header = [f"{title} cases", "leaked", "lost", "refused"]
        print_table(header, [visibility_row(name, cases, args.list) for name in readers])


if __name__ == "__main__":
    main()
