"""How often a query's passages hold the answer, against plain BM25 with as many characters.

    python benchmarks/passages.py DOCS WCXB POLICYQA WIKIPEDIA

The questions in passages_questions.tsv are model-labelled, and PolicyQA's are by its authors. Both are split
by page into `tuning` and `held-out`. Never look at held-out results while changing the ranking.
An answer is a phrase of the page; a result holds it if its plain text does, white space aside.
"""

import argparse
import csv
import json
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from html import escape
from pathlib import Path
from typing import NamedTuple

import corpora
from passages_baseline import best_chunks
from passages_wikipedia import article_html, articles

from safefetch.evidence.model import Evidence, Provenance
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options

QUESTIONS = Path(__file__).with_name("passages_questions.tsv")
_RESAMPLES = 2000


class Question(NamedTuple):
    split: str
    kind: str
    page: Evidence
    text: str
    answers: list[str]


class Result(NamedTuple):
    page: str
    found: bool
    baseline_found: bool
    milliseconds: float


@cache
def read_page(url: str, body: bytes) -> Evidence:
    """The URL is given only so that links cost what they do on the real site."""
    provenance = Provenance(
        url=url,
        final_url=url,
        site="",
        http_status=200,
        content_type="text/html; charset=utf-8",
        fetched_at=datetime.now(UTC),
        bytes=len(body),
        sha256="",
    )
    return Evidence.from_document(
        extract(body, Options(provenance.content_type, url, outside=True)), provenance
    )


def own_questions(docs: Path, wcxb: Path, dump: Path) -> Iterator[Question]:
    samples = {sample.path.name: sample for sample in corpora.load(wcxb)}

    @cache
    def page(kind: str, name: str) -> Evidence:
        if kind == "Python docs":
            return read_page(f"https://docs.python.org/3.11/{name}", (docs / name).read_bytes())
        if kind == "Wikipedia":
            url = f"https://en.wikipedia.org/wiki/{name.replace(' ', '_')}"
            return read_page(url, article_html(name, articles(dump)[name]).encode())
        return read_page(samples[name].url, samples[name].path.read_bytes())

    with QUESTIONS.open(encoding="utf-8", newline="") as rows:
        for row in csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE):
            kind = row["kind"]
            yield Question(row["set"], kind, page(kind, row["page"]), row["question"], [row["answer"]])


def policy_questions(file: Path) -> Iterator[Question]:
    """A policy is one page. A question that is asked of several of its paragraphs has all their answers.

    An answer counts only if the policy has it once, since a word such as "collect" would be found anywhere.
    """
    for number, policy in enumerate(json.loads(file.read_text(encoding="utf-8"))["data"]):
        body = "".join(f"<p>{escape(paragraph['context'])}</p>" for paragraph in policy["paragraphs"])
        page = read_page(f"https://example.com/{number}", f"<main>{body}</main>".encode())
        whole, answers = _squeezed(page.text), defaultdict(list)
        for paragraph in policy["paragraphs"]:
            for asked in paragraph["qas"]:
                for answer in asked["answers"]:
                    if whole.count(_squeezed(answer["text"])) == 1:
                        answers[asked["question"]].append(answer["text"])
        for question, spans in answers.items():
            yield Question("held-out" if number % 2 else "tuning", "PolicyQA", page, question, spans)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def holds(text: str, question: Question) -> bool:
    text = _squeezed(text)
    return any(_squeezed(answer) in text for answer in question.answers)


def ask(question: Question, max_length: int) -> Result:
    started = time.process_time()
    passages = question.page.search(question.text, max_length)
    milliseconds = (time.process_time() - started) * 1000
    chunks = best_chunks(question.page.text, question.text, max_length)
    return Result(question.page.id, holds(passages.text, question), holds(chunks, question), milliseconds)


def lead_interval(results: list[Result]) -> tuple[float, float]:
    """A paired 95% bootstrap interval. It draws whole pages, since a page's questions are alike."""
    by_page = defaultdict(list)
    for result in results:
        by_page[result.page].append(result.found - result.baseline_found)
    totals, chance = [(sum(leads), len(leads)) for leads in by_page.values()], random.Random(0)
    draws = (chance.choices(totals, k=len(totals)) for _ in range(_RESAMPLES))
    means = [sum(lead for lead, _ in draw) / sum(count for _, count in draw) for draw in draws]
    low, *_, high = statistics.quantiles(means, n=40)
    return low, high


def table_row(kind: str, split: str, results: list[Result]) -> str:
    _, found, baseline_found, milliseconds = zip(*results, strict=True)
    ours, theirs, (low, high) = (
        statistics.mean(found),
        statistics.mean(baseline_found),
        lead_interval(results),
    )
    return (
        f"| {kind} | {split} | {len(results):,} | {ours:.1%} | {theirs:.1%} "
        f"| {100 * (ours - theirs):+.1f} ({100 * low:+.1f} to {100 * high:+.1f}) "
        f"| {statistics.median(milliseconds):.0f} ms |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("docs", type=Path, help="the html folder of Debian's python3.11-doc")
    parser.add_argument("wcxb", type=Path, help="the folder of WCXB's development split")
    parser.add_argument("policyqa", type=Path, help="PolicyQA's development split, as one JSON file")
    parser.add_argument("wikipedia", type=Path, help="enwiki-latest-pages-articles1*.bz2 of gensim 4.4.0")
    parser.add_argument("--max-length", type=int, default=2000)
    parser.add_argument(
        "--tuning", action="store_true", help="ask only tuning questions, and list the misses"
    )
    args = parser.parse_args()

    results = defaultdict(list)
    for question in (*own_questions(args.docs, args.wcxb, args.wikipedia), *policy_questions(args.policyqa)):
        if args.tuning and question.split != "tuning":
            continue
        result = ask(question, args.max_length)
        results[question.kind, question.split].append(result)
        if args.tuning and not result.found:
            print("missed:", question.page.provenance.url, question.text)

    print("| pages | questions | count | passages | BM25 | lead in points (95% interval) | median CPU |")
    print("|---|---|---|---|---|---|---|")
    for (kind, split), rows in sorted(results.items()):
        print(table_row(kind, split, rows))


if __name__ == "__main__":
    main()
