"""Writes the styles that a browser computed as declarations for the static rules.

Sizes and offsets are left out, because the layout gives them exactly.
"""

from safefetch.extraction.rendered.snapshot import DOCUMENT, TEXT, Node, descendants

_INHERITED = {
    "visibility": "visible",
    "color": "",
    "-webkit-text-fill-color": "",
    "fill": "rgb(0, 0, 0)",
    "color-scheme": "normal",
    "text-shadow": "none",
    "-webkit-text-stroke-width": "0px",
    "-webkit-text-stroke-color": "",
    "-webkit-text-security": "none",
    "white-space": "normal",
}
_OWN = {
    "display": "",
    "position": "static",
    "float": "none",
    "content-visibility": "visible",
    "opacity": "1",
    "background-color": "rgba(0, 0, 0, 0)",
    "background-image": "none",
    "background-clip": "border-box",
    "filter": "none",
    "mask-image": "none",
    "mix-blend-mode": "normal",
    "clip": "auto",
    "clip-path": "none",
    "text-decoration-line": "none",
    "vertical-align": "baseline",
}
_GAPS = ("margin-left", "margin-right", "padding-left", "padding-right")
_LONGEST_VALUE = 2000
_NEVER_LAID_OUT = ("option", "optgroup", "col", "colgroup", "wbr", "source")


class Declarations:
    def __init__(self, mark: str) -> None:
        self._noted = f"{mark}-style"
        self._written: dict[tuple[int, int], str] = {}
        self._borrowed: dict[Node, dict[str, str]] = {}

    def of(self, node: Node) -> str:
        """Ask for a parent before its children."""
        inherited = self._inherited_by(node)
        if node.style:
            key = id(node.style), id(inherited)
            if key not in self._written:
                self._written[key] = _write(node.style, inherited, _OWN) + _gaps(node.style)
            return self._written[key]
        if node.tag in _NEVER_LAID_OUT:
            return "display:none" if node.attributes.get(self._noted, "").startswith("display:none") else ""
        # An element with `display: contents`, such as a slot, has no box, but what is in it has.
        if (noted := node.attributes.get(self._noted)) is not None and not noted.startswith(
            "display:contents"
        ):
            return noted
        drawn = next((each for each in descendants(node) if each.style), None)
        if drawn is None or drawn.style is None:
            return noted or "display:none"
        if drawn.tag != TEXT:
            return "display:contents"
        self._borrowed[node] = drawn.style
        return "display:contents;" + _write(drawn.style, inherited, {})

    def _inherited_by(self, node: Node) -> dict[str, str]:
        outer = node.parent
        while outer and outer.tag != DOCUMENT:
            if style := outer.style or self._borrowed.get(outer):
                return style
            outer = outer.parent
        return _INHERITED


def _write(style: dict[str, str], inherited: dict[str, str], own: dict[str, str]) -> str:
    names = [name for name in _INHERITED if style[name] != inherited[name]]
    names += [name for name, usual in own.items() if style[name] != usual]
    return ";".join(
        f"{name}:{style[name] if len(style[name]) <= _LONGEST_VALUE else 'url(_)'}" for name in names
    )


def _gaps(style: dict[str, str]) -> str:
    """All that matters of a margin in a line is whether it parts two words."""
    sizes = {name: style[name].removesuffix("px") for name in _GAPS if style["display"].startswith("inline")}
    return "".join(
        f";{name}:{min(round(float(size)), 8)}px"
        for name, size in sizes.items()
        if size.replace(".", "", 1).isdecimal()
    )
