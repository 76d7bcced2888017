"""A sheet is resized to the very pixels that Pillow gives."""

import numpy as np
import pytest
from PIL import Image

from qcuegraph.views.lanczos import REDUCING_GAP, resized

SIZE = (203, 141)  # neither side is a whole number of fours


def sheet(kind):
    """Noise, with blank rows, grey ones, and some in which only one channel differs."""
    pixels = np.random.default_rng(0).integers(0, 256, (*SIZE[::-1], 3), np.uint8)
    if kind != "colour":
        pixels[:, :, 1:] = pixels[:, :, :1]
        pixels[20:50] = 255
    if kind == "some colour":
        pixels[30:60, 5:90, 1] = 0
        pixels[100, 7, 2] ^= 128
    image = Image.fromarray(pixels)
    return image.convert("L") if kind == "L" else image


@pytest.mark.parametrize("kind", ["L", "grey", "some colour", "colour"])
def test_it_gives_pillows_pixels(kind):
    image = sheet(kind)
    for size in (150, 104), (203, 141), (202, 141), (203, 140), (310, 215), (190, 90), (41, 29), (20, 14), (99, 300):
        expected = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=REDUCING_GAP)
        ours = resized(image, size)
        assert (ours.mode, ours.size, ours.tobytes()) == (expected.mode, size, expected.tobytes())
