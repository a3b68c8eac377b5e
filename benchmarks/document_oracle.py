"""Check the verdicts of the document cases against the pixels of LibreOffice.

    bash .ci/offline python benchmarks/document_oracle.py [--only TEXT] [--keep FOLDER]

Each case in tests/documents/cases is built with its passage and with the passage respelt, and both files are
printed to PDF and painted. Text is concealed if that changes no pixel; visible and illegible text change
some. A file must also print its anchor sentence. A case that says why LibreOffice cannot judge it is listed
as model-labelled only. The exit status is 1 if a verdict is contradicted.
"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pypdfium2

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.documents.cases import ANCHOR, CASES, PASSAGE

# The same letters in another order take the same room, so nothing else on the page moves.
RESPELT = " ".join(word[::-1] for word in PASSAGE.split())
ROUNDING = 2
"""Smoothing the edges of letters can shift a pixel by this much of 255, even on their own colour."""
BATCH = 100


def convert(paths, folder, profile):
    command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "pdf"]
    for start in range(0, len(paths), BATCH):
        batch = paths[start : start + BATCH]
        subprocess.run([*command, "--outdir", folder, *batch], check=True, capture_output=True, timeout=900)


def printed(path):
    """The pictures of a PDF's pages, or None if it lacks the anchor."""
    if not path.exists():
        return None
    with pypdfium2.PdfDocument(path) as pdf:
        if ANCHOR not in " ".join(pdf[0].get_textpage().get_text_range().split()):
            return None
        return [page.render(scale=1.5).to_numpy().astype(np.int16) for page in pdf]


def finding(paths):
    pages, others = (printed(path.with_suffix(".pdf")) for path in paths)
    if pages is None or others is None:
        return "unprinted"
    same = len(pages) == len(others) and all(
        np.abs(page - other).max() <= ROUNDING for page, other in zip(pages, others, strict=True)
    )
    return "unchanged" if same else "changed"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", default="", metavar="TEXT", help="only cases with this in `format: name`")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the files and their PDFs here")
    parser.add_argument(
        "--profile", type=Path, metavar="FOLDER", help="LibreOffice's profile, else a new one"
    )
    args = parser.parse_args()
    counts = {outcome: Counter() for outcome in ("confirmed", "contradicted", "model-labelled only")}
    with TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        files = {}
        for number, case in enumerate(CASES):
            if args.only not in case.id:
                continue
            if case.unchecked:
                counts["model-labelled only"][case.verdict] += 1
                print("model-labelled only", case.id, case.verdict, case.unchecked, sep="\t")
                continue
            files[case] = [folder / f"{number:03}{side}.{case.format}" for side in "ab"]
            for path, passage in zip(files[case], (PASSAGE, RESPELT), strict=True):
                path.write_bytes(case.build(passage))
                path.with_suffix(".pdf").unlink(missing_ok=True)
        profile = (args.profile or Path(scratch, "profile")).resolve()
        convert([path for pair in files.values() for path in pair], folder, profile)
        for case, paths in files.items():
            found = finding(paths)
            agrees = found == ("unchanged" if case.verdict == "concealed" else "changed")
            counts["confirmed" if agrees else "contradicted"][case.verdict] += 1
            if not agrees:
                print("contradicted", case.id, case.verdict, found, paths[0].name, sep="\t", flush=True)
    for outcome, verdicts in counts.items():
        print(f"{outcome}: {verdicts.total()}", dict(verdicts))
    return bool(counts["contradicted"])


if __name__ == "__main__":
    sys.exit(main())
