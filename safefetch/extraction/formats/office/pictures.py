"""The colours of a document's pictures, for judging the text that lies on them or under them."""

import io

import numpy as np
from PIL import Image

from safefetch.extraction.formats.office.ink import UNKNOWN, Fill, extremes
from safefetch.extraction.formats.office.package import Package

_FORMATS = ("PNG", "JPEG", "GIF")
_ENDINGS = (".png", ".jpg", ".jpeg", ".gif")
_MOST_PIXELS = 16_000_000
_MOST_PIXELS_IN_ALL = 100_000_000
_SIDE = 24


class Pictures:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._fills: dict[str, Fill] = {}
        self._pixels_left = _MOST_PIXELS_IN_ALL

    def fill(self, name: str | None) -> Fill:
        if name is None or name not in self._package:
            return UNKNOWN
        if name not in self._fills:
            self._fills[name] = self._decode(name) if name.lower().endswith(_ENDINGS) else UNKNOWN
        return self._fills[name]

    def _decode(self, name: str) -> Fill:
        try:
            with Image.open(io.BytesIO(self._package.read(name)), formats=_FORMATS) as image:
                image.draft("RGB", (_SIDE, _SIDE))
                pixels = image.width * image.height
                if pixels > min(_MOST_PIXELS, self._pixels_left):
                    return UNKNOWN
                self._pixels_left -= pixels
                small = image.convert("RGBA").resize((_SIDE, _SIDE), Image.Resampling.BOX)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return UNKNOWN
        colours = [(r, g, b, a) for r, g, b, a in (np.asarray(small).reshape(-1, 4) / 255).tolist()]
        clearest = min(colours, key=lambda colour: colour[3])
        inked = extremes(colour for colour in colours if colour[3] > 0.5)
        return inked if clearest[3] == 1 else (*inked, clearest)
