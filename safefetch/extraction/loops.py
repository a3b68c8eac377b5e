"""Long loops that end with the call.

A worker is killed when its call ends. A page that is read in the caller's own process cannot be, so each
Python loop that grows with the page passes a checkpoint now and then.
"""

from collections.abc import Iterable, Iterator, Sized
from itertools import chain, islice
from typing import TypeVar

from safefetch.text.cancellation import checkpoint

T = TypeVar("T")

_BATCH = 1024


def checked(items: Iterable[T]) -> Iterator[T]:
    """The items, with a checkpoint before each batch of them. It reads up to one batch ahead."""
    if isinstance(items, Sized) and len(items) <= _BATCH:
        checkpoint()
        return iter(items)
    return chain.from_iterable(_batches(iter(items)))


def _batches(items: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(items, _BATCH)):
        checkpoint()
        yield batch
