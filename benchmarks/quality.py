"""Extraction quality and CPU time, beside trafilatura and resiliparse.

    python benchmarks/quality.py WCXB_FOLDER MULTILINGUAL_FOLDER [--json FILE] [--plot FILE]
    python benchmarks/quality.py WCXB_FOLDER --speed-only

The shipped weights have seen these pages, so they are not what is scored. The hosts are split into folds,
the whole model is trained again without each fold, and that fold is read by the real pipeline with it.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from statistics import fmean, median
from unittest import mock

import corpora
import trafilatura
from corpora import Sample
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding

import safefetch
from safefetch.extraction.html import read

SPEED_PAGES = 340


def read_with_safefetch(body: bytes, sample: Sample) -> safefetch.Document:
    try:
        return safefetch.extract(body, content_type=sample.content_type)
    except safefetch.FetchError:  # a wall or an empty shell scores as no text
        return safefetch.Document("")


def read_with_trafilatura(body: bytes, sample: Sample, output_format: str = "txt") -> str:
    # Comments are no part of an article's label, but trafilatura takes some forums' posts for comments.
    comments = sample.kind == "forum"
    return trafilatura.extract(body, include_comments=comments, output_format=output_format) or ""


def read_with_resiliparse(body: bytes, sample: Sample) -> str:
    html = bytes_to_str(body, "utf-8" if sample.kind else detect_encoding(body))
    return extract_plain_text(html, main_content=True, alt_texts=False, list_bullets=False)


def measure_speed(samples: list[Sample]) -> dict[str, dict[str, float]]:
    """CPU milliseconds from bytes to Markdown (resiliparse: to text). The readers take each page in turn."""
    readers: dict[str, Callable[[bytes, Sample], object]] = {
        "safefetch": read_with_safefetch,
        "trafilatura": lambda body, sample: read_with_trafilatura(body, sample, "markdown"),
        "resiliparse": read_with_resiliparse,
    }
    for reader in readers.values():  # imports and weights are loaded once a process
        reader(samples[-1].path.read_bytes(), samples[-1])
    times = defaultdict(list)

    def timed(name, function):
        def run(*args, **kwargs):
            start = time.process_time()
            result = function(*args, **kwargs)
            times[name].append((time.process_time() - start) * 1000)
            return result

        return run

    with mock.patch.object(read, "choose_main", timed("of which main content", read.choose_main)):
        for sample in samples[:: max(1, round(len(samples) / SPEED_PAGES))]:
            body = sample.path.read_bytes()
            for name, reader in readers.items():
                timed(name, reader)(body, sample)
    return {
        name: {
            "pages": len(times[name]),
            "mean ms": fmean(times[name]),
            "median ms": median(times[name]),
            "speed": fmean(times["trafilatura"]) / fmean(times[name]),
        }
        for name in ("safefetch", "of which main content", "trafilatura", "resiliparse")
    }


def read_folds(samples: list[Sample], folds: int, held_out: range) -> dict[Sample, dict[str, str]]:
    """Each reader's text for the pages of some folds."""
    from labels import prepare
    from train import train

    examples = prepare(samples)
    texts = {}
    for fold in held_out:
        model = train([example for example in examples if example.sample.fold(folds) != fold])
        with mock.patch("safefetch.extraction.html.main_content.keep.shipped_model", return_value=model):
            for sample in samples:
                if sample.fold(folds) == fold:
                    body = sample.path.read_bytes()
                    texts[sample] = {
                        "safefetch": read_with_safefetch(body, sample).text,
                        "trafilatura": read_with_trafilatura(body, sample),
                        "resiliparse": read_with_resiliparse(body, sample),
                    }
    return texts


def measure_quality(samples: list[Sample], folds: int, jobs: int) -> dict[str, dict[str, float]]:
    shares = [range(job, folds, jobs) for job in range(jobs)]
    texts = {}
    with ProcessPoolExecutor(jobs) as pool:
        for share in pool.map(read_folds, repeat(samples), repeat(folds), shares):
            texts |= share
    groups = {"WCXB, all": [sample for sample in samples if sample.kind]}
    for sample in sorted(samples, key=lambda sample: sample.kind or "~"):
        groups.setdefault(sample.kind or "multilingual", []).append(sample)

    def f1(group: list[Sample], reader: str) -> float:
        if group[0].kind is None:
            return corpora.snippet_f1((sample, texts[sample][reader]) for sample in group)
        return fmean(corpora.token_f1(texts[sample][reader], sample.main_content) for sample in group)

    return {
        name: {"pages": len(group)} | {reader: f1(group, reader) for reader in texts[group[0]]}
        for name, group in groups.items()
    }


def print_table(title: str, rows: dict[str, dict[str, float]], digits: int) -> None:
    columns = list(next(iter(rows.values())))
    print(f"\n{title:24}" + "".join(f"{column:>13}" for column in columns))
    for name, row in rows.items():
        cells = (f"{value:13.{0 if column == 'pages' else digits}f}" for column, value in row.items())
        print(f"{name:24}" + "".join(cells), flush=True)


def plot(figures: dict, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name in ("safefetch", "trafilatura", "resiliparse"):
        point = 1000 / figures["speed"][name]["mean ms"], figures["f1"]["WCXB, all"][name]
        axes.scatter(*point, s=70, color="tab:blue" if name == "safefetch" else "tab:gray")
        axes.annotate(name, point, xytext=(0, 9), textcoords="offset points", ha="center")
    axes.margins(0.2)
    axes.set_xlim(left=0)
    axes.set(xlabel="pages per CPU second", ylabel="F1 on WCXB dev, cross-validated")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--speed-only", action="store_true", help="skip the training, which takes minutes")
    parser.add_argument("--folds", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=1, help="processes to share the folds between")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw quality against speed")
    args = parser.parse_args()
    samples = [sample for folder in args.corpora for sample in corpora.load(folder)]
    if not any(sample.kind for sample in samples):
        parser.error("one of the folders must be WCXB's")
    if args.plot and args.speed_only:
        parser.error("--plot needs the F1 that --speed-only skips")

    figures = {"speed": measure_speed([sample for sample in samples if sample.kind])}
    print_table("CPU time a WCXB page", figures["speed"], 1)
    if not args.speed_only:
        figures["f1"] = measure_quality(samples, args.folds, args.jobs)
        print_table(f"F1, {args.folds} folds by host", figures["f1"], 3)
    if args.json:
        args.json.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    if args.plot:
        plot(figures, args.plot)


if __name__ == "__main__":
    main()
