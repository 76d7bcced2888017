"""Signs of a chart: an axis, grid lines, bars, points or a row of markers. Each function returns its boxes."""

import numpy as np

from qcuegraph.graph.boxes import Bools, Ints, sizes
from qcuegraph.layout.dirt import FIRM_CONTRAST, MAX_BORDER_DISTANCE
from qcuegraph.layout.edges import Edges
from qcuegraph.layout.masks import (
    EDGE_GROWTH_PX,
    TOUCHING_PX,
    Mask,
    box_around,
    boxes_of,
    grown,
    touching,
    transposed_boxes,
)

# In letter heights.
MIN_AXIS = 8
MIN_TICK_SPACING = 1.5
MIN_GRID_SPACING = 2.5  # rules that are closer are a table's
MAX_TICK, MIN_STUB, MAX_STUB = 1, 1.3, 6  # ticks are evenly spaced. The stubs of a time line need not be
MAX_LABEL_DISTANCE, MAX_LABEL_OFFSET = 2, 0.2  # from a grid line's end, and of its middle from the line
BAR_TOLERANCE = 0.35
MIN_POINT, MAX_POINT = 0.4, 1.8  # a marker of a scatter plot
MAX_MARKER = 4  # a dot of a time line, which may have a number in it

# In pixels of the masks.
MARKER_TOLERANCE_PX = 1  # between a marker's width and its height, and between the sizes of two that are alike
MAX_TICK_WIDTH_PX = 5
SPACING_TOLERANCE_PX = 1.5

MIN_TICKS = 3  # or labelled grid lines
MAX_BAR_SPACING = 4  # times a bar's thickness
MIN_POINTS = 6
MIN_MARKERS = 3  # in a row without a line. Two have only one gap, and so none to compare it with
MIN_ROW_OF_MARKS = 3  # this many on one baseline are a row of a table


def find_axes(edges: Edges, shapes: Ints) -> list[Ints]:
    """Rules that have ticks. `shapes` are the boxes of the marks that are not text."""
    level, upright = edges.level_rule_boxes, edges.upright_rule_boxes
    across = _has_ticks(level, np.vstack([shapes, upright]), edges.letter_px)
    down = _has_ticks(transposed_boxes(upright), transposed_boxes(shapes), edges.letter_px)
    return [*level[across], *upright[down]]


def _has_ticks(rules: Ints, shapes: Ints, letter_px: float) -> Bools:
    """Whether each level rule is an axis. A stroke that joins two of them is the side of a cell, and no tick."""
    width, height = sizes(shapes).T
    strokes = shapes[(width <= MAX_TICK_WIDTH_PX) & (height <= MAX_STUB * letter_px)]
    touches = touching(strokes, rules)
    touches &= touches.sum(axis=1, keepdims=True) == 1
    is_axis = (sizes(rules)[:, 0] > MIN_AXIS * letter_px) & (touches.sum(axis=0) >= MIN_TICKS)
    is_axis[is_axis] = ~_is_in_table(rules, np.flatnonzero(is_axis), letter_px)
    for rule in np.flatnonzero(is_axis):
        own = strokes[touches[:, rule]]
        heights = sizes(own)[:, 1] / letter_px
        has_stubs = (heights > MIN_STUB).sum() >= MIN_TICKS
        is_axis[rule] = has_stubs or _is_evenly_spaced(own[heights <= MAX_TICK, 0], letter_px)
    return np.asarray(is_axis)


def _is_in_table(rules: Ints, chosen: Ints, letter_px: float) -> Bools:
    """Whether each of the chosen level rules has another, of like length, a row of text away."""
    lengths = sizes(rules)[:, 0]
    is_as_long = lengths > lengths[chosen, None] / 2
    distances = abs(rules[:, 1] - rules[chosen, 1:2]) / letter_px
    return np.asarray((is_as_long & (distances > MAX_TICK) & (distances < MIN_GRID_SPACING)).any(axis=1))


def _is_evenly_spaced(places: Ints, letter_px: float) -> bool:
    """Whether most of the steps between these places are equal."""
    steps = np.diff(np.sort(places)).astype(np.float64)
    steps = steps[steps > TOUCHING_PX]  # a tick that crosses its axis is in two pieces
    if len(steps) < MIN_TICKS - 1 or np.median(steps) < MIN_TICK_SPACING * letter_px:
        return False
    is_usual = abs(steps - np.median(steps)) <= SPACING_TOLERANCE_PX
    return bool(is_usual.sum() >= MIN_TICKS - 1 and is_usual.mean() > 0.5)


def find_grid_lines(edges: Edges) -> list[Ints]:
    """Rules that each point at the middle of a label. In a table, text stands between the rules."""
    level, upright = edges.level_rule_boxes, edges.upright_rule_boxes
    lengths = sizes(level)[:, 0], sizes(upright)[:, 1]
    if all((each > MIN_AXIS * edges.letter_px).sum() < MIN_TICKS for each in lengths):  # spares finding the labels
        return []
    labels = boxes_of(grown(edges.letters, edges.letter_px / 3, 0))
    across = _labelled_rules(level, labels, edges.letter_px)
    down = transposed_boxes(_labelled_rules(transposed_boxes(upright), transposed_boxes(labels), edges.letter_px))
    return [box_around(lines) for lines in (across, down) if len(lines)]


def _labelled_rules(rules: Ints, labels: Ints, letter_px: float) -> Ints:
    """The level rules that point at a label. None, unless enough of them are far enough apart to be a grid."""
    start, top, end, bottom = rules.T[:, :, None]
    left, upper, right, lower = labels.T
    distance = np.maximum(start - right, left - end)
    is_near = (distance > -TOUCHING_PX) & (distance < MAX_LABEL_DISTANCE * letter_px)
    is_centred = abs(top + bottom - upper - lower) / 2 <= MAX_LABEL_OFFSET * letter_px
    lines = np.asarray(rules[(is_near & is_centred & (end - start > MIN_AXIS * letter_px)).any(axis=1)])
    wide_steps = (np.diff(np.sort(lines[:, 1])) > MIN_GRID_SPACING * letter_px).sum()
    return lines if wide_steps >= MIN_TICKS - 1 else lines[:0]


def find_bars(fills: Ints, is_blank: Bools, letter_px: float) -> list[Ints]:
    """Bars are equally thick and lie side by side, but end where they like. A table's shaded cells end together."""
    charts = []
    for bars in fills, transposed_boxes(fills):  # lying, then standing
        start, top, end, bottom = bars.T[:, :, None]  # as columns, so that `start - start.T` compares every pair
        tolerance, thickness = BAR_TOLERANCE * letter_px, bottom - top
        same_start, same_end = abs(start - start.T) <= tolerance, abs(end - end.T) <= tolerance
        is_loose = (same_start.sum(axis=1) == 1) | (same_end.sum(axis=1) == 1)
        is_beside = (top >= bottom.T) & (top - bottom.T < MAX_BAR_SPACING * thickness)
        is_pair = is_beside & (abs(thickness - thickness.T) <= tolerance) & is_loose & is_loose[:, None]
        is_pair &= same_start | same_end | (is_blank & is_blank[:, None])
        if is_pair.any():
            charts.append(box_around(fills[is_pair.any(axis=0) | is_pair.any(axis=1)]))
    return charts


def find_points(grey: Mask, shapes: Ints, phrases: Ints, letter_px: float) -> list[Ints]:
    """Firm little shapes of one size that stand in no row of text, as a table's digits and tick boxes would."""
    extents = (sizes(shapes) - EDGE_GROWTH_PX) / letter_px
    is_point_sized = (extents.min(axis=1) > MIN_POINT) & (extents.max(axis=1) < MAX_POINT)
    points = _apart_from_text(grey, shapes[is_point_sized], phrases)
    feet = points[:, 3]
    points = points[np.bincount(feet)[feet] < MIN_ROW_OF_MARKS]
    look_alikes = (abs(sizes(points)[:, None] - sizes(points)).max(axis=2) <= MARKER_TOLERANCE_PX).sum(axis=1)
    return [box_around(points)] if look_alikes.max(initial=0) >= MIN_POINTS else []


def find_rows_of_markers(grey: Mask, shapes: Ints, phrases: Ints, letter_px: float) -> list[Ints]:
    """Like dots, rings or diamonds in a row without text, as on a time line that has no line."""
    width, height = sizes(shapes).T
    extent = (height - EDGE_GROWTH_PX) / letter_px
    markers = shapes[(abs(width - height) <= MARKER_TOLERANCE_PX) & (extent > MIN_POINT) & (extent < MAX_MARKER)]
    markers = _apart_from_text(grey, markers, phrases)
    if len(markers) < MIN_MARKERS:
        return []
    is_beside = np.asarray(abs(markers[:, None, 1::2] - markers[:, 1::2]).max(axis=2) <= MARKER_TOLERANCE_PX)
    middles = (shapes[:, 1] + shapes[:, 3]) / 2
    counts_in_row = ((markers[:, 1:2] < middles) & (middles < markers[:, 3:])).sum(axis=1)
    is_in_row = (is_beside.sum(axis=1) >= MIN_MARKERS) & (is_beside.sum(axis=1) == counts_in_row)
    is_first = is_beside.argmax(axis=1) == np.arange(len(markers))
    rows = [box_around(markers[row]) for row in is_beside[is_in_row & is_first]]
    return [row for row in rows if row[2] - row[0] > MIN_AXIS * letter_px]


def _apart_from_text(grey: Mask, shapes: Ints, phrases: Ints) -> Ints:
    """The firm shapes that are in no row of text, and not at the sheet's edge."""
    page = np.array(grey.shape[::-1])
    is_inside = (shapes[:, :2] > MAX_BORDER_DISTANCE * page) & (shapes[:, 2:] < (1 - MAX_BORDER_DISTANCE) * page)
    middles = (shapes[:, 1:2] + shapes[:, 3:]) / 2
    is_in_text = (middles >= phrases[:, 1] - 1) & (middles <= phrases[:, 3] + 1)
    shapes = shapes[is_inside.all(axis=1) & ~is_in_text.any(axis=1)]
    return np.asarray(shapes[[np.ptp(grey[y0:y1, x0:x1]) > FIRM_CONTRAST for x0, y0, x1, y1 in shapes.tolist()]])
