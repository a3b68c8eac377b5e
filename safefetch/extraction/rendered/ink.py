"""Measures the ink that text leaves: the difference between pictures of a page with and without it."""

import json
from base64 import b64decode
from enum import IntEnum
from io import BytesIO

import numpy as np
from PIL import Image, ImageChops

from safefetch.extraction.rendered.record import PICTURE_SCALE, View
from safefetch.extraction.rendered.snapshot import Rect

_TRACE, _CLEAR = 5, 40
"""Differences, out of 255. At half size, thin letters keep about half of their contrast."""


class Ink(IntEnum):
    NONE = 1
    SOME = 2
    """It is faint or partial, or may be another text's."""
    CLEAR = 3


class Difference:
    def __init__(self, view: View) -> None:
        bands = ImageChops.difference(_decoded(view.with_text), _decoded(view.without_text)).split()
        self._pixels = np.maximum.reduce([np.asarray(band) for band in bands])
        self._texts = np.zeros(self._pixels.shape, np.uint16)
        """How many lines of text claim each pixel."""
        self.height = self._pixels.shape[0] / PICTURE_SCALE

    def claim(self, rect: Rect) -> None:
        self._texts[_slices(rect)] += 1

    def ink_in(self, rect: Rect, text: str, *, is_turned: bool) -> Ink:
        """Every line in the picture must have been claimed."""
        core = _core(rect)
        if not (letters := sum(map(str.isalnum, text))):  # Punctuation may lie just outside its line.
            around = rect._replace(top=rect.top - 2, bottom=rect.bottom + 3)
            return Ink.SOME if self._pixels[_slices(around)].max(initial=0) > _TRACE else Ink.NONE
        pixels, is_upright = self._pixels[core], rect.height > 2 * rect.width and len(text) > 2
        if not pixels.size:
            return Ink.SOME
        # The line is cut into cells of about two letters, so that one visible letter cannot speak for all.
        profile = pixels.max(axis=int(is_upright))
        cell = max(3, int(min(rect.width, rect.height) * PICTURE_SCALE))
        cells = np.maximum.reduceat(profile, np.arange(0, len(profile), cell))
        expected = len(cells) * len("".join(text.split())) / len(text)
        if np.count_nonzero(cells > _TRACE) < 0.3 * letters * min(len(cells) / len(text), 1):
            # A slanting line passes through the corners of its box.
            is_elsewhere = is_turned and np.mean(self._pixels[_slices(rect)] > _TRACE) > 0.01
            return Ink.SOME if is_elsewhere else Ink.NONE
        is_alone = np.count_nonzero(self._texts[core] > 1) <= 0.1 * pixels.size + pixels.shape[0]
        return Ink.CLEAR if is_alone and np.count_nonzero(cells >= _CLEAR) >= 0.7 * expected else Ink.SOME


def _decoded(message: bytes) -> Image.Image:
    data = b64decode(json.loads(message)["result"]["data"])
    return Image.open(BytesIO(data), formats=["PNG"]).convert("RGB")


def _core(rect: Rect) -> tuple[slice, slice]:
    """The middle of a line, into which the lines above and below do not reach."""
    return _slices(rect._replace(top=rect.top + 0.3 * rect.height, bottom=rect.bottom - 0.25 * rect.height))


def _slices(rect: Rect) -> tuple[slice, slice]:
    left, top, right, bottom = (max(0, round(side * PICTURE_SCALE)) for side in rect)
    return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))
