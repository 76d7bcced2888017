"""Decides how much of each empty gap stays. A wider gap never becomes the narrower, and none closes altogether."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.boxes import Bools
from qcuegraph.graph.layout import Span
from qcuegraph.layout.edges import Edges
from qcuegraph.layout.masks import Mask, columns_of, rows_of, runs


class Allowance(NamedTuple):
    """What stays of a gap, in letter heights."""

    least: float  # a narrower gap stays whole
    most: float  # which a very wide one comes to
    beside_rule: float  # between a mark and a rule, which itself keeps things apart
    between_rules: float  # so that an empty cell is still a cell, and an empty field's line still a line

    def of(self, gap: float, marks_beside: int) -> float:
        """`marks_beside` is how many of the gap's two sides are marks. The others are rules."""
        if marks_beside == 0:
            return self.between_rules
        if marks_beside == 1:
            return self.beside_rule
        return min(self.least + WIDENING * (gap - self.least), self.most)


ROW_GAP = Allowance(least=0.2, most=0.7, beside_rule=0.1, between_rules=1.0)
COLUMN_GAP = Allowance(least=1.2, most=1.9, beside_rule=0.4, between_rules=2.5)  # well over a space between words
MARGIN = 0.3  # letter heights around a band
WIDENING = 0.12  # of a gap past the least stays too, so that paragraphs and groups still show


def close_gaps(edges: Edges, rigid: Mask, rows: Span) -> tuple[list[Span], list[Span]]:
    """The rows and the columns to keep of one band. A rule holds the rows that it lies along, and its two ends."""
    top, bottom = rows
    marks = edges.marks[top:bottom] | rigid[top:bottom]
    level, upright = edges.level_rule_boxes, edges.upright_rule_boxes
    level = level[(level[:, 1] >= top) & (level[:, 1] < bottom)]
    upright_ends = np.append(upright[:, 1], upright[:, 3] - 1)
    row_has_rule = rows_of(edges.level_rules[top:bottom]) | np.isin(np.arange(top, bottom), upright_ends)
    column_has_rule = columns_of(edges.upright_rules[top:bottom])
    column_has_rule[np.append(level[:, 0], level[:, 2] - 1)] = True

    kept_rows = _spans_to_keep(rows_of(marks), row_has_rule, ROW_GAP, edges.letter_px)
    kept_columns = _spans_to_keep(columns_of(marks), column_has_rule, COLUMN_GAP, edges.letter_px)
    return [(top + start, top + end) for start, end in kept_rows], kept_columns


def _spans_to_keep(has_mark: Bools, has_rule: Bools, allowance: Allowance, letter_px: float) -> list[Span]:
    """Along one axis. The middle of a gap is what goes, so that the faint fringe of whatever is beside it stays."""
    taken = runs(has_mark | has_rule)
    margin = math.ceil(MARGIN * letter_px)
    starts, ends = [max(0, taken[0][0] - margin)], []
    for (_, gap_start), (gap_end, _) in pairwise(taken):
        marks_beside = int(has_mark[gap_start - 1]) + int(has_mark[gap_end])
        kept = round(allowance.of((gap_end - gap_start) / letter_px, marks_beside) * letter_px)
        if kept < gap_end - gap_start:
            ends.append(gap_start + (kept + 1) // 2)
            starts.append(gap_end - kept // 2)
    ends.append(min(len(has_mark), taken[-1][1] + margin))
    return list(zip(starts, ends, strict=True))
