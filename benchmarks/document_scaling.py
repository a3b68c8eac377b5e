"""CPU time and memory for long PDFs and large sheets, beside markitdown and the bare libraries.

    python benchmarks/document_scaling.py PDF

The pages of PDF are repeated to make 100 and 1,000. The sheets have eight columns of text, numbers and
dates. openpyxl writes them, and LibreOffice, if it is installed, converts them. Each run is a process of its
own, and memory is the growth of its peak resident size over that after a small file. POSIX only.
"""

import argparse
import datetime
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from document_readers import OFFICE_READERS, PDF_READERS, attempt, load
from scaling import peak_megabytes

MOST_CPU_SECONDS = 120


def write_pdf(source, pages, path):
    import pypdfium2 as pdfium

    original, copy = pdfium.PdfDocument(source), pdfium.PdfDocument.new()
    while len(copy) < pages:
        copy.import_pages(original, list(range(min(len(original), pages - len(copy)))))
    copy.save(path)


def write_sheets(rows, path):
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    sheet.append(["Order", "Day", "Customer", "Town", "Item", "Count", "Price", "Paid"])
    for row in range(rows):
        day = datetime.date(2020, 1, 1) + datetime.timedelta(row % 2000)
        names = f"Customer {row % 9973}", f"Town {row % 311}", f"Item {row % 1201}"
        sheet.append([row, day, *names, row % 17, row * 37 % 10_007 / 100, row % 3 > 0])
    book.save(path)
    if shutil.which("soffice"):
        profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "ods", "--outdir", path.parent, path]
        subprocess.run(command, check=True, capture_output=True)


def measure(name, path):
    reader, body = load(name), path.read_bytes()
    attempt(reader, path.with_stem("2").read_bytes(), path.suffix)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (round(time.process_time()) + MOST_CPU_SECONDS,) * 2)
    memory, start = peak_megabytes(), time.process_time()
    text = attempt(reader, body, path.suffix)
    cost = f"{time.process_time() - start:.1f} s, {peak_megabytes() - memory:.0f} MB"
    return "refused" if text is None else f"{cost}, {len(text) / 1e6:.1f} MB out"


def run(*arguments):
    child = subprocess.run([sys.executable, __file__, *map(str, arguments)], capture_output=True, text=True)
    return f"stopped at {MOST_CPU_SECONDS} s" if child.returncode == -9 else child.stdout.strip() or "crashed"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pdf", type=Path)
    parser.add_argument("--reader", help=argparse.SUPPRESS)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.reader:
        print(measure(args.reader, args.pdf))
    elif args.write:  # In a process of its own, because a child inherits its parent's peak memory.
        for count in (2, 100, 1000):
            write_pdf(args.pdf, count, args.write / f"{count}.pdf")
        for count in (2, 10_000, 100_000):
            write_sheets(count, args.write / f"{count}.xlsx")
    else:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, __file__, args.pdf, "--write", folder], check=True)
            print("| file | size | safefetch | liteparse or anydoc | markitdown |\n|---|---|---|---|---|")
            for path in sorted(Path(folder).glob("1*.*"), key=lambda path: (path.suffix, int(path.stem))):
                readers = PDF_READERS if path.suffix == ".pdf" else OFFICE_READERS
                results = " | ".join(run(path, "--reader", reader) for reader in readers)
                print(f"| {path.name} | {path.stat().st_size / 1e6:.1f} MB | {results} |", flush=True)


if __name__ == "__main__":
    main()
