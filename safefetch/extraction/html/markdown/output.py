"""Finished blocks, laid out inside their lists and quotes."""

from dataclasses import dataclass
from operator import attrgetter

from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.limits import check_size
from safefetch.text.neutralise import neutralise

MAX_NESTING = 9
"""Every line repeats its indentation, so unbounded nesting would be quadratic."""
_INDENT, _MARKER = attrgetter("indent"), attrgetter("marker")


@dataclass(eq=False)
class Container:
    """A list item or a quote."""

    marker: str
    indent: str
    series: object = None
    """The list that an item belongs to."""


class Output:
    def __init__(self, anchors: Anchors) -> None:
        self.containers: list[Container] = []
        self.length = 0
        self._anchors = anchors
        self._parts: list[str] = []
        self._previous: list[Container] = []

    def add(self, block: str, *, continues: bool = False) -> None:
        """Write a block or, if it `continues` the last one, its next line."""
        containers = self.containers[:MAX_NESTING]
        separator, first = "\n" if continues else "\n\n", ""
        if containers:
            shared = self._shared_depth(containers)
            kept = "".join(map(_INDENT, containers[:shared]))
            first = kept + "".join(map(_MARKER, containers[shared:]))
            tight = continues or self._follows_tightly(containers, shared)
            separator = "\n" if tight else f"\n{kept.rstrip()}\n"
            if "\n" in block:
                block = self._indent(block, "".join(map(_INDENT, containers)))
        if self._parts:
            self._parts.append(separator)
            self.length += len(separator)
        if self._anchors.waiting:
            self._anchors.place(self.length)
        self._parts.append(first + block)
        self.length += len(first) + len(block)
        check_size(self.length)
        self._previous = containers

    def text(self) -> str:
        # Each run was neutralised before it was escaped. What remains is a token that spans runs, and
        # making one inert swaps character for character, so the anchors stay where they are.
        return neutralise("".join(self._parts))

    def _shared_depth(self, containers: list[Container]) -> int:
        depth = min(len(containers), len(self._previous))
        while depth and containers[depth - 1] is not self._previous[depth - 1]:
            depth -= 1
        return depth

    def _follows_tightly(self, containers: list[Container], shared: int) -> bool:
        """Whether the block opens an item that needs no blank line before it.

        Anywhere else an item may be read as more of the paragraph above, and its code as markup.
        """
        if shared == len(containers) or containers[shared].series is None:
            return False
        item = containers[shared]
        if shared < len(self._previous):
            return self._previous[shared].series is item.series
        return shared > 0 and containers[shared - 1].series is not None and item.marker in ("- ", "1. ")

    def _indent(self, block: str, indent: str) -> str:
        check_size(self.length + block.count("\n") * len(indent))
        first, *lines = block.split("\n")
        blank = indent.rstrip()
        return "\n".join([first, *(indent + line if line else blank for line in lines)])
