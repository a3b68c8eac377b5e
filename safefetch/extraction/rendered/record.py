"""What a browser hands to extraction. It is plain data, and all of it is the page's, and untrusted."""

from dataclasses import dataclass, field

PICTURE_SCALE = 0.5
"""Letters leave ink enough at half size, for a quarter of the pixels."""

STYLES = (
    *("display", "position", "float", "overflow-x", "overflow-y", "transform", "content-visibility"),
    *("visibility", "opacity", "color", "-webkit-text-fill-color", "fill", "color-scheme"),
    *("background-color", "background-image", "background-clip", "filter", "mask-image", "mix-blend-mode"),
    *(
        "clip",
        "clip-path",
        "text-shadow",
        "-webkit-text-stroke-width",
        "-webkit-text-stroke-color",
        "-webkit-text-security",
    ),
    *(
        "z-index",
        "text-overflow",
        "-webkit-line-clamp",
        "text-decoration-line",
        "vertical-align",
        "white-space",
    ),
    *("margin-left", "margin-right", "padding-left", "padding-right"),
)
"""The computed properties that a snapshot has for each box."""


@dataclass(frozen=True)
class View:
    """Two pictures of the page from its top, as answers to `Page.captureScreenshot`."""

    with_text: bytes = field(repr=False)
    without_text: bytes = field(repr=False)
    pane_scroll: float = 0.0
    """How far the page's main scrolling box was scrolled."""
    is_uncovered: bool = False
    """Banners, dialogs and bars that a reader can get past were taken away."""


@dataclass(frozen=True)
class Record:
    snapshot: bytes = field(repr=False)
    """The answer to `DOMSnapshot.captureSnapshot`."""
    views: tuple[View, ...]
    mark: str
    """Starts the names of the attributes that hold our notes. It is random, and new to the page's scripts."""
    frames: frozenset[str]
    """The ids of the frames whose scripts ran, and which were prepared for the snapshot."""
