"""Where a cap leaves no room for whole things: groups of lines become evidence, with one window."""

from collections.abc import Sequence

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.selection.evidence import (
    Group,
    Role,
    TextEvidence,
    brought_by,
    each_alone,
    window_around,
    with_companions,
)
from qcuegraph.selection.expand import expand, likeliest_lines

PADDING_KEPT = (0.75, 0.5, 0.25)  # shares of its padding that are tried in turn where the window is past its cap
WINDOW_STARTS = 3  # under a cap on area, a window is grown from each of this many of the best lines
WANTED_PROBABILITY = 0.8  # lines are taken, best first, until they hold this much. More distracts a weak reader


def choose_lines(ranking: RequestRanking, max_area: float | None = None) -> TextEvidence:
    """The likeliest lines with their context. `max_area` caps the window, as a share of the page."""
    groups = expand(ranking, likeliest_lines(ranking, WANTED_PROBABILITY))
    if not groups:
        return TextEvidence.of_whole_page(ranking.page, ranking.probabilities)
    if max_area is not None:
        groups = _best_within(ranking, groups, max_area * ranking.page.frame.area)
    return compose(ranking, groups, max_area)


def compose(ranking: RequestRanking, groups: Sequence[Group], max_area: float | None = None) -> TextEvidence:
    """The evidence that shows these groups, of which there must be at least one."""
    page, relevance = ranking.page, ranking.relevance
    roles: dict[int, Role] = {group.node: "evidence" for group in groups}
    for node in brought_by(groups):
        roles[node] = "anchor" if relevance[node] else "context"
    pieces = with_companions(page, roles)
    window = window_around(page, page.box_around(pieces))
    if max_area is not None and boxes.area(window) > max_area * page.frame.area:
        window = _trimmed(window, page.box_around(roles), max_area * page.frame.area)
        pieces = [piece for piece in pieces if piece in roles or boxes.contains(window, page.box_of[piece])]
    return TextEvidence(window, ranking.probabilities, None, groups, roles, each_alone(page, pieces))


def _best_within(ranking: RequestRanking, groups: list[Group], max_pixels: float) -> list[Group]:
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
