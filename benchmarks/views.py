"""How much the fetch tool's views save on real pages, and how large its default results are.

    python -m benchmarks.views FOLDER... [--every N] [--tokenizer tokenizer.json]

A folder is a labelled corpus, or holds `.html` files. Shares are of the sum over all pages, against the
library's default output. Tokens are counted only with a tokenizer's file, which needs the package
`tokenizers<1`. Nothing is fetched.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from benchmarks import corpora
from safefetch import Evidence, FetchError
from safefetch.agent.fetch_tool import DEFAULT_LENGTH, FetchArguments
from safefetch.agent.page_views import fitting_view
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Provenance
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.fetching.offload import view_of

VIEWS = ("without same-page links", "with links=false")


def pages_in(folder: Path) -> Iterator[tuple[Path, Options]]:
    if (folder / "labels.jsonl").exists():
        for sample in corpora.load(folder):
            yield sample.path, Options(sample.content_type, sample.url)
    else:
        for path in sorted(folder.rglob("*.html")):
            yield path, Options(url=f"https://docs.example.org/3/{path.relative_to(folder).as_posix()}")


def evidence_of(body: bytes, options: Options) -> Evidence:
    url = options.url or ""
    provenance = Provenance(
        url=url,
        final_url=url,
        site="",
        http_status=None,
        content_type=options.content_type,
        fetched_at=datetime.now(UTC),
        bytes=len(body),
        sha256="",
    )
    return Evidence.from_document(extract(body, options), provenance)


async def measure(folder: Path, every: int, counters: dict[str, Callable[[str], int]]) -> None:
    totals: Counter[tuple[str, str]] = Counter()
    results: list[tuple[int, int]] = []
    for path, options in list(pages_in(folder))[::every]:
        body = path.read_bytes()
        try:
            library = evidence_of(body, options)
            tool = evidence_of(body, replace(options, same_page_links=False))
        except FetchError:
            continue
        bare = await view_of(tool, ExcerptRequest(links=False), isolate=False)
        for view, page in zip(("library", *VIEWS), (library, tool, bare), strict=True):
            totals.update({(view, unit): count(page.content) for unit, count in counters.items()})
        fitted = await fitting_view(tool, FetchArguments(url=""), None, isolate=False)
        results.append((len(str(tool.slice(0, DEFAULT_LENGTH)).encode()), len(str(fitted).encode())))
    print(f"{folder.name}: {len(results):,} pages")
    for view in VIEWS:
        shares = (f"{1 - totals[view, unit] / totals['library', unit]:.1%} of {unit}" for unit in counters)
        print(f"  saved {view}: {', '.join(shares)}")
    uncut, default = map(max, zip(*results, strict=True))
    print(f"  largest first result: {default:,} bytes ({uncut:,} with max_length={DEFAULT_LENGTH})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="read only every Nth page")
    parser.add_argument("--tokenizer", help="a tokenizer.json")
    args = parser.parse_args()
    counters: dict[str, Callable[[str], int]] = {"characters": len}
    if args.tokenizer:
        tokenizer = import_module("tokenizers").Tokenizer.from_file(args.tokenizer)
        counters["tokens"] = lambda text: len(tokenizer.encode(text))
    for folder in args.folders:
        asyncio.run(measure(folder, args.every, counters))


if __name__ == "__main__":
    main()
