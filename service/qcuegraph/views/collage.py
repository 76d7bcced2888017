"""The packed view of a photograph: crops side by side in rows, with a divider so that no two look like one scene."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from PIL import Image

from qcuegraph.graph.boxes import Box
from qcuegraph.views.draw_packed import Sheet
from qcuegraph.views.pixels import pasted, zoomed
from qcuegraph.views.tiled import PageImage, part_of, size_of
from qcuegraph.views.token_rules import Size

DIVIDER_SHARE = 0.03  # of the longest side of any crop, so that a divider still shows once the view is shrunk
DIVIDER_SHADE = 255  # white, which few photographs have along a whole edge


@dataclass(frozen=True, slots=True)
class Collage:
    """Where crops of the upright page go on a sheet."""

    corners: dict[Box, tuple[int, int]]  # of each crop, its top left corner on the sheet
    size: Size


def arrange(crops: Sequence[Box]) -> Collage:
    """The rows that give the least width plus height. Such a sheet is small, and not so thin that readers shrink it."""
    divider_px = 1 + round(DIVIDER_SHARE * max(max(size_of(crop)) for crop in crops))
    tallest_first = sorted(crops, key=lambda crop: -size_of(crop)[1])  # so that a row's crops are alike in height
    row_widths = accumulate(size_of(crop)[0] + divider_px for crop in tallest_first)
    return min((_in_rows(tallest_first, width, divider_px) for width in row_widths), key=lambda each: sum(each.size))


def draw_collage(upright: PageImage, collage: Collage, zoom: int) -> Sheet:
    """`upright` is the page at `zoom` times its frame's size."""
    ground = (DIVIDER_SHADE,) * Image.getmodebands(upright.mode)
    placed = [(part_of(upright, zoomed(crop, zoom)), (x * zoom, y * zoom)) for crop, (x, y) in collage.corners.items()]
    width, height = collage.size
    return Sheet(pasted(upright.mode, (width * zoom, height * zoom), ground, placed), ground)


def _in_rows(crops: Sequence[Box], row_width: int, divider_px: int) -> Collage:
    """A crop that would reach past `row_width` starts the next row."""
    corners = {}
    x = y = right = bottom = 0
    for crop in crops:
        width, height = size_of(crop)
        if x and x + width > row_width:
            x, y = 0, bottom + divider_px
        corners[crop] = x, y
        right, bottom = max(right, x + width), max(bottom, y + height)
        x += width + divider_px
    return Collage(corners, (right, bottom))
