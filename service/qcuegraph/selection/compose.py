"""The `auto` policy's composition: groups of lines become evidence, with one window and a probability."""

import math
from collections.abc import Sequence

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.ranking.ranker import LineRanking
from qcuegraph.selection.evidence import Group, Role, TextEvidence, brought_by, with_companions
from qcuegraph.selection.expand import expand, likeliest_lines

PADDING = 0.5  # text heights around the window
PADDING_KEPT = (0.75, 0.5, 0.25)  # shares of it that are tried in turn where the window is past its cap
WINDOW_STARTS = 3  # under a cap on area, a window is grown from each of this many of the best lines

# Added to the log odds of the lines shown. An answer often stands in several places, and showing one is enough.
LOG_ODDS_OFFSET = 1.0
_TINY = 1e-4  # keeps log odds finite


def choose_lines(ranking: LineRanking, wanted_probability: float, max_area: float | None = None) -> TextEvidence:
    """The likeliest lines with their context. `max_area` caps the window, as a share of the page."""
    groups = expand(ranking, likeliest_lines(ranking, wanted_probability))
    if not groups:
        return TextEvidence(ranking.page.frame.box, ranking.probabilities, probability=1.0)
    if max_area is not None:
        groups = _best_within(ranking, groups, max_area * ranking.page.frame.area)
    return compose(ranking, groups, max_area)


def compose(ranking: LineRanking, groups: Sequence[Group], max_area: float | None = None) -> TextEvidence:
    """The evidence that shows these groups, of which there must be at least one."""
    page, relevance = ranking.page, ranking.matches.relevance_masks()
    roles: dict[int, Role] = {group.node: "evidence" for group in groups}
    for node in brought_by(groups):
        roles[node] = "anchor" if relevance[node] else "context"
    pieces = with_companions(page, roles)
    margin = round(PADDING * page.text_height)
    window = boxes.pad(page.box_around(pieces), margin, margin, page.frame.width, page.frame.height)
    if max_area is not None and boxes.area(window) > max_area * page.frame.area:
        window = _trimmed(window, page.box_around(roles), max_area * page.frame.area)
        pieces = [piece for piece in pieces if piece in roles or boxes.contains(window, page.box_of[piece])]
    probability = _calibrated(float(ranking.probabilities.take(list(roles)).sum()))
    return TextEvidence(window, ranking.probabilities, probability, groups, roles, pieces)


def _calibrated(probability_shown: float) -> float:
    shown = min(max(probability_shown, _TINY), 1 - _TINY)
    return 1 / (1 + math.exp(-math.log(shown / (1 - shown)) - LOG_ODDS_OFFSET))


def _best_within(ranking: LineRanking, groups: list[Group], max_pixels: float) -> list[Group]:
    """The groups of the window that holds the most probability within the cap."""
    windows = [_grown(ranking.page, first, groups, max_pixels) for first in groups[:WINDOW_STARTS]]
    held = [sum(ranking.probabilities.item(group.node) for group in window) for window in windows]
    return windows[held.index(max(held))]


def _grown(page: Page, first: Group, groups: list[Group], max_pixels: float) -> list[Group]:
    """Starts from one line, which is never cut, and adds each further line that keeps the window within the cap."""
    window, taken = page.box_of[first.node], []
    for group in [first, *(group for group in groups if group is not first)]:
        fitting = []
        for node in [group.node, *group.context]:
            wider = boxes.union([window, page.box_of[node]])
            if boxes.area(wider) <= max_pixels or node == first.node:
                window = wider
                fitting.append(node)
            elif node == group.node:  # its context is of no use without it
                break
        if fitting:
            taken.append(Group(group.node, fitting[1:]))
    return taken


def _trimmed(window: Box, lines: Box, max_pixels: float) -> Box:
    """Gives up the margin around the lines, as far as the cap demands."""
    for kept in PADDING_KEPT:
        x0, y0, x1, y1 = (inner + int(kept * (outer - inner)) for inner, outer in zip(lines, window, strict=True))
        if boxes.area((x0, y0, x1, y1)) <= max_pixels:
            return x0, y0, x1, y1
    return lines
