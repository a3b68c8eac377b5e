"""A process with all that it started, on Linux."""

import ctypes
import time
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """A descendant whose parent ends stays in this process's tree, where it is still counted."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("This process cannot adopt orphans.")


def total(processes, measure):
    """The sum over those of the processes that have not gone meanwhile."""
    found = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += measure(process)
    return found


def cpu_seconds(pid):
    """Once a process has ended, its time is counted in that of the parent that waited for it."""
    root = psutil.Process(pid)
    return total([root, *root.children(recursive=True)], lambda process: sum(process.cpu_times()[:4]))


def cpu_seconds_at_rest(pid):
    """Waits for work that goes on after an answer, such as closing a page, so that it is counted too."""
    now = cpu_seconds(pid)
    for _ in range(20):
        time.sleep(0.15)
        before, now = now, cpu_seconds(pid)
        if abs(now - before) < 0.015:
            break
    return now
