"""Puts each tick box at the start of its label's line, as in "☑ Married"."""

from dataclasses import dataclass, replace

import numpy as np

from qcuegraph.extraction.quads import from_upright
from qcuegraph.graph.boxes import Ints, as_quads, union
from qcuegraph.graph.page import ExtractedPage
from qcuegraph.graph.text import EMPTY_BOX, TICKED_BOX

# In heights of the box or of the line beside it, whichever is greater.
MAX_LABEL_GAP = 1.6
MAX_LABEL_OVERLAP = 0.6  # both have margins
LEVEL_TOLERANCE = 0.55  # between their middles
MIN_NEARER = 0.2  # by which the text before a box must be nearer than the text after it, to be its label

_BOXES = (EMPTY_BOX, TICKED_BOX)
_ENDS_OF_A_QUESTION = (":", "?", "：", "？")


@dataclass(frozen=True)
class _Neighbour:
    line: int
    gap: float  # in heights


@dataclass(frozen=True)
class _TickBox:
    """A line that is only a box, with the lines close before and after it in its row."""

    line: int
    before: _Neighbour | None
    after: _Neighbour | None


def join_tick_boxes(page: ExtractedPage) -> ExtractedPage:
    """Joins each line that is only "☐" or "☑" to the label that follows it.

    A box stays a line of its own where its label comes first, as in "Yes ☐ No ☑", and in a grid of boxes.
    """
    lone = [line for line, text in enumerate(page.texts) if text in _BOXES]
    if not lone:
        return page
    boxes = page.frame.upright_boxes(page.quads)
    tick_boxes = [_TickBox(line, _neighbour(boxes, line, -1), _neighbour(boxes, line, 1)) for line in lone]
    texts, quads, joined = list(page.texts), page.quads.copy(), set()
    for run in _runs(sorted(tick_boxes, key=lambda box: boxes[box.line, 0])):
        if _labels_come_first(run, page):
            continue
        for box in run:
            if box.after is None or _is_in_grid(box, page) or texts[box.after.line].startswith(_BOXES):
                continue
            label = box.after.line
            texts[label] = f"{texts[box.line]} {texts[label]}"
            around_both = union(boxes[[box.line, label]].tolist())
            quads[label] = from_upright(as_quads(np.array([around_both])), page.frame)[0]
            joined.add(box.line)
    kept = [line for line in range(len(texts)) if line not in joined]
    return replace(page, texts=[texts[line] for line in kept], quads=quads[kept])


def _neighbour(boxes: Ints, line: int, direction: int) -> _Neighbour | None:
    """The nearest line in the same row, to the right if `direction` is 1 and to the left if it is -1."""
    left, top, right, bottom = boxes.T
    height = np.maximum(bottom - top, bottom[line] - top[line])
    gaps = (left - right[line] if direction > 0 else left[line] - right) / height
    offsets = np.abs(top + bottom - top[line] - bottom[line]) / 2 / height
    is_on_that_side = direction * (left + right - left[line] - right[line]) > 0
    is_near = (offsets < LEVEL_TOLERANCE) & (gaps > -MAX_LABEL_OVERLAP) & (gaps < MAX_LABEL_GAP)
    near = np.flatnonzero(is_on_that_side & is_near)
    if not len(near):
        return None
    nearest = int(near[np.argmin(gaps[near] + offsets[near])])
    return _Neighbour(nearest, float(gaps[nearest]))


def _runs(left_to_right: list[_TickBox]) -> list[list[_TickBox]]:
    """Groups the boxes that have only a line of text between them, which may be the label of either."""
    runs: list[list[_TickBox]] = []
    run_before: dict[int, list[_TickBox]] = {}  # by the line that follows it
    for box in left_to_right:
        run = run_before.pop(box.before.line, []) if box.before else []
        if not run:
            runs.append(run)
        run.append(box)
        if box.after:
            run_before[box.after.line] = run
    return runs


def _labels_come_first(run: list[_TickBox], page: ExtractedPage) -> bool:
    """A run that starts or ends with a box tells by that. With text at both ends, the nearer side has the labels."""
    first, last = run[0].before, run[-1].after
    if first is None or last is None:
        return first is not None
    if page.texts[first.line].endswith(_ENDS_OF_A_QUESTION) and not page.texts[last.line].endswith(_ENDS_OF_A_QUESTION):
        return False
    return bool(np.mean([box.after.gap - box.before.gap for box in run if box.before and box.after]) > MIN_NEARER)


def _is_in_grid(box: _TickBox, page: ExtractedPage) -> bool:
    """Of two boxes side by side, as under "Yes" and "No", neither has the text after them to itself."""
    return box.before is not None and page.texts[box.before.line] in _BOXES
