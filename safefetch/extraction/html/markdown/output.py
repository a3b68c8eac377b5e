"""Finished blocks, laid out inside their lists and quotes."""

from dataclasses import dataclass

from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.limits import OutputLimit
from safefetch.text.marking import AS_LABEL, AS_TEXT, label, markup
from safefetch.text.structure import BlockKind, Structure
from safefetch.text.unmarking import EDGE, MOST_MARKS, MarkedText

MAX_NESTING = 9
"""Every line repeats its indentation, so unbounded nesting would be quadratic."""
# These are needed for every block, and looking up a member of an enum is slow.
_PARAGRAPH, _LIST_ITEM, _RULE = BlockKind.PARAGRAPH, BlockKind.LIST_ITEM, BlockKind.RULE


@dataclass(eq=False, slots=True)
class Container:
    """A list item or a quote."""

    marker: str
    indent: str
    series: object = None
    """The list that an item belongs to."""
    outer_indent: str = ""
    """The indents of the containers around it."""


class Output:
    def __init__(self, anchors: Anchors, limit: OutputLimit) -> None:
        self.containers: list[Container] = []
        self.is_empty = True
        self._anchors = anchors
        self._limit = limit
        self._marked = MarkedText()
        self._marked_length = 0
        self._previous: list[Container] = []

    def enter(self, container: Container) -> None:
        if 0 < len(self.containers) < MAX_NESTING:
            container.outer_indent = self.containers[-1].outer_indent + self.containers[-1].indent
        self.containers.append(container)

    def add(self, block: str, kind: BlockKind, continues: bool = False) -> None:
        """Write a marked block. One that `continues` the last, as a table's row does, gets no blank line."""
        containers = self.containers[:MAX_NESTING]
        separator = "\n" if continues else "\n\n"
        if containers:
            innermost, shared = containers[-1], self._shared_depth(containers)
            if "\n" in block:
                block = self._indent(block, innermost.outer_indent + innermost.indent)
            if shared < len(containers):
                kept = lead = containers[shared].outer_indent
                for container in containers[shared:]:
                    lead += container.marker
                if innermost.series and kind is _PARAGRAPH:
                    kind = _LIST_ITEM
            else:
                kept = lead = innermost.outer_indent + innermost.indent
            block = f"{AS_LABEL}{lead}{AS_TEXT}{block}"
            tight = continues or self._follows_tightly(containers, shared)
            separator = "\n" if tight else f"\n{label(kept.rstrip())}\n"
        elif kind is _RULE:  # Plain text has no rules, and so needs no second blank line for one.
            separator = markup(separator)
        place = self._anchors.place() if self._anchors.waiting else ""
        written = f"{'' if self.is_empty else separator}{place}{EDGE}{block}{EDGE}"
        self._marked.parts.append(written)
        self._marked.note_block(
            kind, any(each.series is None for each in containers) if containers else False
        )
        self._marked_length += len(written)
        self._limit.check(self._marked_length // (MOST_MARKS + 1))
        self._previous, self.is_empty = containers, False

    def finish(self) -> Structure:
        structure = self._marked.finish()
        self._limit.check(len(structure.content))
        self._anchors.locate(self._marked.places)
        return structure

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
        self._limit.check(block.count("\n") * len(indent))
        first, *lines = block.split("\n")
        indent, blank = label(indent), label(indent.rstrip())
        return "\n".join([first, *(indent + line if line else blank for line in lines)])
