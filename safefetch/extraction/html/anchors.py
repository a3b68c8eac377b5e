"""Where each `#fragment` of a page starts in the written content."""

from turbohtml import Element

from safefetch.text.neutralise import neutralise
from safefetch.text.unmarking import PLACE

MAX_ANCHORS = 20_000
MAX_NAME = 200


def anchor_names(element: Element) -> list[str]:
    """The fragments that lead to `element`."""
    names = [name] if (name := element.attr("id")) else []
    if element.tag == "a" and (name := element.attr("name")):
        names.append(name)
    # Sites that show users' Markdown prefix its ids, and a script takes the bare fragment there.
    if "user-content-" in "".join(names):
        return [form for name in names for form in (name, name.removeprefix("user-content-"))]
    return names


class Anchors:
    """Names wait here until the content that follows them is written."""

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self.waiting: list[str] = []
        self._placed: list[list[str]] = []

    def place(self) -> str:
        """The mark to write where the waiting names lead."""
        self._placed.append(self.waiting)
        self.waiting = []
        return PLACE

    def locate(self, places: list[int]) -> None:
        """Fill in `offsets`, from the offset that each of those marks had in the end."""
        for names, offset in zip(self._placed, places, strict=True):
            for name in names:
                if len(name) <= MAX_NAME and len(self.offsets) < MAX_ANCHORS:
                    self.offsets.setdefault(neutralise(name), offset)
