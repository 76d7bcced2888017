"""Finds the label of each of a form's fields. It is a key, though it may have no colon and the field no value."""

import numpy as np

from qcuegraph.graph.boxes import Bools, Floats, Ints, sizes, spans_middle
from qcuegraph.graph.nearby import Nearby, batches

# In heights of the label.
MAX_GAP_BEFORE = 20
MAX_GAP_ABOVE = 1
MAX_OVERLAP = 0.5
MAX_LABEL_LENGTH = 16  # a longer line is a sentence or a heading


def labels_of_fields(lines: Ints, fields: Ints) -> list[int]:
    """The nearest line before each field in its first row, or else right above it. All are (n, 4) upright boxes."""
    if not len(fields):
        return []
    width, height = sizes(lines).T
    may_be_label = ~_are_in_fields(lines, fields) & (width < MAX_LABEL_LENGTH * height)
    reaches = lines + np.outer(height, [-MAX_OVERLAP, 0, MAX_GAP_BEFORE, MAX_GAP_ABOVE])

    labels: list[int] = []
    for batch in batches(fields):
        near = Nearby(fields[batch], reaches).within()
        if len(near):
            labels += near[_labels_among(lines[near], may_be_label[near], fields[batch])].tolist()
    return labels


def _are_in_fields(lines: Ints, fields: Ints) -> Bools:
    """Whether each line is the value of some field."""
    found = np.zeros(len(lines), bool)
    for batch in batches(lines):
        is_spanned = spans_middle(fields[Nearby(lines[batch], fields).within()], lines[batch])
        found[batch] = (is_spanned[..., 0] & is_spanned[..., 1]).any(axis=0)
    return found


def _labels_among(lines: Ints, may_be_label: Bools, fields: Ints) -> Ints:
    """Their places in `lines`. The arrays here have a row for each field, and a column for each line."""
    left, top, right, bottom = lines.T
    x0, y0, x1, y1 = fields.T[:, :, None]
    middle_y, height = (top + bottom) / 2, bottom - top
    gap_before, gap_above = (x0 - right) / height, (y0 - bottom) / height
    is_before = (y0 < middle_y) & (middle_y < y1) & (gap_before > -MAX_OVERLAP) & (gap_before < MAX_GAP_BEFORE)
    is_above = (left < x1) & (right > x0) & (gap_above > -MAX_OVERLAP) & (gap_above < MAX_GAP_ABOVE)

    before, above = _nearest(gap_before, is_before), _nearest(gap_above, is_above)
    has_label_before = is_before.any(axis=1) & may_be_label[before]
    has_label_above = is_above.any(axis=1) & may_be_label[above]
    return np.asarray(np.where(has_label_before, before, above)[has_label_before | has_label_above])


def _nearest(gaps: Floats, is_near: Bools) -> Ints:
    return np.asarray(np.where(is_near, gaps, np.inf).argmin(axis=1))
