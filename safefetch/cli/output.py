"""Results go to stdout, and everything else to stderr."""

import json
import signal
import sys
import threading
from typing import TYPE_CHECKING

from safefetch.errors import FetchError
from safefetch.text.neutralise import one_line

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence


def print_evidence(
    evidence: "Evidence", form: str, *, list_links: bool = False, is_one_of_many: bool = False
) -> None:
    from safefetch.evidence.model import json_pieces

    if form == "json":
        _write_whole(b"".join(json_pieces(evidence, list_links=list_links)).decode())
    elif form == "evidence":
        _write_whole(str(evidence))
    else:
        body = evidence.text if form == "text" else evidence.content
        _write_whole(_set_apart(evidence, body, form) if is_one_of_many else body)
        for warning in evidence.warnings:
            print(f"safefetch: {warning.code}: {warning.message}", file=sys.stderr)
        if evidence.next_index is not None:
            in_content = evidence.next_index < evidence.total_length
            total = f"{evidence.total_length} characters in all. " if in_content else ""
            print(f"safefetch: {total}For more: --start-index {evidence.next_index}", file=sys.stderr)


def _set_apart(evidence: "Evidence", body: str, form: str) -> str:
    """The page under a line with its URL. In text that line is a comment, so `-i -` can read sitemaps."""
    from safefetch.evidence.model import fences_around

    provenance, body = evidence.provenance, body.rstrip("\n")
    source = f"Source: <{provenance.final_url}>"
    if provenance.redirects:
        source += f", redirected from <{provenance.url}>"
    if form == "text":
        return f"# {source}\n\n{body}\n\n"
    # A code block that a slice has left open would swallow the next page.
    opening, closing = fences_around(evidence)
    body = "\n".join(filter(None, (opening, body, closing)))
    return f"{source}\n\n{body}\n\n---\n\n"


def print_error(error: FetchError, form: str | None) -> None:
    if form == "json":
        _write_whole(json.dumps(error.model_dump(), separators=(",", ":")))
        return
    attempts = f" ({error.attempts} attempts)" if error.attempts > 1 else ""
    lines = [f"safefetch: {error.code}: {error.message}{attempts}"]
    lines += [f"{name}: {value}" for name, value in (("url", error.url), ("hint", error.hint)) if value]
    print("\n  ".join(one_line(line, 2000) for line in lines), file=sys.stderr)


def _write_whole(text: str) -> None:
    """Ctrl-C takes effect after the result, so that whatever reads our output never gets half a line."""
    interrupted = threading.Event()
    defer = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )

    def remember(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A second Ctrl-C interrupts at once.

    if defer:
        signal.signal(signal.SIGINT, remember)
    try:
        unwritten = memoryview((text.removesuffix("\n") + "\n").encode(errors="backslashreplace"))
        while unwritten:  # a signal cuts an unbuffered write short
            unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
        sys.stdout.flush()
    finally:
        if defer:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupted.is_set():
        raise KeyboardInterrupt
