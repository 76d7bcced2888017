"""Draws a packed view's sheet: cuttings of the page on a tinted ground, so that what is left out looks left out."""

import numpy as np
from PIL import Image, ImageDraw

from qcuegraph.graph.boxes import Box, as_boxes, intersection
from qcuegraph.graph.layout import Span
from qcuegraph.graph.page import Page
from qcuegraph.selection.cuttings import pieces_of
from qcuegraph.views.packing import Packing
from qcuegraph.views.pixels import background, closed, zoomed

GROUND_SHIFT = 45  # grey levels from the paper towards mid grey
DOTS, DOT_SHARE, DOT_STEP = 3, 0.22, 1.2  # in each band: their number, and their radius and spacing over its height


def draw_packed(upright: Image.Image, page: Page, packing: Packing, zoom: int) -> Image.Image:
    """`upright` is the page at `zoom` times its frame's size."""
    boxes, shown = [cutting.box for cutting in packing.cuttings], pieces_of(packing.cuttings)
    crops = [_without_other_lines(upright, page, box, shown, zoom) for box in boxes]
    paper = background(max(crops, key=lambda crop: crop.width))
    ground = _ground_for(paper)
    width, height = packing.size
    sheet, y = Image.new(upright.mode, (width * zoom, height * zoom), ground), 0
    left, right = packing.columns[0][0], packing.columns[-1][1]
    for rows in packing.strips:
        top, bottom = rows[0][0], rows[-1][1]
        strip = Image.new(upright.mode, ((right - left) * zoom, (bottom - top) * zoom), ground)
        for crop, box in zip(crops, boxes, strict=True):
            strip.paste(crop, ((box[0] - left) * zoom, (box[1] - top) * zoom))
        strip = closed(strip, _within_strip(rows, zoom), _within_strip(packing.columns, zoom))
        sheet.paste(strip, (0, y))
        y += strip.height
        _draw_dots(sheet, (y, y + packing.band_px * zoom), paper)
        y += packing.band_px * zoom
    return sheet


def stacked(above: Image.Image, below: Image.Image, band_px: int) -> Image.Image:
    """Two sheets with the same columns, and a band between."""
    above = above.resize((below.width, round(above.height * below.width / above.width)))
    paper = background(below)
    sheet = Image.new(below.mode, (below.width, above.height + band_px + below.height), _ground_for(paper))
    sheet.paste(above)
    _draw_dots(sheet, (above.height, above.height + band_px), paper)
    sheet.paste(below, (0, above.height + band_px))
    return sheet


def _within_strip(spans: list[Span], zoom: int) -> list[Span]:
    origin = spans[0][0]
    return [((start - origin) * zoom, (end - origin) * zoom) for start, end in spans]


def _ground_for(paper: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(shade - GROUND_SHIFT if shade > 127 else shade + GROUND_SHIFT for shade in paper)


def _without_other_lines(upright: Image.Image, page: Page, box: Box, shown: set[int], zoom: int) -> Image.Image:
    """A cutting's pixels. The tops and tails of neighbouring lines are painted out, so that no half letter shows."""
    crop, letters = upright.crop(zoomed(box, zoom)), page.letter_boxes[: len(page)]
    left, top, right, bottom = box
    reaches_in = ((letters[:, :2] < (right, bottom)) & (letters[:, 2:] > (left, top))).all(axis=1)
    for line in as_boxes(letters[[node for node in np.flatnonzero(reaches_in).tolist() if node not in shown]]):
        x0, y0, x1, y1 = intersection(line, box)
        crop.paste(background(crop), zoomed((x0 - left, y0 - top, x1 - left, y1 - top), zoom))
    return crop


def _draw_dots(sheet: Image.Image, band: Span, paper: tuple[int, ...]) -> None:
    """An ellipsis in the middle of a band."""
    top, bottom = band
    height, ink = bottom - top, tuple(255 - shade for shade in paper)
    for dot in range(DOTS):
        centre = sheet.width / 2 + (dot - DOTS // 2) * DOT_STEP * height, (top + bottom) / 2
        ImageDraw.Draw(sheet).circle(centre, DOT_SHARE * height, fill=ink)
