"""Our URL parsing against the WHATWG cases. It connects to nothing.

python benchmarks/url_conformance.py urltestdata.json
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from safefetch import FetchError
from safefetch.policy.target import parse_url


def expected_refusal(case):
    if case.get("failure"):
        return "invalid for WHATWG"
    if case["protocol"] not in ("http:", "https:"):
        return "another scheme"
    if case["username"] or case["password"]:
        return "userinfo"
    if not re.fullmatch(r"\[.*\]|([\w-]{1,63}\.)*[\w-]{1,63}\.?", case["hostname"]):
        return "a host that DNS cannot hold"
    return None


def outcome(case):
    reason = expected_refusal(case)
    try:
        target = parse_url(case["input"], case["base"])
    except FetchError:
        return f"refused: {reason}" if reason else "DISAGREES"
    if reason:
        return "DISAGREES" if ":" in case["input"] or case["base"] else "a bare host, read as https"
    read = (target.host, target.port, target.path, target.query, target.fragment)
    host = case["hostname"].strip("[]").removesuffix(".")
    meant = (host, int(case["port"] or 443), case["pathname"], case["search"][1:], case["hash"][1:])
    return "parsed alike" if read == meant else "DISAGREES"


def main():
    cases = [case for case in json.loads(Path(sys.argv[1]).read_bytes()) if isinstance(case, dict)]
    outcomes = Counter(map(outcome, cases))
    for case in cases:
        if outcome(case) == "DISAGREES":
            print(ascii(case))
    print(len(cases), "cases:", dict(outcomes.most_common()))
    return outcomes["DISAGREES"] > 0


if __name__ == "__main__":
    sys.exit(main())
