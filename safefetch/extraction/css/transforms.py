"""Transform lists, flattened to the plane of the screen."""

import math
from functools import lru_cache
from typing import NamedTuple

from safefetch.extraction.css.quantities import DEFAULT_FONT, length, quantity, ratio
from safefetch.extraction.css.syntax import call, split, words


class Matrix(NamedTuple):
    """The six numbers of CSS `matrix()`."""

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 1.0
    x: float = 0.0
    y: float = 0.0

    def then(self, inner: "Matrix") -> "Matrix":
        a, b, c, d, x, y = self
        return Matrix(
            a * inner.a + c * inner.b,
            b * inner.a + d * inner.b,
            a * inner.c + c * inner.d,
            b * inner.c + d * inner.d,
            a * inner.x + c * inner.y + x,
            b * inner.x + d * inner.y + y,
        )

    @property
    def determinant(self) -> float:
        return self.a * self.d - self.b * self.c

    @property
    def scale(self) -> float:
        """How much is left of a glyph, across its thinnest direction."""
        longest = max(math.hypot(self.a, self.b), math.hypot(self.c, self.d))
        thinnest = abs(self.determinant) / longest if longest else 0.0
        return thinnest if math.isfinite(thinnest) else 0.0


@lru_cache(maxsize=1024)
def matrix(text: str, width: float = 100.0, height: float = 100.0, em: float = DEFAULT_FONT) -> Matrix | None:
    """The product of a `transform` value on a box of this size, or None if the value is invalid."""
    product = Matrix()
    for word in words(text) if text != "none" else ():
        name, arguments = call(word) or ("", "")
        step = _step(name, split(arguments, ","), width, height, em)
        if step is None:
            return None
        product = product.then(step)
    return product


def _step(name: str, arguments: list[str], width: float, height: float, em: float) -> Matrix | None:
    if name.startswith("translate"):
        sizes = (height,) if name == "translatey" else (width, height, 0.0)
        parsed = [length(argument, size, em) for argument, size in zip(arguments, sizes, strict=False)]
    elif name.startswith(("rotate", "skew")):
        axis = 3 if name == "rotate3d" else 0
        parsed = [*map(ratio, arguments[:axis]), *(quantity(angle, "angle") for angle in arguments[axis:])]
    else:
        parsed = [0.0] if name == "perspective" else list(map(ratio, arguments))
    values = [value for value in parsed if value is not None]
    match name, values if len(values) == len(arguments) else None:
        case ("translate" | "translatex", [x]):
            return Matrix(x=x)
        case ("translatey", [y]):
            return Matrix(y=y)
        case ("translate", [x, y]) | ("translate3d", [x, y, _]):
            return Matrix(x=x, y=y)
        case ("scale", [x]):
            return Matrix(a=x, d=x)
        case ("scalex", [x]):
            return Matrix(a=x)
        case ("scaley", [y]):
            return Matrix(d=y)
        case ("scalez", [0]) | ("scale3d", [_, _, 0]):  # What cannot be inverted is not drawn.
            return Matrix(a=0, d=0)
        case ("scale", [x, y]) | ("scale3d", [x, y, _]):
            return Matrix(a=x, d=y)
        case ("translatez" | "scalez" | "perspective", [_]):
            return Matrix()
        case ("rotatex" | "rotatey" | "rotatez" | "rotate", [angle]):
            return _rotation(name == "rotatex", name == "rotatey", name in ("rotate", "rotatez"), angle)
        case ("rotate3d", [x, y, z, angle]):
            return _rotation(x, y, z, angle)
        case ("skew" | "skewx", [x]):
            return Matrix(c=math.tan(math.radians(x)))
        case ("skewy", [y]):
            return Matrix(b=math.tan(math.radians(y)))
        case ("skew", [x, y]):
            return Matrix(b=math.tan(math.radians(y)), c=math.tan(math.radians(x)))
        case ("matrix", [_, _, _, _, _, _]):
            return Matrix(*values)
        case ("matrix3d", [a, b, _, _, c, d, _, _, _, _, z, _, x, y, _, w]):
            return (
                Matrix(a / w, b / w, c / w, d / w, x / w, y / w)
                if w > 0 and (z or a * d == 0)
                else Matrix(0, 0, 0, 0)
            )
    return None


def _rotation(x: float, y: float, z: float, degrees: float) -> Matrix:
    norm = math.hypot(x, y, z)
    if norm == 0:
        return Matrix()
    x, y, z = x / norm, y / norm, z / norm
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    shared = x * y * (1 - cosine)
    return Matrix(
        cosine + x * x * (1 - cosine), shared + z * sine, shared - z * sine, cosine + y * y * (1 - cosine)
    )


def as_transform(declared: dict[str, str]) -> str:
    """`translate`, `rotate`, `scale` and `transform` as one list, in the order that they apply."""
    steps = []
    for name in ("translate", "rotate", "scale"):
        parts = words(declared.get(name, "none"))
        if parts[0] in ("x", "y", "z") or parts[-1] in ("x", "y", "z"):
            angle, axis = sorted(parts, key=str.isalpha)[0], sorted(parts, key=str.isalpha)[-1]
            steps.append(f"rotate{axis}({angle})")
        elif parts != ["none"]:
            steps.append(f"{name}{'3d' * (len(parts) > 2)}({','.join(parts)})")
    if declared.get("transform", "none") != "none":
        steps.append(declared["transform"])
    return " ".join(steps)
