"""Extraction quality and CPU time, beside trafilatura and resiliparse.

    python benchmarks/quality.py WCXB_FOLDER MULTILINGUAL_FOLDER [--json FILE] [--plot FILE]
    python benchmarks/quality.py WCXB_FOLDER --speed-only

The shipped weights have seen these pages, so they are not what is scored. The hosts are split into folds,
the whole model is trained again without each fold, and that fold is read by the real pipeline with it.
"""

import argparse
import json
import re
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple
from unittest import mock

import corpora
import trafilatura
from corpora import Sample
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding

import safefetch
from safefetch.extraction.html import read
from safefetch.extraction.html.main_content import keep

SPEED_PAGES = 340
HEAVY_CSS = 100_000  # bytes in a page's <style> elements
LOW_RECALL = 0.9
BASELINE_CHANCE = 0.15
BASELINE = f"chance > {BASELINE_CHANCE}"
_STYLE = re.compile(rb"<style\b.*?(?:</style|\Z)", re.DOTALL | re.IGNORECASE)

Table = dict[str, dict[str, float]]


class Reading(NamedTuple):
    text: str
    warned: bool = False
    """The caller was told that text is missing."""


def read_with_safefetch(body: bytes, sample: Sample, mode: str = "main") -> Reading:
    try:
        document = safefetch.extract(body, content_type=sample.content_type, mode=mode)
    except safefetch.FetchError:  # a wall or an empty shell scores as no text
        return Reading("", warned=True)
    return Reading(document.text, any(notice.code == "content_omitted" for notice in document.warnings))


def read_with_baseline(body: bytes, sample: Sample) -> Reading:
    """The same model with a low threshold in place of the cut and the rules."""

    def choose(page, landmarks, model, *, lean):
        return model.chances(page, landmarks) > BASELINE_CHANCE

    with mock.patch.object(keep, "choose", choose):
        return read_with_safefetch(body, sample)


def read_with_trafilatura(body: bytes, sample: Sample, output_format: str = "txt") -> str:
    # Comments are no part of an article's label, but trafilatura takes some forums' posts for comments.
    comments = sample.kind == "forum"
    return trafilatura.extract(body, include_comments=comments, output_format=output_format) or ""


def read_with_resiliparse(body: bytes, sample: Sample) -> str:
    html = bytes_to_str(body, "utf-8" if sample.kind else detect_encoding(body))
    return extract_plain_text(html, main_content=True, alt_texts=False, list_bullets=False)


def has_heavy_css(sample: Sample) -> bool:
    return sum(map(len, _STYLE.findall(sample.path.read_bytes()))) >= HEAVY_CSS


def measure_speed(samples: list[Sample]) -> Table:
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


def read_folds(samples: list[Sample], folds: int, held_out: range) -> dict[Sample, dict[str, Reading]]:
    """What each reader makes of the pages of some folds."""
    from labels import prepare
    from train import train

    examples = prepare(samples)
    readings = {}
    for fold in held_out:
        model = train([example for example in examples if example.sample.fold(folds) != fold])
        with mock.patch.object(keep, "shipped_model", return_value=model):
            for sample in samples:
                if sample.fold(folds) == fold:
                    body = sample.path.read_bytes()
                    readings[sample] = {
                        "main": read_with_safefetch(body, sample),
                        "lean": read_with_safefetch(body, sample, "lean"),
                        BASELINE: read_with_baseline(body, sample),
                        "trafilatura": Reading(read_with_trafilatura(body, sample)),
                        "resiliparse": Reading(read_with_resiliparse(body, sample)),
                    }
    return readings


def summarise(readings: dict[Sample, Reading]) -> dict[str, float]:
    """One reader's figures for a group of pages. Snippets give only an F1."""
    if next(iter(readings)).kind is None:
        return {"F1": corpora.snippet_f1((sample, reading.text) for sample, reading in readings.items())}
    scores = [corpora.token_score(reading.text, sample.main_content) for sample, reading in readings.items()]
    low = [r for r, score in zip(readings.values(), scores, strict=True) if score.recall < LOW_RECALL]
    return {
        "recall": fmean(score.recall for score in scores),
        "precision": fmean(score.precision for score in scores),
        "F1": fmean(score.f1 for score in scores),
        "words": round(fmean(score.words for score in scores)),
        f"pages under {LOW_RECALL} recall": len(low),
        "of those, with no warning": sum(not reading.warned for reading in low),
        "all pages with a warning": sum(reading.warned for reading in readings.values()),
    }


def measure_quality(samples: list[Sample], folds: int, jobs: int) -> dict[str, Table]:
    """A table for each measure, with a row for each type of page and a column for each reader."""
    shares = [range(job, folds, jobs) for job in range(jobs)]
    readings = {}
    with ProcessPoolExecutor(jobs) as pool:
        for share in pool.map(read_folds, repeat(samples), repeat(folds), shares):
            readings |= share
    groups = {"WCXB, all": [sample for sample in samples if sample.kind]}
    for sample in sorted(samples, key=lambda sample: sample.kind or "~"):
        groups.setdefault(sample.kind or "multilingual", []).append(sample)

    tables: dict[str, Table] = defaultdict(dict)
    for name, group in groups.items():
        for reader in readings[group[0]]:
            for measure, value in summarise({sample: readings[sample][reader] for sample in group}).items():
                tables[measure].setdefault(name, {"pages": len(group)})[reader] = value
    return tables


def print_table(title: str, rows: Table, digits: int) -> None:
    columns = list(next(iter(rows.values())))
    print(f"\n{title:32}" + "".join(f"{column:>14}" for column in columns))
    for name, row in rows.items():
        cells = (f"{value:14.{0 if isinstance(value, int) else digits}f}" for value in row.values())
        print(f"{name:32}" + "".join(cells), flush=True)


def plot(figures: dict, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name in ("main", "lean", "trafilatura", "resiliparse"):
        is_ours = name in (
            "main",
            "lean",
        )  # Both run the same model, so they are drawn at the speed of `main`.
        milliseconds = figures["speed"]["safefetch" if is_ours else name]["mean ms"]
        point = 1000 / milliseconds, figures["F1"]["WCXB, all"][name]
        axes.scatter(*point, s=70, color="tab:blue" if is_ours else "tab:gray")
        label = f"{'safefetch ' * is_ours}{name}\nrecall {figures['recall']['WCXB, all'][name]:.3f}"
        axes.annotate(label, point, xytext=(9, 0), textcoords="offset points", va="center")
    axes.margins(0.3, 0.15)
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

    wcxb = [sample for sample in samples if sample.kind]
    figures = {"speed": measure_speed(wcxb)}
    print_table("CPU time a WCXB page", figures["speed"], 2)
    if heavy := [sample for sample in wcxb if has_heavy_css(sample)]:
        figures["speed, heavy inline CSS"] = measure_speed(heavy)
        print_table(f"With {HEAVY_CSS // 1000} KB of inline CSS", figures["speed, heavy inline CSS"], 2)
    if not args.speed_only:
        print(f"\nCross-validated in {args.folds} folds by host:", flush=True)
        for measure, table in measure_quality(samples, args.folds, args.jobs).items():
            figures[measure] = table
            print_table(measure, table, 3)
    if args.json:
        args.json.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    if args.plot:
        plot(figures, args.plot)


if __name__ == "__main__":
    main()
