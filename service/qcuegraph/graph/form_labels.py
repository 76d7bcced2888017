"""Finds the label of each of a form's fields. It is a key, though it may have no colon and the field no value."""

import numpy as np

from qcuegraph.graph.boxes import Ints, sizes, spans_middle

# In heights of the label.
MAX_GAP_BEFORE = 20
MAX_GAP_ABOVE = 1
MAX_OVERLAP = 0.5
MAX_LABEL_LENGTH = 16  # a longer line is a sentence or a heading


def labels_of_fields(lines: Ints, fields: Ints) -> list[int]:
    """The nearest line before each field in its first row, or else right above it. All are (n, 4) upright boxes."""
    left, top, right, bottom = lines.T
    middle_y, (width, height) = (top + bottom) / 2, sizes(lines).T
    is_value = np.any(spans_middle(fields, lines).all(axis=2), axis=0)

    labels = []
    for x0, y0, x1, y1 in fields.tolist():
        gap_before, gap_above = (x0 - right) / height, (y0 - bottom) / height
        is_before = (y0 < middle_y) & (middle_y < y1) & (gap_before > -MAX_OVERLAP) & (gap_before < MAX_GAP_BEFORE)
        is_above = (left < x1) & (right > x0) & (gap_above > -MAX_OVERLAP) & (gap_above < MAX_GAP_ABOVE)
        for is_near, gaps in (is_before, gap_before), (is_above, gap_above):
            nearest = int(np.where(is_near, gaps, np.inf).argmin()) if is_near.any() else None
            if nearest is not None and not is_value[nearest] and width[nearest] < MAX_LABEL_LENGTH * height[nearest]:
                labels.append(nearest)
                break
    return labels
