"""An image in tiles gives the pixels that Pillow gives of the whole."""

import numpy as np
import pytest
from PIL import Image

from qcuegraph.views.pixels import closed, rotated
from qcuegraph.views.tiled import TILE_PX, TiledImage

SIZE = (2 * TILE_PX + 301, TILE_PX + 77)
WHOLE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 600), np.uint8)).resize(SIZE)
MAX_ROUNDING = 4  # grey levels. Pillow keeps the corners of a box to be resized as 32-bit floats


def crop_of_about_a_tile(box):
    assert max(box[2] - box[0], box[3] - box[1]) < 1.5 * TILE_PX
    return WHOLE.crop(box)


TILED = TiledImage("L", SIZE, crop_of_about_a_tile)


def difference(image, other):
    assert image.size == other.size
    return np.abs(np.asarray(image, np.int16) - np.asarray(other))


@pytest.mark.parametrize("method", Image.Transpose)
def test_it_is_transposed_exactly(method):
    assert not difference(TILED.transpose(method).held(), WHOLE.transpose(method)).any()


def test_it_is_reduced_exactly():
    assert not difference(TILED.reduce(5), WHOLE.reduce(5)).any()


@pytest.mark.parametrize("size", [(1500, 700), (90, 40), (5000, 2300)])
def test_no_seam_shows_once_it_is_resized(size):
    lanczos = Image.Resampling.LANCZOS
    assert difference(TILED.resize(size, lanczos), WHOLE.resize(size, lanczos)).max() <= MAX_ROUNDING


def test_no_seam_shows_once_it_is_rotated():
    in_tiles, whole = (rotated(image, 7.5, Image.Resampling.BILINEAR) for image in (TILED, WHOLE))
    assert difference(in_tiles.held(), whole)[600:-600, 600:-600].max() <= 1


def test_its_gaps_are_closed_exactly():
    rows, columns = [(5, 90), (100, 2100)], [(0, 10), (30, 2500), (2600, 2700), (4300, SIZE[0])]
    assert not difference(closed(TILED, rows, columns).held(), closed(WHOLE, rows, columns)).any()


def test_a_long_thin_page_is_not_held_whole_once_it_is_rotated():
    assert isinstance(rotated(Image.new("L", (100, 100_000)), 3, Image.Resampling.BICUBIC), TiledImage)
