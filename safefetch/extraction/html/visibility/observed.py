"""What a browser observed of a page that it rendered. It takes the place of the page's stylesheets."""

from dataclasses import dataclass, field
from enum import IntEnum

from turbohtml import Element, Node


class Sight(IntEnum):
    UNSURE = 0
    SEEN = 1
    UNSEEN = 2
    CUT_OFF = 3
    """It is unseen because it lies outside a box that clips, which a "read more" button may open."""

    @property
    def may_show(self) -> bool:
        return self <= Sight.SEEN


@dataclass
class Observed:
    styles: dict[Element, str] = field(default_factory=dict)
    """Each element's computed declarations."""
    sights: dict[Node, Sight] = field(default_factory=dict)
    """The verdict on each text and image."""
    toggled: set[Element] = field(default_factory=set)
    """The elements that appeared when a checkbox or a radio button was tried."""
    frames: dict[Element, str] = field(default_factory=dict)
    """The elements that stand for frames, each with the origin of what is in it."""
    navigation: str | None = None
