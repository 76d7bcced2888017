"""Draws a packed view's sheet: cuttings of the page on a grey ground, so that what is left out looks left out."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from PIL import Image, ImageDraw

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.layout import Span
from qcuegraph.graph.page import Page
from qcuegraph.selection.cuttings import pieces_of
from qcuegraph.views.neighbours import without_other_lines
from qcuegraph.views.omissions import omission_grey
from qcuegraph.views.packing import Packing
from qcuegraph.views.pixels import Colour, closed

DOTS, DOT_SHARE, DOT_STEP = 3, 0.22, 1.2  # in each band: their number, and their radius and spacing over its height
MAX_SLIVER = 0.3  # text heights


class Part(NamedTuple):
    """What a packed view takes from one page."""

    upright: Image.Image  # the page at `zoom` times its frame's size
    page: Page
    packing: Packing
    zoom: int


class Sheet(NamedTuple):
    image: Image.Image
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
    height = sum(strip.height + band_px for strip in strips) - band_px
    sheet, y = Image.new(last.upright.mode, (width, height), omitted), 0
    for strip in strips:
        sheet.paste(strip, (0, y))
        y += strip.height
        _draw_dots(sheet, (y, y + band_px), dots)
        y += band_px
    return Sheet(sheet, omitted)


def _in_mode(grey: int, mode: str) -> Colour:
    return (grey,) * Image.getmodebands(mode)


def _crops(part: Part) -> dict[Box, Image.Image]:
    boxes, shown = [cutting.box for cutting in part.packing.cuttings], pieces_of(part.packing.cuttings)
    boxes += _slivers_between(boxes, MAX_SLIVER * part.page.text_height)
    return {box: without_other_lines(part.upright, part.page, box, shown, part.zoom) for box in boxes}


def _slivers_between(boxes: list[Box], max_px: float) -> list[Box]:
    """The gaps between boxes that are too thin to hold anything. In grey, they would look like underlines."""
    return [
        (left, upper[3], right, lower[1])
        for upper, lower in permutations(boxes, 2)
        if 0 < lower[1] - upper[3] <= max_px and (left := max(upper[0], lower[0])) < (right := min(upper[2], lower[2]))
    ]


def _strips(part: Part, crops: dict[Box, Image.Image], mode: str, omitted: Colour) -> list[Image.Image]:
    """Each run of cuttings that has nothing left out between, with its empty space closed."""
    packing, zoom = part.packing, part.zoom
    left, right = packing.columns[0][0], packing.columns[-1][1]
    strips = []
    for rows in packing.strips:
        top, bottom = rows[0][0], rows[-1][1]
        strip = Image.new(mode, ((right - left) * zoom, (bottom - top) * zoom), omitted)
        for box, crop in crops.items():
            strip.paste(crop, ((box[0] - left) * zoom, (box[1] - top) * zoom))
        strips.append(closed(strip, _within_strip(rows, zoom), _within_strip(packing.columns, zoom)))
    return strips


def _within_strip(spans: list[Span], zoom: int) -> list[Span]:
    origin = spans[0][0]
    return [((start - origin) * zoom, (end - origin) * zoom) for start, end in spans]


def _draw_dots(sheet: Image.Image, band: Span, colour: Colour) -> None:
    """An ellipsis in the middle of a band."""
    top, bottom = band
    height = bottom - top
    for dot in range(DOTS):
        centre = sheet.width / 2 + (dot - DOTS // 2) * DOT_STEP * height, (top + bottom) / 2
        ImageDraw.Draw(sheet).circle(centre, DOT_SHARE * height, fill=colour)
