"""Finds the cells that hold only a dash or a plus, which are too slight for the line detector."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from qcuegraph.extraction.tracing import Tracing, ink_off_rules
from qcuegraph.graph.boxes import LINE_MARGIN, Bools, Box, Floats, Ints, as_boxes, sizes, union

# In text heights.
MIN_DASH_LENGTH, MAX_DASH_LENGTH = 0.14, 1.0
MIN_LONG_DASH_LENGTH = 0.58  # an em dash
MAX_DASH_THICKNESS = 0.2
MIN_PLUS_SIDE, MAX_PLUS_SIDE = 0.25, 0.7
MAX_PAIR_GAP = 0.25  # between the two strokes of "--" or "="
CLEAR_ACROSS, CLEAR_UP_AND_DOWN = 0.7, 0.25  # the paper around a sign
LEADER_REACH = 1.6  # to the next stroke of a dashed or broken line
MAX_ROW_OFFSET = 0.2  # from the middle of a line in its row. An underline is lower
MAX_COLUMN_OFFSET = 0.4  # past the sides of a cell in its column
MAX_COLUMN_REACH, MAX_CLOSE_REACH = 25, 6
MIN_CLEAR_LENGTH = 0.3  # a shorter dash could be dust
MAX_CELL_WIDTH = 12
MIN_LINE_WIDTH = 0.7  # that a sign is given. A narrower line would be taken to run sideways

MIN_DASH_ASPECT = 1.55  # which blur lessens
MIN_PAIRED_ASPECT = 2
MIN_CLEAR_ASPECT = 3  # a stubbier dash could be dust
MAX_PLUS_SOLIDITY = 0.5  # a small bullet has more
MIN_DASH_SOLIDITY = 0.5  # the share of its box that is inked
MIN_CONTRAST_OF_TEXT = 0.4  # its contrast over that of the line in its row
MAX_ROW_SLOPE = 0.008  # that a page may still have once it is level
MAX_SPECK_PX = 2
PAPER_PX = 2
MAX_CANDIDATES = 1000


@dataclass(frozen=True)
class Sign:
    """A cell's only character."""

    box: Box  # of its ink, in the tracing
    text: str


def find_signs(tracing: Tracing, lines: Floats) -> list[Sign]:
    """The signs that have paper around them, text in their row and a cell in their column.

    `lines` are the (n, 4) boxes of the page's lines in the tracing. One of them may be around a sign.
    """
    width, height = sizes(tracing.blobs).T / tracing.text_px
    is_dash = (width >= MIN_DASH_LENGTH) & (width <= MAX_DASH_LENGTH) & (width >= height)
    is_dash &= height <= max(MAX_DASH_THICKNESS, 2 / tracing.text_px)
    dashes = tracing.blobs[is_dash][:MAX_CANDIDATES]
    is_plus_sized = (np.minimum(width, height) >= MIN_PLUS_SIDE) & (np.maximum(width, height) <= MAX_PLUS_SIDE)
    pluses = tracing.blobs[is_plus_sized]
    pluses = pluses[_may_be_plus(pluses, tracing)][:MAX_CANDIDATES]

    signs = [*_dashes(dashes, tracing), *(Sign(box, "+") for box in as_boxes(pluses) if _is_plus(box, tracing))]
    signs = [sign for sign in signs if _stands_alone(sign.box, tracing) and _is_in_row(sign.box, lines, tracing)]
    signs = [sign for sign in signs if sign.text != "-" or _aspect(sign.box, tracing) >= MIN_DASH_ASPECT]
    cells = np.vstack([lines, *(sign.box for sign in signs)])
    return [sign for sign in signs if _is_in_column(sign, cells, tracing)]


def sign_lines(signs: list[Sign], tracing: Tracing) -> tuple[Floats, list[str]]:
    """Their quads on the page, and their texts. Each is as high as a line, so that it is level with its row."""
    left, top, right, bottom = np.array([sign.box for sign in signs]).reshape(-1, 4).T
    middle, half = (top + bottom) / 2, tracing.text_px / 2
    margin = np.maximum(LINE_MARGIN * tracing.text_px, (MIN_LINE_WIDTH * tracing.text_px - (right - left)) / 2)
    boxes = np.column_stack([left - margin, middle - half, right + margin, middle + half])
    return tracing.to_page(boxes), [sign.text for sign in signs]


def _dashes(strokes: Ints, tracing: Tracing) -> list[Sign]:
    """One stroke is a dash, and two are "--" or "=". More in a row are a dashed line."""
    left, top, right, bottom = strokes.T / tracing.text_px
    across = np.maximum(left[:, None] - right, left - right[:, None])
    down = np.maximum(top[:, None] - bottom, top - bottom[:, None])
    is_paired = np.maximum(across, down) <= MAX_PAIR_GAP
    is_in_leader = ((across <= LEADER_REACH) & (down <= 0) & ~is_paired).any(axis=1)
    found = []
    for stroke in np.flatnonzero(~is_in_leader & (is_paired.sum(axis=1) <= 2)).tolist():
        pair = np.flatnonzero(is_paired[stroke])
        boxes = as_boxes(strokes[pair])
        if pair[0] != stroke or any(tracing.ink_in(*box).mean() < MIN_DASH_SOLIDITY for box in boxes):
            continue
        if len(pair) == 1:
            text = "—" if right[stroke] - left[stroke] >= MIN_LONG_DASH_LENGTH else "-"
        elif (right[pair] - left[pair] < MIN_PAIRED_ASPECT * (bottom[pair] - top[pair])).any():
            continue
        else:
            text = "--" if across[stroke, pair[1]] >= 0 else "="
        found.append(Sign(union(boxes), text))
    return found


def _aspect(box: Box, tracing: Tracing) -> float:
    """A stroke's length over its thickness, which tells it from a dot."""
    contrast = _close_up(box, tracing)
    moments = cv2.moments((contrast - contrast.max() / 2).clip(0))
    pixel = moments["m00"] / 12  # the spread within each pixel
    return math.sqrt((moments["mu20"] + pixel) / (moments["mu02"] + pixel)) if pixel else 0.0


def _may_be_plus(boxes: Ints, tracing: Tracing) -> Bools:
    """Ink in the middle and none in the corners, which rules out nearly every letter at once."""
    left, top, right, bottom = boxes.T
    x, y = np.array([left, right - 1]), np.array([top, bottom - 1])
    inset_x, inset_y = (np.array([[1], [-1]]) * (length // 6) for length in (right - left, bottom - top))
    corners = tracing.ink[(y + inset_y)[:, None], (x + inset_x)[None]]
    return np.asarray((tracing.ink[(top + bottom) // 2, (left + right) // 2] > 0) & ~corners.any(axis=(0, 1)))


def _is_plus(box: Box, tracing: Tracing) -> bool:
    """Whether one stroke runs from side to side and one from top to bottom, through the middle and with little else."""
    ink = tracing.ink_in(*box)
    height, width = ink.shape
    rows, columns = np.s_[height // 3 : height - height // 3], np.s_[width // 3 : width - width // 3]
    is_crossed = ink[rows].any(axis=0).all() and ink[:, columns].any(axis=1).all()
    corners = np.delete(np.delete(ink, rows, axis=0), columns, axis=1)
    is_thin = ink.mean() < MAX_PLUS_SOLIDITY
    return bool(is_crossed and is_thin and np.count_nonzero(corners) <= 1 and abs(width - height) <= 1 + width // 6)


def _stands_alone(box: Box, tracing: Tracing) -> bool:
    """Whether there is nothing around it but a speck, or a rule that runs past it."""
    left, top, right, bottom = box
    across, down = CLEAR_ACROSS * tracing.text_px, CLEAR_UP_AND_DOWN * tracing.text_px
    around = tracing.ink_in(left - across, top - down, right + across, bottom + down)
    return ink_off_rules(around) - int(np.count_nonzero(tracing.ink_in(*box))) <= MAX_SPECK_PX


def _is_in_row(box: Box, lines: Floats, tracing: Tracing) -> bool:
    """Whether another line is level with it, and of about as dark an ink."""
    left, top, right, bottom = lines.T
    gaps = np.maximum(left - box[2], box[0] - right)
    is_level = np.abs(top + bottom - box[1] - box[3]) / 2 <= MAX_ROW_OFFSET * tracing.text_px + MAX_ROW_SLOPE * gaps
    beside = np.flatnonzero(is_level & (gaps > 0))
    if not len(beside):
        return False
    x0, y0, x1, y1 = lines[beside[gaps[beside].argmin()]].clip(0).astype(int)
    text_contrast = tracing.contrast[y0:y1, x0:x1].max(initial=0)
    return bool(_close_up(box, tracing).max() >= MIN_CONTRAST_OF_TEXT * text_contrast)


def _close_up(box: Box, tracing: Tracing) -> Floats:
    """A sign's contrast in the page's own pixels, with some paper around it. The tracing blurs so slight a stroke."""
    left, top, right, bottom = box
    return tracing.close_up((left - PAPER_PX, top - PAPER_PX, right + PAPER_PX, bottom + PAPER_PX))


def _is_in_column(sign: Sign, cells: Floats, tracing: Tracing) -> bool:
    """Whether a short line or another sign stands above or below it. What could be dust needs two, and close by."""
    left, top, right, bottom = cells.T / tracing.text_px
    x0, y0, x1, y1 = np.array(sign.box) / tracing.text_px
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    is_over = (left - MAX_COLUMN_OFFSET < x) & (x < right + MAX_COLUMN_OFFSET) & (right - left <= MAX_CELL_WIDTH)
    distances = np.maximum(top - y, y - bottom)
    distances = distances[is_over & (distances > 0)]
    is_stubby = x1 - x0 < max(MIN_CLEAR_LENGTH, MIN_CLEAR_ASPECT * (y1 - y0))
    if sign.text in ("--", "=") or (sign.text == "-" and is_stubby):
        return bool(np.count_nonzero(distances < MAX_CLOSE_REACH) >= 2)
    return bool((distances < MAX_COLUMN_REACH).any())
