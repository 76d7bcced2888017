"""Forms and tables that the tests draw with real type, and the wear of a scan."""

import io
import os

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

EM = 28  # the size of the type, in pixels
TEXT_PX = 1.35 * EM  # the height of its lines, with their margins
SIDE = 26  # of a tick box

_STROKES = {  # in sides of the box
    "tick": [[(0.2, 0.5), (0.42, 0.76), (0.8, 0.22)]],
    "large tick": [[(0.1, 0.4), (0.42, 0.8), (1.25, -0.35)]],
    "cross": [[(0.05, 0.05), (0.95, 0.95)], [(0.05, 0.95), (0.95, 0.05)]],
    "large cross": [[(-0.2, -0.1), (1.15, 1.2)], [(-0.1, 1.2), (1.2, -0.15)]],
}
_FINE = 3  # the page is drawn this many times as large, so that its shapes have soft edges


class Sheet:
    """A page to draw on. A place is the middle of a thing's left edge."""

    def __init__(self, size=(1000, 600), font="LiberationSans-Regular.ttf"):
        self._image = Image.new("L", (size[0] * _FINE, size[1] * _FINE), 255)
        self._pen = ImageDraw.Draw(self._image)
        try:
            self._font = ImageFont.truetype(font, EM * _FINE)
        except OSError:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{font} is not installed")

    def width_of(self, text):
        return self._font.getlength(text) / _FINE

    def text(self, text, x, y, anchor="lm"):
        self._pen.text((x * _FINE, y * _FINE), text, 0, self._font, anchor)

    def line(self, points, width=1.5, shade=0):
        self._pen.line([(x * _FINE, y * _FINE) for x, y in points], shade, round(width * _FINE))

    def shape(self, shape, x, y, side=SIDE, fill=None):
        box = [x * _FINE, (y - side / 2) * _FINE, (x + side) * _FINE, (y + side / 2) * _FINE]
        radius = {"square": 0, "rounded": 0.2, "circle": 0.5}[shape] * side * _FINE
        self._pen.rounded_rectangle(box, radius, fill, outline=fill or 0, width=5)

    def box(self, x, y, mark=None, shape="square"):
        self.shape(shape, x, y, fill=0 if mark == "filled" else None)
        if mark == "dot":
            self.shape(shape, x + SIDE / 4, y, SIDE / 2, fill=0)
        for stroke in _STROKES.get(mark, []):
            self.line([(x + across * SIDE, y + (down - 0.5) * SIDE) for across, down in stroke], width=2.5)

    def option(self, label, x, y, mark=None, shape="square"):
        self.box(x, y, mark, shape)
        self.text(label, x + SIDE + 14, y)

    def pixels(self, wear="none"):
        image = self._image.rotate(2 if wear == "skew" else 0, Image.Resampling.BICUBIC, fillcolor=255).reduce(_FINE)
        if wear == "blur and JPEG":
            out = io.BytesIO()
            image.filter(ImageFilter.GaussianBlur(1)).save(out, "JPEG", quality=35)
            image = Image.open(out)
        pixels = np.asarray(image)
        if wear == "fax":
            noisy = pixels + np.random.default_rng(0).normal(0, 15, pixels.shape)
            return np.where(noisy > 170, 255, 0).astype(np.uint8)
        return 255 - pixels if wear == "light on dark" else pixels
