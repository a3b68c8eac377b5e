"""CPU time and memory at 1x and 10x size on pages built to be hard, beside trafilatura and resiliparse.

    python benchmarks/scaling.py

Each run is a process of its own, stopped at a limit of CPU time. Memory is the growth of its peak resident
size over that after a small page. POSIX only.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable

SENTENCE = "The harbour master counted the boats, wrote down their names and went home for the night. "


def long_text(scale: int) -> str:
    paragraph = f"<p>{SENTENCE * 4}<b>Boat {{0}}</b> is <a href='/boats/{{0}}'>listed here</a>.</p>"
    return "<article>" + "".join(map(paragraph.format, range(1000 * scale)))


def deep_nesting(scale: int) -> str:
    return f"<div><blockquote><ul><li><span>{SENTENCE}" * (1000 * scale)


def huge_table(scale: int) -> str:
    rows = ("<tr>" + "".join(f"<td>r{row}c{column}" for column in range(10)) for row in range(1000 * scale))
    return f"<p>{SENTENCE}<table><tr>{'<th>name' * 10}{''.join(rows)}"


def huge_spans(scale: int) -> str:
    row = f"<tr><td colspan=1000 rowspan=65534>{SENTENCE}<td>next"
    return f"<p>{SENTENCE}<table><tr><th>a<th>b{row * (1000 * scale)}"


def huge_stylesheet(scale: int) -> str:
    rule = ".a{0} > p.b{0}:not(.c) {{ display: none }} .b{0} {{ color: #123; margin: 0 auto }}"
    rules = "".join(map(rule.format, range(2000 * scale)))
    paragraphs = "".join(f"<p class=b{number}>Day {number}. {SENTENCE}" for number in range(200 * scale))
    return f"<style>{rules}</style><article>{paragraphs}"


PAGES = {page.__name__: page for page in (long_text, deep_nesting, huge_table, huge_spans, huge_stylesheet)}
READERS = ("safefetch", "trafilatura", "resiliparse")


def load(reader: str) -> Callable[[str], str]:
    """Imports only that reader, so that the others don't count towards its memory."""
    if reader == "trafilatura":
        import trafilatura

        return lambda page: trafilatura.extract(page, output_format="markdown") or ""
    if reader == "resiliparse":
        from resiliparse.extract.html2text import extract_plain_text

        return lambda page: extract_plain_text(page, main_content=True)
    from safefetch.extraction.extract import extract
    from safefetch.extraction.options import Options

    return lambda page: extract(page.encode(), Options(url="https://example.com/")).markdown


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(reader: str, name: str, scale: int, limit: int) -> str:
    from safefetch.errors import FetchError

    read, page = load(reader), f"<!doctype html><html><body>{PAGES[name](scale)}</body></html>"
    read(f"<style>p {{ color: red }}</style><p>{SENTENCE * 9}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (round(time.process_time()) + limit,) * 2)
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30,) * 2)
    memory, start = peak_megabytes(), time.process_time()
    try:
        outcome = f"{len(read(page)) / 1e3:,.0f} kB out"
    except FetchError as error:
        outcome = error.code
    return f"{time.process_time() - start:.2f} s, {peak_megabytes() - memory:.0f} MB, {outcome}"


def run(*job: object) -> str:
    child = subprocess.run(
        [sys.executable, __file__, "--job", json.dumps(job)], capture_output=True, text=True
    )
    if child.returncode:
        return f"stopped at {job[-1]} s" if child.returncode == -9 else "crashed"
    return child.stdout.strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--limit", type=int, default=10, help="seconds of CPU time for one run")
    parser.add_argument("--readers", nargs="+", choices=READERS, default=READERS)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.job:
        print(measure(*json.loads(args.job)))
        return
    print(f"| page | size | {' | '.join(args.readers)} |\n|{'---|' * (len(args.readers) + 2)}")
    for name, page in PAGES.items():
        for scale in (1, 10):
            results = " | ".join(run(reader, name, scale, args.limit) for reader in args.readers)
            print(f"| {name.replace('_', ' ')} | {len(page(scale)) / 1e6:.2f} MB | {results} |", flush=True)


if __name__ == "__main__":
    main()
