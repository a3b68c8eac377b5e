"""Whether text stands out from what is behind it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from safefetch.extraction.css.colours import (
    BLACK,
    TRANSPARENT,
    WHITE,
    Colour,
    clamp,
    colour,
    distance,
    over,
)
from safefetch.extraction.css.properties import Declarations
from safefetch.extraction.css.quantities import length, ratio
from safefetch.extraction.css.syntax import call, split, words

FAINT = 0.085
"""The least contrast that can be read: `#eee` on white is under it, and `#ddd` is over it."""
_BLUR = 6.0  # px
_DEEP_SHADOW, _FILLING_SHADOW = 8.0, 100.0  # px
_MOST_COLOURS = 4
_MOST_FILTERS = 8
_BLENDS: dict[str, Callable[[float, float], float]] = {
    "multiply": lambda ink, back: ink * back,
    "screen": lambda ink, back: ink + back - ink * back,
    "darken": min,
    "lighten": max,
    "plus-lighter": lambda ink, back: min(1.0, ink + back),
    "difference": lambda ink, back: abs(ink - back),
    "exclusion": lambda ink, back: ink + back - 2 * ink * back,
    "color-dodge": lambda ink, back: min(1.0, back / max(1 - ink, 1e-6)),
    "color-burn": lambda ink, back: 1 - min(1.0, (1 - back) / max(ink, 1e-6)),
    **dict.fromkeys(
        ("overlay", "soft-light"),
        lambda ink, back: 2 * ink * back if back <= 0.5 else 1 - 2 * (1 - ink) * (1 - back),
    ),
    **dict.fromkeys(("hue", "saturation", "color"), lambda ink, back: back),
}
_INHERITED = {
    "text-fill-color": "text_fill",
    "text-shadow": "shadow",
    "text-stroke-width": "stroke_width",
    "text-stroke-color": "stroke",
    "fill": "svg_fill",
    "fill-opacity": "svg_fill_opacity",
    "stroke": "svg_stroke",
}
PAINT_PROPERTIES = frozenset(
    {*_INHERITED, "color", "color-scheme", "background-color", "background-image", "opacity", "filter"}
    | {"mask-image", "mix-blend-mode", "box-shadow", "border-image-source"}
)


class Paint(NamedTuple):
    text: Colour = BLACK
    backdrop: tuple[Colour, ...] = (WHITE,)
    """The colour behind the text, or the colours of a gradient."""
    pictured: bool = False
    """An image lies over the backdrop."""
    cut_out: tuple[Colour, ...] = ()
    """A background that shows through the letters: gradient text."""
    opacity: float = 1.0
    tones: tuple[tuple[float, float], ...] = ()
    """The gain and the offset of each colour filter, innermost first."""
    blend: str = "normal"
    dark: bool = False
    in_svg: bool = False
    text_fill: str = "currentcolor"
    shadow: str = "none"
    stroke_width: str = "0"
    stroke: str = "currentcolor"
    svg_fill: str = "black"
    svg_fill_opacity: str = "1"
    svg_stroke: str = "none"

    def named(self, value: str) -> Colour | None:
        return colour(value, self.text, self.dark)

    def filtered(self, original: Colour) -> Colour:
        red, green, blue, alpha = original
        for gain, offset in self.tones:
            red, green, blue = (clamp(channel * gain + offset) for channel in (red, green, blue))
        return red, green, blue, alpha


def repaint(paint: Paint, declared: Declarations, is_root: bool) -> Paint:
    """An element's paint, from its parent's."""
    inherited: dict[str, Any] = {
        field: declared[name] for name, field in _INHERITED.items() if name in declared
    }
    if inherited:
        paint = paint._replace(**inherited)
    if "color-scheme" in declared:
        paint = paint._replace(
            dark="dark" in declared["color-scheme"] and "light" not in declared["color-scheme"]
        )
        if is_root:
            paint = paint._replace(
                text=paint.named("canvastext") or BLACK, backdrop=(paint.named("canvas") or WHITE,)
            )
    if "color" in declared:
        paint = paint._replace(text=paint.named(declared["color"]) or paint.text)
    if "opacity" in declared:
        paint = paint._replace(opacity=paint.opacity * clamp(ratio(declared["opacity"]) or 0.0))
    if "filter" in declared:
        paint = _filter(paint, declared["filter"], is_root)
    if declared.get("mask-image", "none") != "none":
        paint = paint._replace(opacity=paint.opacity * _mask(paint, declared))
    if "mix-blend-mode" in declared:
        paint = paint._replace(blend=declared["mix-blend-mode"])
    if "background-color" in declared or "background-image" in declared:
        paint = _background(paint, declared)
    if "inset" in declared.get("box-shadow", ""):
        paint = _inset_shadows(paint, declared["box-shadow"])
    if "border-image-source" in declared and "fill" in declared.get("border-image-slice", ""):
        paint = _background(paint, {"background-image": declared["border-image-source"]})
    return paint


def _filter(paint: Paint, value: str, is_root: bool) -> Paint:
    opacity, tones = paint.opacity, []
    for name, argument in filter(None, map(call, words(value))):
        amount = (ratio(argument) or 0.0) if argument else 1.0
        if name == "opacity":
            opacity *= clamp(amount)
        elif name == "blur" and (length(argument) or 0) >= _BLUR:
            opacity = 0.0
        elif name == "brightness":
            tones.append((amount, 0.0))
        elif name == "contrast":
            tones.append((amount, (1 - amount) / 2))
        elif name == "invert":
            tones.append((1 - 2 * clamp(amount), clamp(amount)))
    # No real page stacks this many, and following them all would let one make the work quadratic.
    opacity *= len(tones) + len(paint.tones) <= _MOST_FILTERS
    paint = paint._replace(opacity=opacity, tones=(*tones, *paint.tones))
    return paint._replace(backdrop=tuple(map(paint.filtered, paint.backdrop))) if is_root else paint


def _images(paint: Paint, value: str, size: str) -> tuple[list[Colour], bool]:
    """The colours of the gradients in a list of images, and whether it has a picture too."""
    stops: list[Colour] = []
    pictured = False
    if any(length(side) == 0 for side in words(size)):
        return stops, pictured
    for name, arguments in filter(None, map(call, split(value, ","))):
        if name.endswith("gradient"):
            stops += [
                stop for part in split(arguments, ",") for word in words(part) if (stop := paint.named(word))
            ]
        else:
            pictured |= bool(arguments)
    return stops, pictured


def _mask(paint: Paint, declared: Declarations) -> float:
    stops, pictured = _images(paint, declared["mask-image"], declared.get("mask-size", ""))
    return 1.0 if pictured else max((stop[3] for stop in stops), default=0.0)


def _background(paint: Paint, declared: Declarations) -> Paint:
    base = paint.filtered(paint.named(declared.get("background-color", "transparent")) or TRANSPARENT)
    stops, pictured = _images(
        paint, declared.get("background-image", "none"), declared.get("background-size", "")
    )
    if not (base[3] or stops or pictured):
        return paint
    if "text" in declared.get("background-clip", ""):
        return paint._replace(cut_out=(BLACK, WHITE) if pictured else _extremes([base, *stops]))
    backdrop = [over(base, behind) for behind in paint.backdrop]
    if stops:
        backdrop = [over(paint.filtered(stop), behind) for stop in stops for behind in backdrop]
    pictured |= paint.pictured and base[3] < 1
    return paint._replace(backdrop=_extremes(backdrop), pictured=pictured, blend="normal")


def _inset_shadows(paint: Paint, value: str) -> Paint:
    """A deep inset shadow lies behind some of the text, and a very deep one behind all of it."""
    for shadow in map(words, reversed(split(value, ","))):
        sizes = [size for word in shadow if (size := length(word)) is not None]
        if "inset" not in shadow or len(sizes) < 2:
            continue
        across, down, blur, spread = [*sizes, 0.0, 0.0][:4]
        if spread + max(abs(across), abs(down), blur / 4) >= _DEEP_SHADOW:
            ink = paint.filtered(next(filter(None, map(paint.named, shadow)), paint.text))
            uncovered = paint.backdrop if spread - blur < _FILLING_SHADOW else ()
            shaded = [over(ink, behind) for behind in paint.backdrop]
            paint = paint._replace(backdrop=_extremes([*shaded, *uncovered]))
    return paint


def _extremes(colours: list[Colour]) -> tuple[Colour, ...]:
    """The darkest and the lightest few: layered gradients must not multiply."""
    ordered = sorted(set(colours), key=sum)
    half = _MOST_COLOURS // 2
    return tuple(ordered if len(ordered) <= _MOST_COLOURS else ordered[:half] + ordered[-half:])


def _inks(paint: Paint) -> list[Colour]:
    """Every colour that draws the letters."""
    if paint.in_svg:
        red, green, blue, alpha = paint.named(paint.svg_fill) or (
            TRANSPARENT if paint.svg_fill == "none" else BLACK
        )
        fill = (red, green, blue, alpha * clamp(ratio(paint.svg_fill_opacity) or 0.0))
        return [fill, paint.named(paint.svg_stroke) or TRANSPARENT]
    fill = paint.named(paint.text_fill) or paint.text
    inks = [fill, *(paint.cut_out if fill[3] < 1 else ())]
    if length(paint.stroke_width) != 0:
        inks.append(paint.named(paint.stroke) or paint.text)
    for shadow in split(paint.shadow, ",") if paint.shadow != "none" else ():
        sizes = [abs(size) for word in words(shadow) if (size := length(word)) is not None]
        if len(sizes) >= 2 and max(sizes) < 4 * _BLUR:
            inks.append(next(filter(None, map(paint.named, words(shadow))), paint.text))
    return inks


@lru_cache(maxsize=1024)
def is_inkless(paint: Paint) -> bool:
    """Whether the letters would be lost on any backdrop."""
    return max(ink[3] for ink in _inks(paint)) * paint.opacity < FAINT


@lru_cache(maxsize=1024)
def is_camouflaged(paint: Paint) -> bool:
    """Whether the letters are lost on the colours known to be behind them."""
    blend = _BLENDS.get(paint.blend)
    for ink in map(paint.filtered, _inks(paint)):
        for behind in paint.backdrop:
            red, green, blue, _ = map(blend, ink, behind) if blend else ink
            if distance(over((red, green, blue, ink[3]), behind), behind) * paint.opacity >= FAINT:
                return False
    return True
