"""Measures what lies around a small square or circle: the rules that make it a cell, and the text beside it."""

import numpy as np

from qcuegraph.extraction.tracing import Tracing
from qcuegraph.graph.boxes import Box

CAPITAL_HEIGHT = 0.52  # in text heights

# In sides of the outline.
MAX_STROKE = 0.22
RULE_LENGTH = 0.5  # past a corner, from which a side is part of a ruling line
NEXT_COMB_CELL = (0.42, 1.1)  # from and to where, beside a cell of a comb field, the next one is sure to lie
MAX_LABEL_GAP = 1.3
LABEL_REACH = 3  # to either side, where the letters beside it are measured

MIN_RULE_SHARE = 0.7  # of that length, that a rule inks
MAX_RULE_PX = 3  # in width. What is wider beside a box is lettering
MIN_BASELINE_DENSITY = 0.4  # of a label's most inked row. Rows with less ink hold only descenders
MIN_COMB_RULE_SHARE = 0.9  # of the next cell's top and foot, that is inked. Two letters have a gap
MAX_COMB_INK_SHARE = 0.4  # bold letters beside a box have more


def mean_side(box: Box) -> float:
    return (box[2] - box[0] + box[3] - box[1]) / 2


def is_cell(box: Box, tracing: Tracing) -> bool:
    """Whether two opposite sides run on the same way, as in a table, or go on after a break, as in a comb field.

    A tick box may stand on one rule, or in the corner of two.
    """
    left, top, right, bottom = box
    stroke = max(2, round(MAX_STROKE * mean_side(box)))
    rule, comb_start, comb_end = (length * mean_side(box) for length in (RULE_LENGTH, *NEXT_COMB_CELL))
    beyond = (  # each is turned so that the two sides would run along its top and its foot
        tracing.ink_in(left - 1, top - rule, right + 1, top).T,
        tracing.ink_in(left - 1, bottom, right + 1, bottom + rule).T,
        tracing.ink_in(left - rule, top - 1, left, bottom + 1),
        tracing.ink_in(right, top - 1, right + rule, bottom + 1),
    )
    if any(_has_strokes_along(ink, stroke, MIN_RULE_SHARE) for ink in beyond):
        return True
    next_cells = (
        tracing.ink_in(left - comb_end, top - 1, left - comb_start, bottom + 1),
        tracing.ink_in(right + comb_start, top - 1, right + comb_end, bottom + 1),
    )
    return any(
        _has_strokes_along(ink, stroke, MIN_COMB_RULE_SHARE) and ink.mean() < MAX_COMB_INK_SHARE for ink in next_cells
    )


def _has_strokes_along(ink: np.ndarray, stroke_px: int, min_share: float) -> bool:
    return ink.size > 0 and all(band.any(axis=0).mean() >= min_share for band in (ink[:stroke_px], ink[-stroke_px:]))


def text_beside(box: Box, tracing: Tracing) -> tuple[float, float]:
    """An outline's `gap_to_text` and `over_letters`. Where it stands alone, the page's capitals are the measure."""
    left, top, right, bottom = box
    side = mean_side(box)
    reach, first, last = LABEL_REACH * side, max(0, round(top - side / 2)), round(bottom + side / 2)
    before, after = tracing.ink_in(left - reach, first, left, last), tracing.ink_in(right, first, right + reach, last)
    middle, quarter = (top + bottom) // 2 - first, round(side / 4)
    gap_px, capitals_px = reach, 0
    for outward in (before[:, :-1][:, ::-1], after[:, 1:]):  # the pixel next to a stroke may be its ragged edge
        inked_columns = np.flatnonzero(outward[middle - quarter : middle + quarter].any(axis=0))
        start = int(inked_columns[0]) + 1 if len(inked_columns) else reach
        is_lettering = np.count_nonzero(inked_columns < start + side) > max(MAX_RULE_PX, MAX_STROKE * side)
        if is_lettering:
            gap_px = min(gap_px, start)
        if is_lettering and start <= MAX_LABEL_GAP * side:
            capitals_px = max(capitals_px, _capitals_px(outward[:, quarter:], middle))  # past a tick
    return gap_px / side, (bottom - top) / max(capitals_px, CAPITAL_HEIGHT * tracing.text_px)


def _capitals_px(ink: np.ndarray, middle: int) -> int:
    """From the top of the letters that cross this row, down to their baseline."""
    density = ink[:, ~ink.all(axis=0)].sum(axis=1)  # without upright rules
    runs = np.cumsum(density == 0)
    density = density[(runs == runs[middle]) & (density > 0)]
    return int(np.flatnonzero(density >= MIN_BASELINE_DENSITY * density.max())[-1]) + 1 if len(density) else 0
