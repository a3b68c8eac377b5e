"""Peak memory of `safefetch URL` on a 1 GB gzip bomb and on long batches, against nginx on loopback.

python benchmarks/memory.py
"""

import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from nginx import serve

PAGE = Path("/usr/share/doc/python3.11/html/library/colorsys.html")
# The kernel's own high-water mark, read as the command exits, so that no spike falls between samples.
REPORT_PEAK = """
import re, sys
from safefetch.cli import main
status = main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)
sys.exit(status)
"""


def peak(*words, expected_status=0):
    """Megabytes for the command itself, and for its workers together."""
    command = [sys.executable, "-c", REPORT_PEAK, *words]
    workers = Counter()
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                workers |= Counter({child.pid: child.memory_info().rss for child in process.children()})
            time.sleep(0.05)
        errors = process.stderr.read()
    assert process.returncode == expected_status, errors
    return int(errors.split()[-1]) * 1024 / 1e6, workers.total() / 1e6


def main():
    with tempfile.TemporaryDirectory() as name, serve(name) as origin:
        folder = Path(name)
        shutil.copy(PAGE, folder / "page.html")
        compressor = zlib.compressobj(wbits=31)
        pieces = [compressor.compress(b"a" * 1_000_000) for _ in range(1000)]
        (folder / "bomb.gz").write_bytes(b"".join(pieces) + compressor.flush())
        uncached = ["--policy", origin.policy_file(cache={"enabled": False})]
        normal, _ = peak(origin.url("page.html"), *uncached)
        bomb, _ = peak(origin.url("bomb.gz"), *uncached, expected_status=1)
        print(f"a page: {normal:.1f} MB; a 1 GB gzip bomb: {bomb:.1f} MB ({bomb - normal:+.1f} MB)")

        for label, flags in (("default cache", ["--policy", origin.policy_file()]), ("no cache", uncached)):
            peaks = []
            for count in (1000, 10_000):
                (folder / "urls").write_text("".join(origin.url(f"page.html?{n}\n") for n in range(count)))
                peaks.append(peak("-i", folder / "urls", "--format", "json", *flags))
            (few, few_workers), (many, many_workers) = peaks
            print(
                f"{label}: 1,000 URLs {few:.1f} MB, 10,000 URLs {many:.1f} MB = {many / few:.2f}x; "
                f"with workers {(many + many_workers) / (few + few_workers):.2f}x"
            )


if __name__ == "__main__":
    main()
