"""Decides which of a page's squares and circles are tick boxes, and the state of each.

A crisp square speaks for itself. Anything that could be a letter, a bullet or a swatch needs others of its size.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from qcuegraph.extraction.box_likeness import (
    LARGER_THAN_LETTERS,
    TOO_LARGE_FOR_A_LETTER,
    is_clearly_like_a_box,
    is_crisp,
    is_even_and_apart,
    is_like_small_print,
    is_no_part_of_word,
    is_plausible,
    is_sure_alone,
    is_under_tick,
    may_be_box,
)
from qcuegraph.extraction.fillings import MIN_SOLID_CONTRAST, Filling, filling_of
from qcuegraph.extraction.outlines import Outline, find_outlines, find_overrun, is_of_shape
from qcuegraph.extraction.tracing import Tracing
from qcuegraph.graph.boxes import Box, gap, pad
from qcuegraph.graph.text import EMPTY_BOX, TICKED_BOX

# In sides of the outline.
MIN_SMALL_BOX_GAP = 0.45  # where it has too few pixels to show its shape
SIZE_TOLERANCE = 0.16  # between outlines of one kind
ALIGNMENT_TOLERANCE = 0.3  # between those in one row or column
MAX_COLUMN_GAP = 6  # between neighbours in a column
LEGEND_REACH = 30  # from a swatch to the bars or slices that it stands for
MIN_BAR_THICKNESS = 1.8

MIN_DOUBTFUL_SIDE_PX = 10  # in fewer, a soft square looks like a letter
MAX_OUTLINES = 800  # on a page, which bounds the work

_ACROSS, _DOWN = range(2)  # axes
_MARKS = {Filling.TICK, Filling.CUT_OUT_TICK, Filling.DOT}


@dataclass(frozen=True)
class TickBox:
    """A tick box or a radio button."""

    box: Box  # in the tracing
    text: str  # "☐" or "☑", or "" where its state is unsure
    gap_to_text: float  # in its sides
    over_letters: float  # its height over that of the capitals beside it

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]


def find_boxes(tracing: Tracing) -> list[TickBox]:
    """All the tick boxes on a page. A character that is a crisp square is among them."""
    outlines = _outermost([outline for outline in find_outlines(tracing) if may_be_box(outline)])[:MAX_OUTLINES]
    fillings = {outline: filling_of(outline, tracing) for outline in outlines}
    found = _tick_boxes(fillings, tracing)
    empty = [
        each for each in outlines if fillings[each] is Filling.NOTHING and (each in found or is_even_and_apart(each))
    ]
    hidden = find_overrun(empty, [*empty, *(each for each in found if found[each])], tracing)
    for outline in hidden:
        filling = filling_of(outline, tracing)
        is_plain = is_no_part_of_word(outline) and is_of_shape(outline.squareness, outline.shape)
        if is_plain or is_under_tick(outline, filling):
            fillings = {each: fillings[each] for each in fillings if gap(each.box, outline.box) >= 0}
            fillings[outline] = filling
    if hidden:
        found = _tick_boxes(fillings, tracing)
    return [TickBox(outline.box, text, outline.gap_to_text, outline.over_letters) for outline, text in found.items()]


def _tick_boxes(fillings: dict[Outline, Filling], tracing: Tracing) -> dict[Outline, str]:
    """The outlines that are boxes, each with its text."""
    found: dict[Outline, str] = {}
    for kind in _by_kind(fillings):
        boxes = _that_are_boxes({outline: fillings[outline] for outline in kind})
        if not _is_legend(boxes, tracing):
            found |= {outline: _text(outline, boxes) for outline in boxes}
    return found


def _outermost(outlines: list[Outline]) -> list[Outline]:
    """Leaves out a dot that is inside a box."""
    boxes = np.array([outline.box for outline in outlines]).reshape(-1, 4)
    encloses = (boxes[:, None, :2] <= boxes[:, :2]).all(axis=2) & (boxes[:, None, 2:] >= boxes[:, 2:]).all(axis=2)
    return list(compress(outlines, encloses.sum(axis=0) == 1))  # each encloses itself


def _by_kind(outlines: Iterable[Outline]) -> list[list[Outline]]:
    """Groups the outlines of one shape and size."""
    kinds: list[list[Outline]] = []
    for outline in sorted(outlines, key=lambda each: -each.squareness):
        kind = next((kind for kind in kinds if _is_alike(kind[0], outline)), [])
        if not kind:
            kinds.append(kind)
        kind.append(outline)
    return kinds


def _is_alike(first: Outline, second: Outline) -> bool:
    difference_px = max(abs(a - b) for a, b in zip(first.size, second.size, strict=True))
    return first.shape == second.shape and difference_px <= max(2, SIZE_TOLERANCE * first.side)


def _is_in_line(first: Outline, second: Outline, axis: int) -> bool:
    """Whether two outlines have the same place across the page, or down it."""
    return first is not second and abs(first.box[axis] - second.box[axis]) <= ALIGNMENT_TOLERANCE * first.side


def _that_are_boxes(kind: dict[Outline, Filling]) -> dict[Outline, Filling]:
    """Those of one kind that are boxes: the sure ones, their neighbours, and others that are clearly like them."""
    kind = {each: filling for each, filling in kind.items() if is_plausible(each, filling)}
    sure = {outline for outline in kind if _is_sure(outline, kind)}
    if not sure:
        return {}
    return {
        outline: filling
        for outline, filling in kind.items()
        if outline in sure or any(_neighbours(outline, sure)) or is_clearly_like_a_box(outline, filling)
    }


def _is_sure(outline: Outline, kind: dict[Outline, Filling]) -> bool:
    """A crisp square is a box if it has a neighbour or stands clear. Any other must be the empty one among options."""
    filling = kind[outline]
    if is_crisp(outline) and filling in (Filling.NOTHING, Filling.TICK):
        has_company = any(is_crisp(each) or not is_like_small_print(each) for each in _neighbours(outline, kind))
        if has_company or is_sure_alone(outline, filling):
            return True
    if filling is not Filling.NOTHING or not is_even_and_apart(outline):
        return False
    if outline.side < MIN_DOUBTFUL_SIDE_PX and outline.gap_to_text < MIN_SMALL_BOX_GAP:
        return False
    return any(
        kind[other] in _MARKS or _are_both_large(outline, other)
        for other in _neighbours(outline, kind)
        if is_even_and_apart(other)
    )


def _are_both_large(first: Outline, second: Outline) -> bool:
    """Larger than letters or, where they are circles one above the other, than hollow bullets."""
    may_be_bullets = first.shape == "circle" and not _is_in_line(first, second, _DOWN)
    large = TOO_LARGE_FOR_A_LETTER if may_be_bullets else LARGER_THAN_LETTERS
    return min(first.over_letters, second.over_letters) >= large


def _neighbours(outline: Outline, others: Iterable[Outline]) -> Iterator[Outline]:
    """Those in its row, and those close above or below it."""
    for other in others:
        if _is_in_line(outline, other, _DOWN) or _is_close_in_column(outline, other):
            yield other


def _is_close_in_column(first: Outline, second: Outline) -> bool:
    return _is_in_line(first, second, _ACROSS) and gap(first.box, second.box) <= MAX_COLUMN_GAP * first.side


def _is_legend(fillings: dict[Outline, Filling], tracing: Tracing) -> bool:
    """Whether these are a chart's swatches: at most one is empty, and the others are shaded or near solid shapes."""
    found = list(fillings.values())
    if found.count(Filling.NOTHING) > 1:
        return False
    solid = [outline for outline, filling in fillings.items() if filling is Filling.SOLID]
    return Filling.SHADE in found or (bool(solid) and _has_bars_near(solid[0], tracing))


def _has_bars_near(outline: Outline, tracing: Tracing) -> bool:
    reach, thickness = round(LEGEND_REACH * outline.side), round(MIN_BAR_THICKNESS * outline.side)
    left, top, right, bottom = pad(outline.box, reach, reach, *tracing.grey.shape[::-1])
    grey = tracing.grey[top:bottom, left:right]
    return bool(
        cv2.dilate(grey, np.ones((thickness, thickness), np.uint8)).min() < np.median(grey) - MIN_SOLID_CONTRAST
    )


def _text(outline: Outline, kind: dict[Outline, Filling]) -> str:
    filling = kind[outline]
    if filling is Filling.NOTHING:
        return EMPTY_BOX
    if filling in _MARKS or (filling in (Filling.SOLID, Filling.SCRIBBLE) and Filling.NOTHING in kind.values()):
        return TICKED_BOX
    return ""
