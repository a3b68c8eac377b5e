"""Where each `#fragment` of a page starts in the written content."""

from turbohtml import Element

from safefetch.text.neutralise import neutralise

MAX_ANCHORS = 20_000
MAX_NAME = 200


def anchor_names(element: Element) -> list[str]:
    """The fragments that lead to `element`."""
    names = [element.attr("id"), element.attr("name") if element.tag == "a" else None]
    # Sites that show users' Markdown prefix its ids, and a script takes the bare fragment there.
    return [form for name in names if name for form in {name: 0, name.removeprefix("user-content-"): 0}]


class Anchors:
    """Names wait here until the content that follows them is written."""

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self.waiting: list[str] = []

    def place(self, offset: int) -> None:
        for name in self.waiting:
            if len(name) <= MAX_NAME and len(self.offsets) < MAX_ANCHORS:
                self.offsets.setdefault(neutralise(name), offset)
        self.waiting.clear()
