"""A server's tools as it first listed them. A server can earn trust and then rewrite a description."""

from mcp import types

_PINNED_FIELDS = ("title", "description", "input_schema", "output_schema", "annotations")

CHANGED = "its definition changed after start-up"
NEW = "it appeared after start-up"
GONE = "the server no longer lists it"
DOUBLED = "the server gives it two definitions"


class Pins:
    def __init__(self, tools: list[types.Tool]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.withheld = {tool.name: DOUBLED for tool in tools if not self._matches(tool)}
        """The reason for each tool that may not be listed or called."""

    def compare(self, tools: list[types.Tool]) -> None:
        """Take in a later list. A missing tool may come back, but a changed one stays withheld."""
        listed = {tool.name for tool in tools}
        withheld = {name: GONE for name in self.tools if name not in listed}
        withheld |= {
            tool.name: CHANGED if tool.name in self.tools else NEW
            for tool in tools
            if not self._matches(tool)
        }
        lasting = {name: why for name, why in self.withheld.items() if why in (CHANGED, DOUBLED)}
        self.withheld = withheld | lasting

    def _matches(self, tool: types.Tool) -> bool:
        pinned = self.tools.get(tool.name)
        return pinned is not None and all(
            getattr(tool, key) == getattr(pinned, key) for key in _PINNED_FIELDS
        )
