"""Tells from a page's objects whether it draws only rules and shading, and so needs no search of its pixels."""

import ctypes
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw

from qcuegraph.extraction.pdf import calls
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.graph.boxes import Floats, sizes

MAX_RULE_POINTS = 3  # a path thinner than this is a rule, and cannot show text
MAX_RULE_PIECES = 20_000  # that are taken from a page
RECTANGLE_SEGMENTS = 5
MIN_BAND_POINTS = 100  # from which a dark rectangle is the ground of a heading, and not a bullet or a swatch

# Of 255, in a colour's darkest channel.
MAX_RULE_SHADE = 245  # a lighter path does not show on white paper
MIN_TINT_SHADE = 170
_WHITE = 255


class PlainDrawings(NamedTuple):
    rules: Floats  # (n, 4) thin boxes in the page's frame
    has_shading: bool

    def has_rules_across(self, quarter_turns: int) -> bool:
        """Whether any runs across the lines of a page that stands this way, as the side of a cell or a box does."""
        lengths = sizes(self.rules)
        return bool((lengths[:, 1 - quarter_turns % 2] > 2 * lengths[:, quarter_turns % 2]).any())


def plain_drawings(page: PdfPage) -> PlainDrawings | None:
    """None if the page has a picture, a shape or a group of objects."""
    bounds = [ctypes.c_float() for _ in range(4)]
    rects: list[list[float]] = []
    has_shading = False
    for address, kind in page.outermost_objects.items():
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            continue
        drawing = ctypes.cast(address, raw.FPDF_PAGEOBJECT)
        if not raw.FPDFPageObj_GetBounds(drawing, *bounds):
            continue
        left, bottom, right, top = rect = [side.value for side in bounds]
        fill, stroke = _shades(drawing) if kind == raw.FPDF_PAGEOBJ_PATH else (0, 0)
        if min(right - left, top - bottom) <= MAX_RULE_POINTS:
            if min(fill, stroke) <= MAX_RULE_SHADE and len(rects) < MAX_RULE_PIECES:
                rects.append(rect)
            continue
        is_bare_rectangle = stroke == _WHITE and calls.segment_count(address) <= RECTANGLE_SEGMENTS
        if not is_bare_rectangle or (fill < MIN_TINT_SHADE and right - left < MIN_BAND_POINTS):
            return None
        has_shading |= fill <= MAX_RULE_SHADE
    size = page.frame.width, page.frame.height
    boxes = np.clip(page.as_boxes(np.array(rects).reshape(-1, 2, 2)), 0, size * 2)
    return PlainDrawings(boxes[((boxes[:, 2:] > 0) & (boxes[:, :2] < size)).all(axis=1)], has_shading)


def _shades(path: object) -> tuple[int, int]:
    """Of its fill and of its stroke. What is not drawn counts as white."""
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    shades = []
    for is_used, get_colour in (is_filled, raw.FPDFPageObj_GetFillColor), (is_stroked, raw.FPDFPageObj_GetStrokeColor):
        shows = is_used.value and get_colour(path, red, green, blue, alpha) and alpha.value
        shades.append(min(red.value, green.value, blue.value) if shows else _WHITE)
    return shades[0], shades[1]
