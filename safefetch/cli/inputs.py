"""Files that the user names. `-` is standard input."""

import io
import re
import sys
from collections.abc import Iterator
from typing import BinaryIO

from safefetch.errors import FetchError

_MAX_LINE_LENGTH = 100_000
# A comment's # must start the line or follow white space, because a # inside a URL starts its fragment. A tab
# also ends the URL: the URL parser drops tabs, so it would join a second column to the first.
_REMARK = re.compile(r"(?:^|\s)#|\t")
# Any other space is part of the URL, unless only a date follows it, as in a sitemap that is printed as text.
_DAY = r"\d{4}[-/]\d\d?(?:[-/]\d\d?)?|[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4}"
_LAST_DATE = re.compile(rf"\s(?:{_DAY})(?:[T ]\d\d?:[\d:.]+)? ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)?$")


def open_input(name: str) -> BinaryIO:
    try:
        return sys.stdin.buffer if name == "-" else open(name, "rb")
    except OSError as error:
        message = f"Cannot read {name!r}: {error.strerror}."
        raise FetchError("invalid_arguments", message, "Give a file, or - for standard input.") from None


def listed_urls(name: str) -> Iterator[str]:
    """One URL a line, read as needed. Blank lines, comments, dates and further columns are skipped."""
    with io.TextIOWrapper(open_input(name), encoding="utf-8-sig", errors="surrogateescape") as file:
        while line := file.readline(_MAX_LINE_LENGTH):
            if "\0" in line or (len(line) == _MAX_LINE_LENGTH and not line.endswith("\n")):
                message = f"{name!r} is not UTF-8 text with one URL a line."
                raise FetchError("invalid_arguments", message, "If it is UTF-16, save it as UTF-8.")
            entry = _REMARK.split(line.strip(), maxsplit=1)[0].strip()
            if url := _LAST_DATE.sub("", entry).strip():
                yield url
