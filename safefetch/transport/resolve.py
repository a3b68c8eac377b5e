"""DNS look-ups that a deadline can interrupt."""

import asyncio
import socket
import threading
from concurrent.futures import Future
from ipaddress import ip_address

from safefetch.errors import FetchError
from safefetch.policy.addresses import Address

_MAX_THREADS = 64


class Resolver:
    """getaddrinfo cannot be cancelled, so each look-up runs on a daemon thread of its own.

    A caller whose deadline passes leaves the thread behind, and it does not hold up the process's exit.
    """

    def __init__(self) -> None:
        self._threads = threading.BoundedSemaphore(_MAX_THREADS)

    async def lookup(self, host: str) -> list[Address]:
        answer: Future[list[Address]] = Future()
        answer.set_running_or_notify_cancel()
        while not self._threads.acquire(blocking=False):  # noqa: ASYNC110 (released by other threads)
            await asyncio.sleep(0.02)
        threading.Thread(target=self._ask, args=(host, answer), name="safefetch-dns", daemon=True).start()
        return await asyncio.wrap_future(answer)

    def _ask(self, host: str, answer: Future[list[Address]]) -> None:
        try:
            records = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            answer.set_result(list(dict.fromkeys(ip_address(record[4][0]) for record in records)))
        except OSError as error:
            transient = error.errno == socket.EAI_AGAIN
            hint = "Check this machine's network." if transient else "Check how the host is spelt."
            failure = FetchError("dns_failure", "The host name did not resolve.", hint, retryable=transient)
            answer.set_exception(failure)
        except BaseException as error:
            answer.set_exception(error)
        finally:
            self._threads.release()
