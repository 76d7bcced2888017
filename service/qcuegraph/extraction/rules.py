"""Finds ruling lines: table borders, underlines and the sides of boxes. Each is given as a thin quad.

Upright rules are found as the level rules of the transposed page.
"""

import cv2
import numpy as np

from qcuegraph.extraction.quads import TRANSPOSED
from qcuegraph.graph.boxes import Floats, as_quads, sides

# In text heights.
MIN_LENGTH = 1.3  # the side of a box around one line. Less would take in tick boxes and dashes
MIN_UNBROKEN_LENGTH = 1.0  # along one row of pixels. More would lose the thin rules of a skewed scan
MIN_LENGTH_IN_TEXT = 2.5  # inside a line's box, where the feet of letters run together
MAX_THICKNESS = 0.4
MAX_GAP = 0.4  # between two pieces of one rule, as where another rule crosses it

MIN_CONTRAST = 14  # grey levels between a rule and the paper on both sides. Less finds the grain of a photograph
UNDERLINE_CLEARANCE_PX = 2  # how far from an underline's middle there must be paper, on both sides
MIN_ASPECT = 6  # length over thickness
MAX_RULES = 1000  # on a page. The longest are kept
MAX_PDF_GAP_PX = 2  # between pieces of one rule in a PDF, both along it and across it


def find_rules(grey: np.ndarray, is_text: np.ndarray, text_px: int) -> Floats:
    """The (k, 4, 2) rules in an image. `is_text` is a mask of its lines, which are `text_px` high."""
    level = _level_rules(grey, is_text, text_px)
    upright = _level_rules(cv2.transpose(grey), cv2.transpose(is_text), text_px)
    return _longest(level, upright)


def join_rules(boxes: Floats, text_height: float) -> Floats:
    """The (k, 4, 2) rules that (n, 4) thin boxes make up. A PDF often draws a border cell by cell."""
    level, upright = _join_level(boxes, text_height), _join_level(boxes[:, [1, 0, 3, 2]], text_height)
    return _longest(level, upright)


def _longest(level: Floats, transposed_upright: Floats) -> Floats:
    rules = np.concatenate([level, transposed_upright[:, TRANSPOSED, ::-1]])
    return rules[np.argsort(-np.maximum(*sides(rules)), kind="stable")[:MAX_RULES]]


def _join_level(boxes: Floats, text_height: float) -> Floats:
    boxes = boxes[boxes[:, 2] - boxes[:, 0] >= boxes[:, 3] - boxes[:, 1]]
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    downward = np.argsort(middles)
    rows = np.split(boxes[downward], np.flatnonzero(np.diff(middles[downward]) > MAX_PDF_GAP_PX) + 1)
    joined: list[list[float]] = []
    for row in rows:
        runs: list[list[float]] = []
        for left, top, right, bottom in sorted(row.tolist()):
            if runs and left - runs[-1][2] <= MAX_PDF_GAP_PX:
                runs[-1][2] = max(runs[-1][2], right)
            else:
                runs.append([left, top, right, bottom])
        joined += [run for run in runs if run[2] - run[0] >= MIN_LENGTH * text_height]
    return as_quads(np.array(joined, np.float32).reshape(-1, 4))


def _level_rules(grey: np.ndarray, is_text: np.ndarray, text_px: int) -> Floats:
    strokes = _thin_strokes(grey, is_text, text_px)
    gap = _row(MAX_GAP * text_px + 1)
    strokes |= cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, gap) > is_text  # not in text, where it would join letters
    runs = cv2.morphologyEx(strokes, cv2.MORPH_OPEN, _row(MIN_UNBROKEN_LENGTH * text_px))
    runs = cv2.morphologyEx(runs, cv2.MORPH_CLOSE, gap)
    outlines, _ = cv2.findContours(runs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    rules = []
    for outline in outlines:
        left, top, length, height = cv2.boundingRect(outline)
        if length < MIN_LENGTH * text_px:
            continue
        within = np.zeros((height, length), np.uint8)
        cv2.drawContours(within, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
        area = within.sum()
        area_in_text = (within & is_text[top : top + height, left : left + length]).sum()
        is_lettering = 2 * area_in_text > area and length < MIN_LENGTH_IN_TEXT * text_px
        if not is_lettering and length >= MIN_ASPECT * area / length:
            rules.append(_fitted_quad(within) + np.array([left, top]))
    return np.array(rules, np.float32).reshape(-1, 4, 2)


def _thin_strokes(grey: np.ndarray, is_text: np.ndarray, text_px: int) -> np.ndarray:
    """A mask of what is darker than the paper both above and below it, which the edge of a shaded cell is not."""
    darkness = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, _row(MAX_THICKNESS * text_px + 2).T)
    # Small print blurs into a thin stroke too, so inside a line's box the paper must be nearer.
    reach = UNDERLINE_CLEARANCE_PX
    padded = cv2.copyMakeBorder(grey, reach, reach, 0, 0, cv2.BORDER_REPLICATE)
    underline_darkness = cv2.subtract(cv2.min(padded[: -2 * reach], padded[2 * reach :]), grey)
    cv2.copyTo(underline_darkness, is_text, darkness)
    return (darkness > MIN_CONTRAST).view(np.uint8)


def _row(length_px: float) -> np.ndarray:
    """A kernel one pixel high. Its length is odd, since an even one would shift what it is applied to."""
    return np.ones((1, int(length_px) | 1), np.uint8)


def _fitted_quad(rule: np.ndarray) -> Floats:
    """The quad along the least-squares line through a mask that one rule spans from side to side."""
    length = rule.shape[1]
    moments = cv2.moments(rule)
    slope = moments["mu11"] / moments["mu20"]
    middle_x, middle_y = moments["m10"] / moments["m00"] + 0.5, moments["m01"] / moments["m00"] + 0.5
    half = moments["m00"] / length / 2
    start, end = middle_y - slope * middle_x, middle_y + slope * (length - middle_x)
    return np.array([[0, start - half], [length, end - half], [length, end + half], [0, start + half]])
