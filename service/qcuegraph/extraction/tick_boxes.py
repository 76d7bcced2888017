"""Makes lines of a page's tick boxes, and puts each at the start of its label, as in "☑ Married"."""

from dataclasses import dataclass, replace

import numpy as np

from qcuegraph.extraction.box_states import TickBox, find_boxes
from qcuegraph.extraction.quads import from_upright
from qcuegraph.extraction.tracing import Tracing, trace
from qcuegraph.graph.boxes import Floats, Ints, as_quads, spans_middle, union
from qcuegraph.graph.page import ExtractedPage
from qcuegraph.graph.text import EMPTY_BOX, TICK_BOXES, TICKED_BOX

# In heights of the box or of the line beside it, whichever is greater.
MAX_LABEL_GAP = 1.6
MAX_LABEL_OVERLAP = 0.6  # both have margins
LEVEL_TOLERANCE = 0.55  # between their middles
MIN_NEARER = 0.2  # by which the text before a box must be nearer than the text after it, to be its label

BOX_MARGIN = 0.15  # in text heights, around a box, as OCR leaves one around letters

_TYPED_TICKS = frozenset("Xx×✓✔✗✘√●•■")
_ENDS_OF_A_QUESTION = (":", "?", "：", "？")


@dataclass(frozen=True)
class _Neighbour:
    line: int
    gap: float  # in heights


@dataclass(frozen=True)
class _LoneBox:
    """A line that is only a box, with the lines close before and after it in its row."""

    line: int
    before: _Neighbour | None
    after: _Neighbour | None


def find_tick_boxes(pixels: np.ndarray, text_px: float, angle: float = 0.0) -> tuple[Floats, list[str]]:
    """The (n, 4, 2) quads of the tick boxes in a page's pixels, and "☐" or "☑" for each. Those in doubt are left out.

    The page's lines are `text_px` high, with their margins, and stand at `angle`. They may have been painted out.
    """
    tracing = trace(pixels, text_px, angle)
    return tick_box_lines(find_boxes(tracing), tracing)


def tick_box_lines(found: list[TickBox], tracing: Tracing) -> tuple[Floats, list[str]]:
    """The quads on the page and the texts of the boxes whose state is sure."""
    sure = [each for each in found if each.text]
    boxes = np.array([each.box for each in sure]).reshape(-1, 4) + BOX_MARGIN * tracing.text_px * np.array(
        [-1, -1, 1, 1]
    )
    return tracing.to_page(boxes), [each.text for each in sure]


def join_tick_boxes(page: ExtractedPage) -> ExtractedPage:
    """Joins each line that is only "☐" or "☑" to the label that follows it.

    A box stays a line of its own where its label comes first, as in "Yes ☐ No ☑", and in a grid of boxes.
    A line inside a box is its tick if it is an "X" or the like. Any other shows that the box is only a frame.
    """
    if not any(text in TICK_BOXES for text in page.texts):
        return page
    page = _with_typed_ticks(page)
    lone = [line for line, text in enumerate(page.texts) if text in TICK_BOXES]
    boxes = page.frame.upright_boxes(page.quads)
    tick_boxes = [_LoneBox(line, _neighbour(boxes, line, -1), _neighbour(boxes, line, 1)) for line in lone]
    texts, quads, joined = list(page.texts), page.quads.copy(), set()
    for run in _runs(sorted(tick_boxes, key=lambda box: boxes[box.line, 0])):
        if _labels_come_first(run, page):
            continue
        for box in run:
            if box.after is None or _is_in_grid(box, page) or texts[box.after.line].startswith(TICK_BOXES):
                continue
            label = box.after.line
            texts[label] = f"{texts[box.line]} {texts[label]}"
            around_both = union(boxes[[box.line, label]].tolist())
            quads[label] = from_upright(as_quads(np.array([around_both])), page.frame)[0]
            joined.add(box.line)
    return _without(replace(page, texts=texts, quads=quads), joined)


def _without(page: ExtractedPage, lines: set[int]) -> ExtractedPage:
    return page.keeping([line for line in range(len(page.texts)) if line not in lines])


def _with_typed_ticks(page: ExtractedPage) -> ExtractedPage:
    """A PDF may draw an empty box, and set its tick as text or as a second box on top."""
    boxes, texts, dropped = page.frame.upright_boxes(page.quads), list(page.texts), set()
    widths = boxes[:, 2] - boxes[:, 0]
    for line in [line for line, text in enumerate(texts) if text in TICK_BOXES]:
        around = np.flatnonzero(spans_middle(boxes, boxes[line, None])[:, 0].all(axis=1)).tolist()
        if any(texts[other].startswith(TICK_BOXES) and texts[other] not in TICK_BOXES for other in around):
            dropped.add(line)  # it was found twice, and is with its label already
        is_inside = spans_middle(boxes[line, None], boxes)[0].all(axis=1) & (widths < 2 * widths[line])
        for inner in set(np.flatnonzero(is_inside).tolist()) - {line}:
            if line in dropped or inner in dropped:
                continue
            is_tick = texts[inner] in _TYPED_TICKS or texts[inner] == TICKED_BOX
            if is_tick:
                texts[line] = TICKED_BOX
            dropped.add(inner if is_tick or texts[inner] == EMPTY_BOX else line)
    return _without(replace(page, texts=texts), dropped)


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


def _runs(left_to_right: list[_LoneBox]) -> list[list[_LoneBox]]:
    """Groups the boxes that have only a line of text between them, which may be the label of either."""
    runs: list[list[_LoneBox]] = []
    run_before: dict[int, list[_LoneBox]] = {}  # by the line that follows it
    for box in left_to_right:
        run = run_before.pop(box.before.line, []) if box.before else []
        if not run:
            runs.append(run)
        run.append(box)
        if box.after:
            run_before[box.after.line] = run
    return runs


def _labels_come_first(run: list[_LoneBox], page: ExtractedPage) -> bool:
    """A run that starts or ends with a box tells by that. With text at both ends, the nearer side has the labels."""
    first, last = run[0].before, run[-1].after
    if first is None or last is None:
        return first is not None
    if page.texts[first.line].endswith(_ENDS_OF_A_QUESTION) and not page.texts[last.line].endswith(_ENDS_OF_A_QUESTION):
        return False
    return bool(np.mean([box.after.gap - box.before.gap for box in run if box.before and box.after]) > MIN_NEARER)


def _is_in_grid(box: _LoneBox, page: ExtractedPage) -> bool:
    """Of two boxes side by side, as under "Yes" and "No", neither has the text after them to itself."""
    return box.before is not None and page.texts[box.before.line] in TICK_BOXES
