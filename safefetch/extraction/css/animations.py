"""Where CSS animations leave an element once a reader has waited a few seconds."""

from itertools import cycle

from safefetch.extraction.css.blocks import read_block
from safefetch.extraction.css.budget import PYTHON_STEP, Budget
from safefetch.extraction.css.properties import Declarations
from safefetch.extraction.css.quantities import quantity
from safefetch.extraction.css.syntax import split

_PATIENCE = 30.0  # seconds
_PARTS = ("duration", "delay", "iteration-count", "direction", "fill-mode", "play-state", "timeline")


def settled(declared: Declarations, keyframes: dict[str, dict[str, str]], budget: Budget) -> Declarations:
    """The declarations that the element's animations hold in place."""
    result: Declarations = {}
    lists = (cycle(split(declared.get(f"animation-{part}", ""), ",")) for part in _PARTS)
    for name, duration, delay, count, direction, fill, state, timeline in zip(
        split(declared["animation-name"], ","), *lists, strict=False
    ):
        texts = keyframes.get(name.strip('"'), {})
        budget.spend(PYTHON_STEP * (1 + len(texts) + sum(map(len, texts.values()))))
        frames = {offset: read_block(text, False).normal for offset, text in texts.items()}
        first, last = frames.get("0%", {}), frames.get("100%", {})
        if direction.endswith("reverse"):
            first, last = last, first
        seconds, wait = quantity(duration, "time") or 0.0, quantity(delay, "time") or 0.0
        if timeline.startswith(("scroll(", "view(", "--")):  # Scrolling takes it through all its frames.
            result |= _never_changing(frames)
        elif wait > _PATIENCE or (state == "paused" and wait > 0):
            result |= first if fill in ("backwards", "both") else {}
        elif (seconds > _PATIENCE and count != "infinite" and -wait < seconds / 2) or (
            state == "paused" and seconds
        ):
            result |= first
        elif count == "infinite" and seconds:
            result |= _never_changing(frames)
        elif fill in ("forwards", "both"):
            returns = direction.startswith("alternate") and (quantity(count, "number") or 1) % 2 == 0
            result |= first if returns else last
    return {name: value for name, value in result.items() if name[0] != "-"}


def _never_changing(frames: dict[str, Declarations]) -> Declarations:
    """A value that keeps changing hides nothing for long, so it is unset."""
    first, last = frames.get("0%", {}), frames.get("100%", {})
    return {key: "unset" for frame in frames.values() for key in frame} | {
        key: value
        for key, value in first.items()
        if key in last and all(frame.get(key, value) == value for frame in frames.values())
    }
