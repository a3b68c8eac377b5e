"""The share of a page's code blocks that come back fenced and intact, beside trafilatura.

    python benchmarks/code_blocks.py /usr/share/doc/python3.11/html WCXB_FOLDER

A block is a `<pre>` of the main content, as BeautifulSoup reads it, less buttons and line numbers. It is
intact if markdown-it finds a fence with the same lines, white space included, but for blank end lines.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import corpora
import trafilatura
from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt

from safefetch.errors import FetchError
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options

Page = tuple[Path, list[str]]
LINES = "div, span.line"


def trimmed(code: str) -> str:
    return re.sub(r"\A\s*\n|\n\s*\Z", "", code.replace("\r\n", "\n").replace("\xa0", " "))


def letters(text: str) -> str:
    return re.sub("[^A-Za-z]", "", text)


def shown(pre: Tag) -> str:
    for button in pre.select("button"):
        button.decompose()
    for line_break in pre.select("br"):
        line_break.replace_with("\n")
    if "\n" not in pre.get_text().strip():
        for line in pre.select(LINES):
            if not line.select_one(LINES):
                line.append("\n")
    # Some corpus pages were saved with broken encoding, which left control characters.
    lines = trimmed(re.sub("[\x80-\x9f]", "", pre.get_text())).split("\n")
    if all(line.startswith(str(number)) for number, line in enumerate(lines, 1)) and pre.select_one("div"):
        lines = [line.removeprefix(str(number)) for number, line in enumerate(lines, 1)]
    return trimmed("\n".join(lines))


def sphinx_pages(folder: Path, step: int) -> Iterator[Page]:
    for path in sorted(folder.rglob("*.html"))[::step]:
        if b"<pre" in (body := path.read_bytes()):
            blocks = BeautifulSoup(body, "lxml").select("[role=main] pre:not(.linenos pre)")
            yield path, [shown(pre) for pre in blocks]


def corpus_pages(folder: Path) -> Iterator[Page]:
    """The documentation pages, with the blocks that their labels count as main content."""
    for sample in corpora.load(folder):
        if sample.kind == "documentation" and "<pre" in (body := sample.path.read_text("utf-8")):
            labelled = letters(sample.main_content or "")
            blocks = [shown(pre) for pre in BeautifulSoup(body, "lxml").select("pre:not(pre pre)")]
            yield sample.path, [code for code in blocks if letters(code) and letters(code) in labelled]


def ours(mode: str) -> Callable[[bytes], str]:
    def read(body: bytes) -> str:
        try:
            return extract(body, Options("text/html; charset=utf-8", mode=mode)).markdown
        except FetchError:
            return ""

    return read


READERS = {
    "safefetch main": ours("main"),
    "safefetch full": ours("full"),
    "trafilatura": lambda body: trafilatura.extract(body, output_format="markdown") or "",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="Sphinx output, or a labelled corpus")
    parser.add_argument("--step", type=int, default=3, help="read every Nth page of Sphinx output")
    parser.add_argument("--misses", action="store_true", help="list the blocks that safefetch lost")
    args = parser.parse_args()
    blocks_only = MarkdownIt("js-default").disable("inline")

    print(f"| pages | blocks | {' | '.join(READERS)} |\n|{'---|' * (len(READERS) + 2)}")
    for folder in args.folders:
        labelled = (folder / "labels.jsonl").exists()
        total, intact = 0, Counter[str]()
        for path, blocks in corpus_pages(folder) if labelled else sphinx_pages(folder, args.step):
            total += len(blocks)
            for name, read in READERS.items():
                tokens = blocks_only.parse(read(path.read_bytes()))
                fenced = {trimmed(token.content) for token in tokens if token.type == "fence"}
                lost = [code for code in blocks if code not in fenced]
                intact[name] += len(blocks) - len(lost)
                if args.misses and lost and name != "trafilatura":
                    print(f"  {name} lost {len(lost)} in {path.name}: {lost[0][:60]!r}")
        print(f"| {folder} | {total} | {' | '.join(f'{intact[name] / total:.1%}' for name in READERS)} |")


if __name__ == "__main__":
    main()
