"""Loading modules and data before the first fetch, so that no fetch has to stop for them.

An import during a fetch blocks the event loop, and so delays every call in progress. Three steps run at once
here: a worker starts in its own process, OpenSSL reads the root certificates in a thread, and the calling
thread imports.
"""

import atexit
import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from safefetch.workers.pool import shared_pool

if TYPE_CHECKING:
    from safefetch.policy.models import Policy

_FOR_ANY_FETCH = ("safefetch.fetching.sync", "safefetch.workers.replies", "tldextract")
FOR_A_SERVER = ("hishel", "protego", "safefetch.evidence.ranking", "safefetch.evidence.quotes")
"""What only some fetches need. A command that makes one fetch is quicker without them."""


def warm_up(load_policy: Callable[[], "Policy"], *modules: str, isolates: bool = False) -> "Policy":
    """Load the policy, `modules` and all that a fetch needs, and return the policy.

    This freezes the garbage collector's objects for the whole process, so library code must not call it.
    `isolates` says that the policy is already known to allow workers, so one can start before it is loaded.
    """
    if isolates:
        shared_pool().warm()
    with loading():
        policy = load_policy()
        if policy.extraction.isolate and not isolates:
            shared_pool().warm()
        from safefetch.policy.domains import is_public_suffix
        from safefetch.transport.tls import tls_context

        roots = threading.Thread(target=tls_context, args=[policy.network.ca_file])
        roots.start()
        for module in (*_FOR_ANY_FETCH, *modules):
            import_module(module)
        is_public_suffix("com")  # The first use reads the list.
        roots.join()
    return policy


@contextmanager
def loading() -> Iterator[None]:
    """Keep the garbage collector away from what is imported here.

    Searching imports for garbage costs a tenth of a command's start-up, and later a full collection that
    visited them all would stall every call in progress.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
