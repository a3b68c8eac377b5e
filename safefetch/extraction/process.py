"""One worker process, as its parent sees it. Every call blocks.

A worker has parsed hostile bytes, so it is given no secret, and what it sends back is checked as data.
"""

import json
import os
import subprocess
import sys
from typing import IO, Annotated, Literal, cast

from pydantic import BaseModel, Field, ValidationError

from safefetch.document import Document
from safefetch.errors import FetchError
from safefetch.extraction import wire
from safefetch.extraction.options import Options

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
from safefetch.extraction.worker import main
main(int(sys.argv[1]))
"""

# A worker may not pass its failure off as the guard's or the gate's decision.
_Code = Literal[
    "bot_challenge",
    "extraction_failed",
    "invalid_arguments",
    "needs_javascript",
    "no_text",
    "password_required",
    "too_large",
    "unsupported_content",
]
_Sentence = Annotated[str, Field(max_length=500)]


class _Reply(BaseModel, strict=True, extra="forbid", defer_build=True):
    document: Document | None = None
    error: tuple[_Code, _Sentence, _Sentence] | None = None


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
            bufsize=0,  # a buffer's lock could be held at a fork
            cwd=os.path.abspath(os.sep),
            env={name: os.environ[name] for name in _NEEDED_BY_PYTHON if name in os.environ} | _ONE_THREAD,
            # Away from the terminal: Ctrl-C is for the parent to handle.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def wait_until_ready(self) -> None:
        _Reply.model_rebuild()  # while there is nothing else to do
        wire.receive(self._replies, 0)

    def submit(self, body: bytes, options: Options) -> None:
        """Returns once the worker has confirmed that it is alive and holds the job."""
        wire.send(self._requests, json.dumps(vars(options)).encode())
        wire.send(self._requests, body)
        wire.receive(self._replies, 0)

    def result(self) -> Document | FetchError:
        return parse_reply(wire.receive(self._replies, wire.MAX_REPLY_BYTES))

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


def parse_reply(payload: bytes) -> Document | FetchError:
    try:
        reply = _Reply.model_validate_json(payload)
    except ValidationError:
        raise wire.BrokenFrame("malformed reply") from None
    if reply.error:
        return FetchError(*reply.error)
    document = reply.document
    if document is None or not all(0 <= at <= len(document.markdown) for at in document.anchors.values()):
        raise wire.BrokenFrame("malformed reply")
    return document


def _import_path() -> list[str]:
    """The parent's, less the working directory, where anyone's download could pose as a module."""
    try:
        here = os.path.realpath(os.getcwd())
    except OSError:  # it has been deleted
        here = None
    entries = (entry for entry in sys.path if isinstance(entry, str) and os.path.isabs(entry))
    return [*(entry for entry in entries if os.path.realpath(entry) != here), _PACKAGE_PARENT]
