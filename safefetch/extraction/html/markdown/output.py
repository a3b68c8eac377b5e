"""Finished blocks, laid out inside their lists and quotes."""

from dataclasses import dataclass
from operator import attrgetter

from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.limits import OutputLimit
from safefetch.text.marking import StructureBuilder, label, markup
from safefetch.text.structure import BlockKind, Structure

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
    def __init__(self, anchors: Anchors, limit: OutputLimit) -> None:
        self.containers: list[Container] = []
        self.length = 0
        self._anchors = anchors
        self._limit = limit
        self._builder = StructureBuilder()
        self._previous: list[Container] = []

    def add(self, block: str, kind: BlockKind, *, continues: bool = False) -> None:
        """Write a marked block. One that `continues` the last, as a table's row does, gets no blank line."""
        containers = self.containers[:MAX_NESTING]
        separator, first = "\n" if continues else "\n\n", ""
        if containers:
            shared = self._shared_depth(containers)
            kept = "".join(map(_INDENT, containers[:shared]))
            first = label(kept + "".join(map(_MARKER, containers[shared:])))
            if kind is BlockKind.PARAGRAPH and shared < len(containers) and containers[-1].series:
                kind = BlockKind.LIST_ITEM
            tight = continues or self._follows_tightly(containers, shared)
            separator = "\n" if tight else f"\n{label(kept.rstrip())}\n"
            if "\n" in block:
                block = self._indent(block, "".join(map(_INDENT, containers)))
        builder = self._builder
        if kind is BlockKind.RULE:  # Plain text has no rules, and so needs no second blank line for one.
            builder.append_marked(markup(separator))
        elif self.length and containers:
            builder.append_marked(separator)
        elif self.length:
            builder.append(separator, bytes(len(separator)))
        start = len(builder.roles)
        if self._anchors.waiting:
            self._anchors.place(start)
        builder.append_marked(first + block)
        builder.end_block(kind, start, nested=bool(containers))
        self.length = len(builder.roles)
        self._limit.check(self.length)
        self._previous = containers

    def finish(self) -> Structure:
        return self._builder.finish()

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
        self._limit.check(self.length + block.count("\n") * len(indent))
        first, *lines = block.split("\n")
        indent, blank = label(indent), label(indent.rstrip())
        return "\n".join([first, *(indent + line if line else blank for line in lines)])
