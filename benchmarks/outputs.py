"""Records what a checkout makes of each page of a corpus, and lists what differs between two records.

python benchmarks/outputs.py record FILE FOLDER... [--every N] [--readings main,full]
python benchmarks/outputs.py compare BEFORE AFTER [--show N]

It uses only the public interface. Put another checkout on PYTHONPATH to record that one.
"""

import argparse
import difflib
import gzip
import json
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

import corpora

import safefetch

READINGS = {
    "main": {"mode": "main"},
    "full": {"mode": "full"},
    "html": {"mode": "html"},
    "strict": {"mode": "main", "policy": safefetch.Policy.load("strict")},
    "selector": {"mode": "full", "selector": "h1, li:first-child, tr, pre > code, p + p"},
}
SLICE_LENGTH = 3000


def pages(folder):
    """A labelled corpus, or else any folder of PDFs and pages."""
    if (folder / "labels.jsonl").exists():
        return [(sample.path, sample.content_type, sample.url) for sample in corpora.load(folder)]
    types = {".pdf": "application/pdf", ".html": "text/html"}
    files = sorted(path for path in folder.rglob("*") if path.suffix in types)
    return [(path, types[path.suffix], f"https://example.com/{path.relative_to(folder)}") for path in files]


def views(document, url):
    provenance = safefetch.Evidence.model_fields["provenance"].annotation(
        url=url,
        final_url=url,
        site="",
        http_status=200,
        content_type="",
        fetched_at=datetime.now(UTC),
        bytes=0,
        sha256="",
    )
    whole = safefetch.Evidence.from_document(document, provenance)
    part = first = whole.slice(0, SLICE_LENGTH)
    borders = []
    while part.next_index is not None and len(borders) < 50:
        borders.append(part.next_index)
        part = whole.slice(part.next_index, SLICE_LENGTH)
    return {
        "slices": borders,
        "outline": [f"{heading.start_index} {heading.level} {heading.title}" for heading in first.outline],
        "passages": whole.search(f"{document.title} use", 2000).content,
    }


def output(path, content_type, url, reading):
    body, started = path.read_bytes(), time.process_time()
    try:
        document = safefetch.extract(body, content_type, url, **READINGS[reading])
    except safefetch.FetchError as error:
        return {"error": error.code}, time.process_time() - started
    seconds = time.process_time() - started
    fields = {
        "content": document.markdown,
        "text": document.text,
        "metadata": [document.title, document.author, document.date, document.language, document.refresh],
        "links": [f"{link.url} {link.text}" for link in document.links],
        "anchors": [f"{name} {start}" for name, start in document.anchors.items()],
        "warnings": [f"{warning.code} {warning.message}" for warning in document.warnings],
    }
    return fields | (views(document, url) if reading == "main" else {}), seconds


def record(args):
    seconds = Counter()
    with gzip.open(args.file, "wt", compresslevel=1, encoding="utf-8") as file:
        for path, content_type, url in [page for f in args.folders for page in pages(f)[:: args.every]]:
            for reading in args.readings.split(","):
                fields, spent = output(path, content_type, url, reading)
                seconds[reading] += spent
                print(json.dumps([f"{path} {reading}", fields]), file=file)
    print("CPU seconds in extract:", {reading: round(spent, 1) for reading, spent in seconds.items()})


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def lines(value):
    return value.splitlines() if isinstance(value, str) else list(map(str, value or ()))


def compare(args):
    after, compared, differing = dict(read(args.after)), Counter(), defaultdict(list)
    for name, old in read(args.before):
        if (new := after.get(name)) is not None:
            reading = name.rpartition(" ")[2]
            compared[reading] += 1
            for field in old | new:
                if old.get(field) != new.get(field):
                    differing[reading, field].append((name, old.get(field), new.get(field)))
    for (reading, field), cases in sorted(differing.items()):
        print(f"{reading}: {field} differs on {len(cases)} of {compared[reading]} pages")
        for name, old, new in cases[: args.show if args.field in (None, field) else 0]:
            changes = list(difflib.unified_diff(lines(old), lines(new), n=0, lineterm=""))[2:]
            print(f"  {name}", *(f"    {change[:200]!r}" for change in changes[:8]), sep="\n")
    print("compared:", dict(compared))


def main():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)
    recorder = commands.add_parser("record")
    recorder.add_argument("file")
    recorder.add_argument("folders", nargs="+", type=Path)
    recorder.add_argument("--every", type=int, default=1)
    recorder.add_argument("--readings", default=",".join(READINGS))
    recorder.set_defaults(run=record)
    comparer = commands.add_parser("compare")
    comparer.add_argument("before")
    comparer.add_argument("after")
    comparer.add_argument("--show", type=int, default=0, help="print this many pages' differences")
    comparer.add_argument("--field", help="print them for this field alone")
    comparer.set_defaults(run=compare)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
