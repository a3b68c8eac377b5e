"""The labelled corpora, and their scores. docs/main-content.md says where they come from.

A corpus is a folder with `labels.jsonl` and the pages that it names.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

_TOKEN = re.compile(r"\w+")


@dataclass(frozen=True)
class Sample:
    path: Path
    url: str
    kind: str | None
    """WCXB's page type. The multilingual corpus has none, and no `main_content`."""
    main_content: str | None
    wanted: tuple[str, ...]
    unwanted: tuple[str, ...]

    @property
    def host(self) -> str:
        return (urlsplit(self.url).hostname or self.url).removeprefix("www.")

    @property
    def content_type(self) -> str:
        """WCXB's pages were saved as UTF-8, whatever they declare. The others are as served."""
        return "text/html; charset=utf-8" if self.kind else "text/html"

    def fold(self, folds: int, salt: str = "") -> int:
        """The same for every page of a host, so that its pages are never on both sides of a split."""
        return zlib.crc32((salt + self.host).encode()) // 7 % folds


def load(folder: Path) -> list[Sample]:
    with (folder / "labels.jsonl").open(encoding="utf-8") as lines:
        labels = [json.loads(line) for line in lines]
    return [
        Sample(
            folder / label["file"],
            label["url"],
            label.get("page_type"),
            (label["main_content"] or "") if "main_content" in label else None,
            tuple(label["with"] or ()),
            tuple(label["without"] or ()),
        )
        for label in labels
    ]


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


class Score(NamedTuple):
    recall: float
    precision: float
    f1: float
    words: int


def token_score(text: str, expected: str) -> Score:
    """Compares two multisets of tokens. Empty against empty is perfect."""
    found, wanted = Counter(tokens(text)), Counter(tokens(expected))
    shared, size = (found & wanted).total(), found.total() + wanted.total()
    return Score(
        recall=shared / wanted.total() if wanted else 1.0,
        precision=shared / found.total() if found else float(not wanted),
        f1=2 * shared / size if size else 1.0,
        words=found.total(),
    )


def snippet_f1(results: Iterable[tuple[Sample, str]]) -> float:
    """One F1 over all pages: wanted snippets found, against those missed and unwanted ones found."""
    hits = errors = 0
    for sample, text in results:
        folded = " ".join(text.split())
        found = sum(" ".join(snippet.split()) in folded for snippet in sample.wanted)
        leaked = sum(" ".join(snippet.split()) in folded for snippet in sample.unwanted)
        hits += found
        errors += len(sample.wanted) - found + leaked
    return 2 * hits / (2 * hits + errors)
