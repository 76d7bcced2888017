"""A drawn page without its bare paper. It is a small share of the page's bytes, and so quick to send and to keep."""

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from PIL import Image

from qcuegraph.graph.boxes import Box, area, intersection
from qcuegraph.views.tiled import TILE_PX, PageImage, TiledImage, shifted, size_of
from qcuegraph.views.token_rules import Size

STRIP_PX = 48  # high. Lower strips leave more paper out, and take more calls
COLOUR_PIXEL_BYTES = 4  # as Pillow holds RGB
_BLUE_AND_GREEN = 0xFFFF  # of a pixel that is read as one number

Strips = dict[int, tuple[Image.Image, Box]]  # by their number from the top: the part that is not bare, and its place


@dataclass(frozen=True)
class SparseImage(TiledImage):
    """A page as level strips, each cut down to its ink. A strip of bare paper is left out.

    Unlike other tiled images it has its pixels already, so a crop costs no more than a copy.
    """

    ground: tuple[int, ...]  # the colour of all that is left out
    strips: Strips

    is_drawn_already: ClassVar[bool] = True

    def held(self, tile_size: Size = (TILE_PX, TILE_PX)) -> Image.Image:
        return self.crop((0, 0, *self.size))

    def convert(self, mode: str) -> "SparseImage":
        ground = Image.new(self.mode, (1, 1), self.ground).convert(mode).tobytes()
        return _of_strips(mode, self.size, tuple(ground), self.strips)  # a strip is converted as it is pasted

    def reduce(self, factor: int) -> Image.Image:
        reduced = Image.new(self.mode, (math.ceil(self.width / factor), math.ceil(self.height / factor)), self.ground)
        for _, (left, top, right, bottom) in self.strips.values():
            # The strip is widened to whole squares of `factor` pixels, each of which becomes one.
            x, y = left // factor, top // factor
            ends = min(self.width, _rounded_up(right, factor)), min(self.height, _rounded_up(bottom, factor))
            reduced.paste(self.crop((x * factor, y * factor, *ends)).reduce(factor), (x, y))
        return reduced

    def grey_if_colourless(self) -> "SparseImage":
        is_grey = len(set(self.ground)) == 1 and all(image.mode == "L" for image, _ in self.strips.values())
        return self.convert("L") if is_grey else self


def without_ground(drawn: np.ndarray, ground: tuple[int, ...]) -> SparseImage:
    """`drawn` is (h, w, 4) blue, green, red and a spare byte, and `ground` is a colour in the same order."""
    pixels, bare = drawn.view("<u4")[:, :, 0], int.from_bytes(bytes(ground), "little")
    height, width = pixels.shape
    strips: Strips = {}
    for number, top in enumerate(range(0, height, STRIP_PX)):
        is_inked = pixels[top : top + STRIP_PX] != bare
        if is_inked.any():
            rows, columns = top + np.flatnonzero(is_inked.any(axis=1)), np.flatnonzero(is_inked.any(axis=0))
            x0, y0, x1, y1 = box = columns.item(0), rows.item(0), columns.item(-1) + 1, rows.item(-1) + 1
            strips[number] = _as_image(pixels[y0:y1, x0:x1]), box
    blue, green, red, _ = ground
    return _of_strips("RGB", (width, height), (red, green, blue), strips)


def filled_in(image: PageImage) -> PageImage:
    """A sparse image as an ordinary one. Any other stays as it is."""
    return image.held() if isinstance(image, SparseImage) else image


def bytes_of(image: PageImage) -> int:
    """What a sparse or an ordinary image takes in memory."""
    if isinstance(image, SparseImage):
        return sum(bytes_of(strip) for strip, _ in image.strips.values())
    return image.width * image.height * (1 if image.mode == "L" else COLOUR_PIXEL_BYTES)


def _as_image(pixels: np.ndarray) -> Image.Image:
    """In mode L if it is grey."""
    has_colour = ((pixels ^ (pixels >> 8)) & _BLUE_AND_GREEN).any()  # blue differs from green, or green from red
    if has_colour:
        return Image.frombytes("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "BGRX")
    return Image.fromarray(pixels.astype(np.uint8))  # the lowest byte, which is the blue


def _rounded_up(length: int, step: int) -> int:
    return math.ceil(length / step) * step


def _of_strips(mode: str, size: Size, ground: tuple[int, ...], strips: Strips) -> SparseImage:
    return SparseImage(mode, size, partial(_crop, mode, size, ground, strips), ground, strips)


def _crop(mode: str, size: Size, ground: tuple[int, ...], strips: Strips, box: Box) -> Image.Image:
    """What lies off the page is black, as in Pillow."""
    left, top, _, bottom = box
    on_page = intersection(box, (0, 0, *size))
    canvas = Image.new(mode, size_of(box), ground if on_page == box else 0)
    if on_page != box and area(on_page):
        canvas.paste(ground, shifted(on_page, -left, -top))
    for number in strips.keys() & range(top // STRIP_PX, bottom // STRIP_PX + 1):
        image, place = strips[number]
        if area(shared := intersection(box, place)):
            part = image if shared == place else image.crop(shifted(shared, -place[0], -place[1]))
            canvas.paste(part, (shared[0] - left, shared[1] - top))
    return canvas
