"""Evidence that is chosen after the reader has had a first look: a region that it points at, or lines in doubt."""

from collections.abc import Sequence

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box, Floats
from qcuegraph.graph.page import Page
from qcuegraph.selection.cuttings import TooMuchToCut, require_few
from qcuegraph.selection.evidence import Detection, Evidence, ObjectEvidence, Role, TextEvidence, window_around
from qcuegraph.selection.whole_things import WholeThings

FINE_PRINT = 0.8  # of the page's usual line height
REGION_MARGIN = 0.02  # of the page's sides, since a reader points only roughly


def around_region(page: Page, box: Box, scores: Floats) -> Evidence:
    """A window with a margin, which cuts no line whose middle it holds. `scores` are those of the page's lines."""
    frame = page.frame
    window = boxes.pad(box, round(REGION_MARGIN * frame.width), round(REGION_MARGIN * frame.height), *frame.box[2:])
    nodes = nodes_within(page, window)
    if not nodes or page.content != "text":
        return ObjectEvidence(window, [Detection("region", box, 1)], None, [0])
    window = boxes.union([window, page.box_around(nodes)])
    return TextEvidence(window, scores, None, roles=dict.fromkeys(nodes, "evidence"))


def around_lines(page: Page, nodes: Sequence[int]) -> TextEvidence:
    """Each line's whole thing, so that the reader sees what a value is. The page, where that is too much."""
    scores, things = np.zeros(len(page), np.float32), WholeThings.on(page)
    try:
        found = list(dict.fromkeys(map(things.of, nodes)))
        shown = {node for thing in found for node in thing.shown_nodes}
        require_few(shown)
    except TooMuchToCut:
        return TextEvidence(page.frame.box, scores, None)
    cuttings = list(dict.fromkeys(cutting for thing in found for cutting in thing.cuttings))
    window = window_around(page, boxes.union(page.frame.box_on_page(cutting.box) for cutting in cuttings))
    # A view is sized for the lines that have roles. Fine print that is in doubt must not be outvoted by its labels.
    fine_print = [node for node in nodes if page.letter_heights[node] < FINE_PRINT * page.text_height]
    roles: dict[int, Role] = dict.fromkeys(fine_print or sorted(shown), "evidence")
    return TextEvidence(window, scores, None, roles=roles, cuttings=cuttings)


def nodes_within(page: Page, box: Box) -> list[int]:
    """The lines whose middles are in a box of the page."""
    line_boxes = page.boxes[: len(page)]
    middles = (line_boxes[:, :2] + line_boxes[:, 2:]) / 2
    found: list[int] = np.flatnonzero(((middles >= box[:2]) & (middles <= box[2:])).all(axis=1)).tolist()
    return found
