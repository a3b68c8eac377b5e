"""Runs each area's properties with new random seeds, until it has had its minutes of CPU.

bash .ci/offline python benchmarks/fuzz.py [AREA...] [--minutes 10]
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

AREAS = {
    "urls": ["policy/test_urls.py", "policy/test_addresses.py"],
    "decompression": ["transport/test_decode.py"],
    "cascade": ["extraction/visibility"],
    "markdown": ["extraction/html"],
    "envelope": ["evidence/test_envelope.py", "text"],
    "clean_answer": ["agent/test_answer.py", "agent/test_answer_stream.py"],
    "audit": ["audit"],
    "documents": ["documents"],
    "crawling": ["crawl/test_parsers.py"],
    "formats": ["extraction/test_formats.py"],
    "responses": ["transport/test_tidy.py", "transport/test_cache.py"],
    "plans": ["agent/test_plans.py"],
    "other_parsers": ["test_any_input.py"],
}
TESTS = Path(__file__).parent.parent / "tests"


def fuzz(area, seconds):
    command = [sys.executable, "-m", "pytest", "-xq", "-m", "hypothesis", "--hypothesis-show-statistics"]
    command += [TESTS / path for path in AREAS[area]]
    environment = {**os.environ, "HYPOTHESIS_PROFILE": "fuzz"}
    began, examples = os.times().children_user, 0
    while (spent := os.times().children_user - began) < seconds:
        done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=TESTS.parent)
        if done.returncode:
            print(f"{area}: FAILED after {spent:.0f} s\n{done.stdout}", flush=True)
            return False
        examples += sum(map(int, re.findall(r"(\d+) passing", done.stdout)))
    print(f"{area}: {examples:,} examples in {spent:.0f} s of CPU, no failure", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--minutes", type=float, default=10)
    args = parser.parse_args()
    return False in [fuzz(area, args.minutes * 60) for area in args.areas or AREAS]


if __name__ == "__main__":
    sys.exit(main())
