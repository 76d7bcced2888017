"""Finds the flat shapes that text is printed on, which are not the bars or slices of a chart.

A *backdrop* is a shaded row or cell, a banner, or a card or sheet that was photographed on a table.
"""

import cv2
import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, as_quads, enclose
from qcuegraph.graph.page import ExtractedPage

MAX_FLAT_GRADIENT = 4  # grey levels
MIN_WORD_LETTERS = 3  # a line with fewer is a number and its unit
MIN_SHEET_LINES, MIN_SHEET_LINE_SHARE = 6, 0.5  # of the lines of words, that lie on a sheet or a card
MIN_WHOLE_PAGE_LINE_SHARE = 0.95  # of all lines. What lies around a sheet that holds so many is the table under it
MIN_STRIP_ASPECT = 2  # width over height of a row, a cell or a banner
MIN_BARS = 3  # from which strips of different lengths are a chart
MAX_SHAPES = 500  # the largest are judged, which bounds the work of comparing each with each

# In text heights.
MIN_SHAPE_SIDE = 0.4
MAX_STRIP_HEIGHT = 4
ALIGNMENT_TOLERANCE = 0.3


def is_flat(grey: np.ndarray) -> Bools:
    """A mask of the pixels whose neighbours have the same shade."""
    return np.asarray(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) < MAX_FLAT_GRADIENT)


def find_backdrops(grey: np.ndarray, page: ExtractedPage, scale: float, text_px: int) -> np.ndarray:
    """A mask of the backdrops in `grey`, which is the page at `scale` times its size."""
    quads = page.quads * scale
    side = int(MIN_SHAPE_SIDE * text_px) | 1
    shades = _shades_behind(grey, quads)
    flat = is_flat(_without_text(grey, quads, shades)).view(np.uint8)
    shapes = cv2.morphologyEx(flat, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(shapes, connectivity=4)
    largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:MAX_SHAPES]  # label 0 is all that is not flat
    starts = stats[largest][:, [cv2.CC_STAT_LEFT, cv2.CC_STAT_TOP]]
    ends = starts + stats[largest][:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
    boxes = page.frame.turned_only.upright_boxes(as_quads(np.hstack([starts, ends]) / scale))
    line_boxes = page.frame.turned_only.upright_boxes(page.quads)

    has_words = [sum(map(str.isalpha, text)) >= MIN_WORD_LETTERS for text in page.texts]
    word_boxes = line_boxes[has_words]
    lines_held = _count_held(boxes, word_boxes)
    is_sheet = lines_held >= max(MIN_SHEET_LINES, MIN_SHEET_LINE_SHARE * len(word_boxes))
    is_backdrop = np.zeros(count, np.uint8)
    is_backdrop[largest] = is_sheet | _is_shading(boxes, lines_held > 0, text_px / scale)
    mask: np.ndarray = is_backdrop.take(np.asarray(labels, np.int32))

    holds_the_page = is_sheet & (_count_held(boxes, line_boxes) >= MIN_WHOLE_PAGE_LINE_SHARE * len(line_boxes))
    for (left, top), (right, bottom) in zip(starts[holds_the_page], ends[holds_the_page], strict=True):
        mask[:top] = mask[bottom:] = mask[:, :left] = mask[:, right:] = 1
    return mask


def _shades_behind(grey: np.ndarray, quads: Floats) -> Ints:
    """The commonest shade in each line's box."""
    boxes = enclose(quads, *grey.shape[::-1]).tolist()
    return np.array([np.bincount(grey[top:bottom, left:right].ravel()).argmax() for left, top, right, bottom in boxes])


def _without_text(grey: np.ndarray, quads: Floats, shades: Ints) -> np.ndarray:
    """Covers each line with the shade behind it, so that a shaded row is one shape from end to end."""
    covered = grey.copy()
    for quad, shade in zip(np.rint(quads).astype(np.int32), shades.tolist(), strict=True):
        cv2.fillConvexPoly(covered, quad, shade)
    return covered


def _count_held(boxes: Ints, lines: Ints) -> Ints:
    """For each box, how many of the lines have their middle in it."""
    middles = (lines[:, :2] + lines[:, 2:]) / 2
    is_held = (boxes[:, None, :2] <= middles) & (middles <= boxes[:, None, 2:])
    return np.asarray(is_held.all(axis=2).sum(axis=1))


def _is_shading(boxes: Ints, holds_words: Bools, text_height: float) -> Bools:
    """Low, wide shapes that hold words, with the blank rows of the same size and the other cells of the same row.

    Bars may hold words too, but they start together and differ in length.
    """
    left, top, right, bottom = boxes.T
    height = bottom - top
    is_strip = (height < MAX_STRIP_HEIGHT * text_height) & (right - left > MIN_STRIP_ASPECT * height)

    def is_equal(values: Ints) -> Bools:
        return np.asarray(np.abs(values[:, None] - values) <= ALIGNMENT_TOLERANCE * text_height)

    is_alike = is_strip & is_equal(left) & is_equal(height)  # by pair of shapes
    is_copy = is_alike & is_equal(right)
    has_own_length = is_copy.sum(axis=1) == 1
    is_bar = has_own_length & ((is_alike & has_own_length).sum(axis=1) >= MIN_BARS)
    backs_words = is_strip & holds_words & ~is_bar
    is_in_same_row = is_equal(top) & is_equal(bottom)
    return np.asarray((is_copy | is_in_same_row)[:, backs_words].any(axis=1))
