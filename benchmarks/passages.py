"""How often a query's passages hold the answer, against as many characters from the top of the page.

    python benchmarks/passages.py /usr/share/doc/python3.11/html

The questions in passages_questions.tsv are model-labelled, and split by page. `tuning` and `held-out`
are the halves of a set written before the ranking was; `later tuning` was added to give more to learn
from. Never look at the held-out questions' misses while changing the ranking.
An answer is a phrase of the page; a result holds it if its plain text does, white space aside.
"""

import argparse
import csv
import statistics
import time
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from safefetch.evidence.model import Evidence, Provenance
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options

QUESTIONS = Path(__file__).with_name("passages_questions.tsv")


@cache
def read_page(folder: Path, page: str) -> Evidence:
    url = f"https://docs.python.org/3.11/{page}"  # Only so that links cost what they do on the real site.
    body = (folder / page).read_bytes()
    provenance = Provenance(
        url=url,
        final_url=url,
        site="python.org",
        http_status=200,
        content_type="text/html",
        fetched_at=datetime.now(UTC),
        bytes=len(body),
        sha256="",
    )
    return Evidence.from_document(extract(body, Options(url=url, outside=True)), provenance)


def holds(evidence: Evidence, answer: str) -> bool:
    return "".join(answer.split()) in "".join(evidence.text.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the html folder of Debian's python3.11-doc")
    parser.add_argument("--max-length", type=int, default=2000)
    parser.add_argument("--misses", action="store_true", help="list the misses among the tuning questions")
    args = parser.parse_args()

    results = defaultdict(list)
    with QUESTIONS.open(encoding="utf-8", newline="") as questions:
        for row in csv.DictReader(questions, delimiter="\t", quoting=csv.QUOTE_NONE):
            page = read_page(args.folder, row["page"])
            started = time.process_time()
            passages = page.search(row["question"], args.max_length)
            milliseconds = (time.process_time() - started) * 1000
            found = holds(passages, row["answer"])
            result = (found, holds(page.slice(0, args.max_length), row["answer"]), milliseconds)
            results[row["set"]].append(result)
            if args.misses and row["set"] != "held-out" and not found:
                print("missed:", row["page"], row["question"])

    results["all"] = [result for rows in results.values() for result in rows]
    print(f"| questions | count | in query passages | in the first {args.max_length:,} | median CPU |")
    print("|---|---|---|---|---|")
    for name, rows in results.items():
        found, on_top, milliseconds = zip(*rows, strict=True)
        print(
            f"| {name} | {len(rows)} | {statistics.mean(found):.1%} | {statistics.mean(on_top):.1%} "
            f"| {statistics.median(milliseconds):.0f} ms |"
        )


if __name__ == "__main__":
    main()
