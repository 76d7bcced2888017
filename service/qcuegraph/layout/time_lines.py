"""Signs of a time line, a scale or a schedule: drawings of little but straight lines, whose lengths are what they say.

A *line* is a rule or a bar, with all the pieces that its markers have broken it into. A *pin* is whatever marks a place
on it: a dot, a ring, a tick, a pointer, or the stem of a flag. A *task* is one of the lines or bars of a Gantt chart.
"""

from typing import NamedTuple

import numpy as np

from qcuegraph.graph.boxes import Bools, Ints, sizes
from qcuegraph.layout.charts import MAX_MARKER, MIN_AXIS, MIN_GRID_SPACING
from qcuegraph.layout.edges import Edges
from qcuegraph.layout.masks import (
    EDGE_GROWTH_PX,
    Mask,
    at_least,
    box_around,
    boxes_of,
    bridged,
    contrast_with_paper,
    painted,
    runs,
    strokes_crossed,
    touching,
    transposed_boxes,
)

MIN_LINE_CONTRAST, MIN_PIN_CONTRAST = 10, 25  # grey levels from the paper

# Lines.
MAX_EDGE_DISTANCE = 1.2  # letter heights. Two rules this near each other are the edges of one thick line
MAX_THICKNESS = 4  # letter heights
MAX_CORNER_DISTANCE = 1.5  # letter heights from a line's end
MIN_TABLE_RULE_SHARE = 0.85  # of one rule's length, that the next rule of its table has
MIN_ROW_COVER = 0.85  # of the ink of a line's fullest row of pixels, that its other rows have. Text on it has less

# Pins. Looser limits take the writing on a line for pins, and so keep a form's gaps open.
MIN_PINS = 2
MAX_PINNED_SHARE = 0.3  # of a line's length
PIN_DEPTH = 0.6  # letter heights on each side of a line, that are searched. A label stands further off
MAX_ONE_SIDED_PIN = 2  # letter heights wide. More is a word
MIN_POINTER_WIDTH = 0.3  # letter heights, for a pin that does not touch its line
MIN_WORDS_LENGTH = 3  # letter heights. Shorter lettering beside a line may be a pointer that has passed for a letter
WORDS_INSET_PX = 1  # beyond `PIN_DEPTH`, where a word's short letters are met too. Further off are the pins' labels
MIN_PIN_SPREAD = 4  # letter heights from the first to the last
PIN_FOOT_PX = 2  # a pin comes this near its line, even if it is a pointer that does not touch
MIN_PIN_LENGTH_PX = 2  # less is the line's ragged edge
PIN_TOLERANCE_PX = 2  # between the widths of two that are alike

# A bar in segments.
MIN_SEGMENT_LENGTH, MIN_SEGMENT_THICKNESS = 3, 0.5  # letter heights
MAX_FLAT_RANGE, MIN_SHADE_STEP = 3, 8  # grey levels within a segment, and between two
MIN_FLAT_SHARE = 0.85  # of the bar's length

# Tasks, in letter heights.
MIN_TASK_LENGTH, MAX_TASK_THICKNESS = 4, 3
MIN_STAGGER = 1  # between the starts, or the ends, of two tasks that differ
MAX_TASK_GAP = 6  # from one task down to the next
MAX_TASK_END = 1.5  # the length of an arrowhead or a cap
CLEAR_BEFORE, CLEAR_AROUND = 2, 0.8  # the paper that must be bare to the left of a task, and above and below it
MAX_SAME_SPANS = 2  # tasks that start and end together. More are a form's blanks
MIN_STROKE_SHARE = 0.7  # of a task's length is one straight stroke, which a word's is not


class _Pin(NamedTuple):
    place: int  # along the line
    width: int  # at its foot
    is_two_sided: bool

    def is_like(self, other: "_Pin") -> bool:
        return self.is_two_sided == other.is_two_sided and abs(self.width - other.width) <= PIN_TOLERANCE_PX


def find_time_lines(grey: Mask, edges: Edges, fills: Ints, shapes: Ints) -> list[Ints]:
    """Their boxes. `fills` are the boxes of shaded areas, and `shapes` those of the marks that are not text."""
    level, upright, letter_px = edges.level_rule_boxes, edges.upright_rule_boxes, edges.letter_px
    bars = fills[sizes(fills)[:, 1] < MAX_THICKNESS * letter_px]
    lying = _joined(np.vstack([level, bars]), letter_px)
    standing = _joined(transposed_boxes(upright), letter_px)  # transposed, so that the same code finds both kinds
    return [
        *_marked_lines(grey, edges.letters, lying, upright, letter_px),
        *transposed_boxes(_marked_lines(grey.T, edges.letters.T, standing, transposed_boxes(level), letter_px)),
        *_schedule(grey, edges, lying, shapes),
    ]


def _joined(pieces: Ints, letter_px: float) -> Ints:
    """The level lines that these boxes are pieces of."""
    if len(pieces) <= 1:
        return pieces
    reach = np.array([0, 0, round(MAX_MARKER * letter_px), round(MAX_EDGE_DISTANCE * letter_px)])
    right, bottom = (pieces + reach)[:, 2:].max(axis=0)
    return np.asarray(boxes_of(painted(pieces + reach, (bottom, right))) - reach)


def _marked_lines(grey: Mask, letters: Mask, lines: Ints, crossing_rules: Ints, letter_px: float) -> Ints:
    """Those of the level lines that are no part of a table, and have pins or segments."""
    lines = lines[sizes(lines)[:, 0] > MIN_AXIS * letter_px]
    if not len(lines):
        return lines
    lines = lines[~_is_in_table(lines, crossing_rules, letter_px) & (sizes(lines)[:, 1] < MAX_THICKNESS * letter_px)]
    is_marked = [
        _has_pins(grey, letters, line, letter_px) or _has_segments(grey, line, letter_px) for line in lines.tolist()
    ]
    return np.asarray(lines[is_marked])


def _is_in_table(lines: Ints, crossing_rules: Ints, letter_px: float) -> Bools:
    """Whether each turns a corner towards another line, or has one as long that is a row away or is joined to it.

    The stem of a label's box joins two lines too, but they are of different lengths, and it is at no corner.
    """
    lengths, is_other = sizes(lines)[:, 0], ~np.eye(len(lines), dtype=bool)
    is_as_long = lengths > MIN_TABLE_RULE_SHARE * lengths[:, None]
    is_close = abs(lines[:, 1] - lines[:, 1:2]) < MIN_GRID_SPACING * letter_px
    touches = touching(crossing_rules, lines).astype(np.float32)  # by rule and line
    is_at_end = (abs(crossing_rules[:, :1, None] - lines[:, ::2]) < MAX_CORNER_DISTANCE * letter_px).any(axis=2)
    is_joined, is_cornered = touches.T @ touches > 0, (touches * is_at_end).T @ touches > 0
    return np.asarray((is_other & (is_cornered | (is_as_long & (is_close | is_joined)))).any(axis=1))


def _has_pins(grey: Mask, letters: Mask, line: list[int], letter_px: float) -> bool:
    """Whether at least half of what touches the line is pins that are alike, and one of them is away from its ends."""
    left, top, right, bottom = line
    depth, overhang = round(PIN_DEPTH * letter_px), round(MAX_MARKER * letter_px)
    start = max(0, left - overhang)  # a marker at its end is no part of the line's box
    window = np.s_[max(0, top - depth) : bottom + depth, start : right + overhang]
    contrast = contrast_with_paper(grey[window], grey[window][0])
    cover = (contrast > MIN_LINE_CONTRAST).sum(axis=1)
    first_row, last_row = np.flatnonzero(cover >= MIN_ROW_COVER * cover.max())[[0, -1]].tolist()
    if first_row < depth or last_row + depth >= len(contrast):
        return False
    rows = np.array([first_row - 1 - np.arange(depth), last_row + 1 + np.arange(depth)])  # on each side, outwards
    ink = contrast[rows] > MIN_PIN_CONTRAST
    is_near = ink.any(axis=(0, 1))
    if not ink[:, :PIN_FOOT_PX].any() or np.count_nonzero(is_near) > MAX_PINNED_SHARE * len(is_near):
        return False

    lettering, pins, other_count = letters[window][rows[:, -1]], [], 0
    # By side, the row of the page in which words are sought.
    word_rows = (max(0, top - depth) + rows[:, -1] + [-WORDS_INSET_PX, WORDS_INSET_PX]).clip(0, len(letters) - 1)
    words = at_least(bridged(letters[word_rows, window[1]], PIN_DEPTH * letter_px, 0), MIN_WORDS_LENGTH * letter_px, 1)
    for first, last in runs(is_near, PIN_DEPTH * letter_px):
        if not ink[:, :PIN_FOOT_PX, first:last].any():
            continue
        place = start + (first + last) // 2
        if pin := _as_pin(ink[:, :, first:last], lettering[:, first:last], words[:, first:last], place, letter_px):
            pins.append(pin)
        elif left < start + last and start + first < right:
            other_count += 1

    least_count = max(MIN_PINS, (len(pins) + other_count) / 2)
    for pin in pins:
        if min(pin.place - left, right - pin.place) > MAX_CORNER_DISTANCE * letter_px:
            places = [other.place for other in pins if other.is_like(pin)]
            if len(places) >= least_count and places[-1] - places[0] > MIN_PIN_SPREAD * letter_px:
                return True
    return False


def _as_pin(ink: Bools, letters: Mask, words: Mask, place: int, letter_px: float) -> _Pin | None:
    """One thing that touches a line. `ink` is by side, row and column, and the masks by side and column."""
    is_touching = ink[:, :PIN_FOOT_PX].any(axis=(1, 2))
    own, is_two_sided = ink[is_touching], bool(is_touching.all())
    width = min(np.ptp(np.flatnonzero(side.any(axis=0))) + 1 for side in own)  # a label may be close on one side
    if width > (MAX_MARKER if is_two_sided else MAX_ONE_SIDED_PIN) * letter_px:
        return None
    if own.any(axis=2).sum() < MIN_PIN_LENGTH_PX:
        return None
    if not own[:, 0].any() and (width < MIN_POINTER_WIDTH * letter_px or words[is_touching].any()):
        return None  # the tip of a tall letter, in a line of text that runs close by
    strokes = strokes_crossed(own[0])
    # A pin on one side meets its line in one place. If it has passed for a letter, it must be solid, as a pointer is.
    if not is_two_sided and (strokes.max() if letters[is_touching].any() else strokes[0]) > 1:
        return None
    return _Pin(place, int(own[:, :PIN_FOOT_PX].any(axis=(0, 1)).sum()), is_two_sided)


def _has_segments(grey: Mask, line: list[int], letter_px: float) -> bool:
    """Whether it is a bar without text, in flat stretches of different shades."""
    left, top, right, bottom = line
    if bottom - top - EDGE_GROWTH_PX < MIN_SEGMENT_THICKNESS * letter_px:
        return False
    centre, reach = (top + bottom) // 2, (bottom - top) // 10  # its middle fifth is clear of its outline
    middle = grey[centre - reach : centre + reach + 1, left:right]
    paper = grey[max(0, top - EDGE_GROWTH_PX), left:right]
    shades = middle[0].astype(int)
    is_flat = np.maximum(np.ptp(middle, axis=0), abs(np.diff(shades, append=shades[-1]))) <= MAX_FLAT_RANGE
    stretches = runs(is_flat & (contrast_with_paper(middle[0], paper) > MIN_LINE_CONTRAST))
    segments = [shades[start:end] for start, end in stretches if end - start > MIN_SEGMENT_LENGTH * letter_px]
    if sum(map(len, segments)) < MIN_FLAT_SHARE * len(shades):
        return False
    return bool(np.ptp([segment.mean() for segment in segments]) > MIN_SHADE_STEP)


def _schedule(grey: Mask, edges: Edges, lines: Ints, shapes: Ints) -> list[Ints]:
    """The box of three or more tasks, one below the other, that start and end where they like."""
    letter_px = edges.letter_px
    wide = shapes[sizes(shapes)[:, 0] > MIN_TASK_LENGTH * letter_px]  # a short arrow or box is a mark, and no rule
    tasks = np.vstack([lines, wide[~touching(wide, lines).any(axis=1)]])
    tasks = tasks[sizes(tasks)[:, 1] < MAX_TASK_THICKNESS * letter_px]
    start, top, end, bottom = tasks.T[:, :, None] / letter_px
    is_same_span = (abs(start - start.T) < MIN_STAGGER) & (abs(end - end.T) < MIN_STAGGER)
    is_loose = is_same_span.sum(axis=1) <= MAX_SAME_SPANS
    follows = (top > bottom.T) & (top - bottom.T < MAX_TASK_GAP) & is_loose & is_loose[:, None]  # by lower and upper
    if not _has_three_in_turn(follows):
        return []
    is_task = follows.any(axis=0) | follows.any(axis=1)
    is_task[is_task] = [_is_bare_stroke(grey, edges, task) for task in tasks[is_task].tolist()]
    follows &= is_task & is_task[:, None]
    return [box_around(tasks[follows.any(axis=0) | follows.any(axis=1)])] if _has_three_in_turn(follows) else []


def _has_three_in_turn(follows: Bools) -> bool:
    """Whether any task both follows one and is followed by one."""
    return bool((follows.any(axis=0) & follows.any(axis=1)).any())


def _is_bare_stroke(grey: Mask, edges: Edges, box: list[int]) -> bool:
    """A form's blank follows its label, and an underline or the rule over a total is next to its text."""
    left, top, right, bottom = box
    end, before, around = (round(size * edges.letter_px) for size in (MAX_TASK_END, CLEAR_BEFORE, CLEAR_AROUND))
    above = max(0, top - around)
    surroundings = [
        edges.marks[above : max(0, top - 1), left + end : right - end],
        edges.marks[bottom + 1 : bottom + around, left + end : right - end],
        edges.marks[above:bottom, max(0, left - end - before) : max(0, left - end)],
    ]
    if any(part.any() for part in surroundings):
        return False
    is_ink = contrast_with_paper(grey[top:bottom, left:right], grey[above, left:right]) > MIN_PIN_CONTRAST
    strokes = runs(is_ink[is_ink.sum(axis=1).argmax()])
    return any(last - first > MIN_STROKE_SHARE * (right - left) for first, last in strokes)
