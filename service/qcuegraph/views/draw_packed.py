"""Draws a packed view's sheet: cuttings of the page on a grey ground, so that what is left out looks left out."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from PIL import Image, ImageDraw

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.selection.cuttings import pieces_of
from qcuegraph.views.neighbours import without_other_lines
from qcuegraph.views.omissions import omission_grey
from qcuegraph.views.packing import Packing
from qcuegraph.views.pixels import Colour, Placed, closed, from_first, pasted, zoomed
from qcuegraph.views.tiled import PageImage, TiledImage, is_in_memory, shifted, size_of

DOTS, DOT_SHARE, DOT_STEP = 3, 0.22, 1.2  # in each band: their number, and their radius and spacing over its height
MAX_SLIVER = 0.3  # text heights


class Part(NamedTuple):
    """What a packed view takes from one page."""

    upright: PageImage  # the page at `zoom` times its frame's size
    page: Page
    packing: Packing
    zoom: int


class Sheet(NamedTuple):
    image: PageImage
    omitted: Colour  # of what is left out


def draw_packed(parts: Sequence[Part]) -> Sheet:
    """The parts one under another. They have the same columns, and the last sets the sheet's mode and zoom."""
    last = parts[-1]
    crops = [_crops(part) for part in parts]
    every_crop = [crop for some in crops for crop in some.values()]
    grey = omission_grey(last.upright, every_crop, last.page.text_height * last.zoom)
    omitted, dots = _in_mode(grey, last.upright.mode), _in_mode(0 if grey > 127 else 255, last.upright.mode)
    width, band_px = last.packing.size[0] * last.zoom, last.packing.band_px * last.zoom
    strips = [
        strip if part.zoom == last.zoom else strip.resize((width, strip.height * last.zoom // part.zoom))
        for part, some in zip(parts, crops, strict=True)
        for strip in _strips(part, some, last.upright.mode, omitted)
    ]
    band = _omission_band(last.upright.mode, (width, band_px), omitted, dots)
    placed, y = list[Placed](), 0
    for strip in strips:
        placed += [(strip, (0, y)), (band, (0, y + strip.height))]
        y += strip.height + band_px
    return Sheet(pasted(last.upright.mode, (width, y - band_px), omitted, placed), omitted)


def _in_mode(grey: int, mode: str) -> Colour:
    return (grey,) * Image.getmodebands(mode)


def _crops(part: Part) -> dict[Box, PageImage]:
    boxes, shown = [cutting.box for cutting in part.packing.cuttings], pieces_of(part.packing.cuttings)
    boxes += _slivers_between(boxes, MAX_SLIVER * part.page.text_height)
    return {box: _cutting(part, box, shown) for box in boxes}


def _cutting(part: Part, box: Box, shown: set[int]) -> PageImage:
    """A box of the page, in which only the `shown` pieces have letters. It is in tiles if the page is large."""
    upright, page, _, zoom = part
    if is_in_memory(upright):
        return without_other_lines(upright, page, box, shown, zoom)

    def crop(inner: Box) -> Image.Image:
        wanted = left, top, right, bottom = shifted(inner, box[0] * zoom, box[1] * zoom)
        around = left // zoom, top // zoom, math.ceil(right / zoom), math.ceil(bottom / zoom)  # in the page's frame
        # It only crops and samples the page, which a tiled image does as Pillow does.
        cleaned = without_other_lines(upright, page, around, shown, zoom)
        return cleaned.crop(shifted(wanted, -around[0] * zoom, -around[1] * zoom))

    return TiledImage(upright.mode, size_of(zoomed(box, zoom)), crop)


def _slivers_between(boxes: list[Box], max_px: float) -> list[Box]:
    """The gaps between boxes that are too thin to hold anything. In grey, they would look like underlines."""
    return [
        (left, upper[3], right, lower[1])
        for upper, lower in permutations(boxes, 2)
        if 0 < lower[1] - upper[3] <= max_px and (left := max(upper[0], lower[0])) < (right := min(upper[2], lower[2]))
    ]


def _strips(part: Part, crops: dict[Box, PageImage], mode: str, omitted: Colour) -> list[PageImage]:
    """Each run of cuttings that has nothing left out between, with its empty space closed."""
    packing, zoom = part.packing, part.zoom
    left, right = packing.columns[0][0], packing.columns[-1][1]
    strips = []
    for rows in packing.strips:
        top, bottom = rows[0][0], rows[-1][1]
        placed = [(crop, ((box[0] - left) * zoom, (box[1] - top) * zoom)) for box, crop in crops.items()]
        strip = pasted(mode, ((right - left) * zoom, (bottom - top) * zoom), omitted, placed)
        strips.append(closed(strip, from_first(rows, zoom), from_first(packing.columns, zoom)))
    return strips


def _omission_band(mode: str, size: tuple[int, int], ground: Colour, dots: Colour) -> Image.Image:
    """With an ellipsis in its middle."""
    band = Image.new(mode, size, ground)
    for dot in range(DOTS):
        centre = band.width / 2 + (dot - DOTS // 2) * DOT_STEP * band.height, band.height / 2
        ImageDraw.Draw(band).circle(centre, DOT_SHARE * band.height, fill=dots)
    return band
