"""What a crawl says on stderr. It is all our own words and numbers, and nothing of a page's."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from safefetch.fetching.crawl.tally import Tally

_TERMINAL_SECONDS = 0.2
_LOG_SECONDS = 5.0


@contextmanager
def progress(tally: Tally) -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Show the counts until the block ends. Other output goes inside the context that this gives.

    A thread does it, because an update of a folder can run for minutes without one result to print.
    """
    is_terminal, ended, lock, shown = sys.stderr.isatty(), threading.Event(), threading.Lock(), 0

    @contextmanager
    def printing() -> Iterator[None]:
        nonlocal shown
        with lock:
            if shown:
                print(f"\r{' ' * shown}\r", end="", file=sys.stderr, flush=True)
                shown = 0
            yield

    def show() -> None:
        nonlocal shown
        while not ended.wait(_TERMINAL_SECONDS if is_terminal else _LOG_SECONDS):
            skipped, failed = (sum(list(counts.values())) for counts in (tally.skipped, tally.failed))
            line = f"safefetch: {tally.read} read, {skipped} skipped, {failed} failed, {tally.waiting} to go"
            with printing():
                print(line, end="" if is_terminal else "\n", file=sys.stderr, flush=True)
                shown = len(line) * is_terminal

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield printing
    finally:
        ended.set()
        thread.join()
        with printing():
            pass


def summary(tally: Tally, files: Counter[str] | None) -> str:
    details = {"skipped": tally.skipped, "failed": tally.failed, "files": files}
    lines = [
        f"{name}: " + ", ".join(f"{what} {count}" for what, count in counts.most_common())
        for name, counts in details.items()
        if counts
    ]
    if tally.is_at_page_limit:
        lines.append("the site has more pages; raise --max-pages to read them")
    if tally.cut_short_by:
        lines.append(tally.cut_short_by.message)
    elif not (tally.read or tally.skipped or tally.failed):
        lines.append("no page was found under the start's folder; --include '/*' covers the whole site")
    lines.append(f"{tally.read} read, {tally.skipped.total()} skipped, {tally.failed.total()} failed")
    return "\n".join(f"safefetch: {line}" for line in lines)
