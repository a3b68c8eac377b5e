"""One worker process, as its parent sees it. Every call blocks.

A worker parses hostile bytes, so it inherits no environment, descriptor or terminal.
"""

import os
import subprocess
import sys
from io import RawIOBase
from typing import TYPE_CHECKING, cast

from safefetch.workers import wire

if TYPE_CHECKING:
    from safefetch.workers.jobs import Job, Result

_PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_NEEDED_BY_PYTHON = (
    "PYTHONHOME",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONPYCACHEPREFIX",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "SYSTEMROOT",
)
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# Loads the very copy of the package that the parent runs, whatever else is on the path.
_BOOTSTRAP = """\
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
sys.path[:] = sys.argv[2:]
spec = PathFinder.find_spec("safefetch", sys.path[-1:])
spec.loader.exec_module(sys.modules.setdefault("safefetch", module_from_spec(spec)))
from safefetch.workers.main import main
main(int(sys.argv[1]))
"""


class WorkerProcess:
    """Its methods raise OSError if the process cannot start, has died or breaks the protocol."""

    def __init__(self, memory_bytes: int) -> None:
        if not sys.executable or getattr(sys, "frozen", False):
            raise OSError("no Python interpreter to start")
        # On Linux the worker dies with the thread that starts it, so that thread must outlive it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-s", "-c", _BOOTSTRAP, str(memory_bytes), *_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,  # A forked child could inherit a buffered pipe with its lock held.
            cwd=os.path.abspath(os.sep),
            env={name: os.environ[name] for name in _NEEDED_BY_PYTHON if name in os.environ} | _ONE_THREAD,
            # Detach from the terminal, so that Ctrl-C reaches only the parent.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests = cast(RawIOBase, self._process.stdin)
        self._replies = cast(RawIOBase, self._process.stdout)

    def wait_until_ready(self) -> None:
        wire.receive(self._replies, 0)

    def submit(self, job: "Job[object]") -> None:
        """Returns once the worker has confirmed that it is alive and holds the job."""
        wire.send(self._requests, wire.encode(job.request()))
        wire.receive(self._replies, 0)

    def result(self, job: "Job[Result]") -> "Result":
        """Raises the FetchError that the job ended with, if it did."""
        reply = wire.receive(self._replies, wire.MAX_REPLY_BYTES)
        try:
            return job.result_of(reply)
        except (ValueError, IndexError):
            raise wire.BrokenMessage("malformed reply") from None

    def kill(self) -> None:
        """Safe from any thread. The thread that is using the pipes gets an OSError."""
        self._process.kill()

    def end(self) -> None:
        """Kill it, and wait so that no zombie is left."""
        self._process.kill()
        self._process.wait()

    def release(self) -> None:
        """Close this side's pipes. In the child of a fork, that leaves the worker to its parent."""
        self._requests.close()
        self._replies.close()
        self._process.poll()


def _import_path() -> list[str]:
    """The parent's `sys.path` without the working directory, where a download could pose as a module."""
    try:
        here = os.path.realpath(os.getcwd())
    except OSError:  # it has been deleted
        here = None
    entries = (entry for entry in sys.path if isinstance(entry, str) and os.path.isabs(entry))
    return [*(entry for entry in entries if os.path.realpath(entry) != here), _PACKAGE_PARENT]
