"""The paper's controls and oracles: other selections for the same question."""

from dataclasses import replace
from itertools import islice

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.selection import paper
from qcuegraph.selection.evidence import Group, ObjectEvidence, Selection

CENTRE_AREA = 0.431  # as in the paper's Table 1


def question_only(observation: PlannedObservation) -> Selection:
    """The best anchors, without the graph."""
    scores = paper.score(observation.page, observation.request)
    anchors = paper.anchors(paper.AnchorRanking(observation.page, scores, int(np.count_nonzero(scores))))
    return _showing(observation, [Group(anchor, []) for anchor in anchors[: paper.TOP_K]])


def graph_only(observation: PlannedObservation) -> Selection:
    """The best connected line and its neighbours, whatever the question."""
    page = observation.page
    return _showing(observation, [paper.expand(page, node) for node in np.argsort(-page.centrality)[:1].tolist()])


def single_regions(observation: PlannedObservation, count: int) -> list[Selection]:
    """The paper's best regions, each alone."""
    regions = islice(paper.regions(paper.rank(observation.page, observation.request)), count)
    return [_showing(observation, [region]) for region in regions] or [observation.selection]


def anti_region(observation: PlannedObservation) -> Selection:
    """A window of the same size in the corner farthest from the chosen one."""
    x0, y0, x1, y1 = observation.selection.evidence.box
    frame, width, height = observation.page.frame, x1 - x0, y1 - y0
    left = 0 if x0 + x1 > frame.width else frame.width - width
    top = 0 if y0 + y1 > frame.height else frame.height - height
    return window(observation, (left, top, left + width, top + height))


def centre(observation: PlannedObservation) -> Selection:
    """The middle of the page, whatever the question."""
    frame = observation.page.frame
    dx, dy = (int(side * (1 - CENTRE_AREA**0.5) / 2) for side in (frame.width, frame.height))
    return window(observation, boxes.pad(frame.box, -dx, -dy, frame.width, frame.height))


def window(observation: PlannedObservation, box: Box) -> Selection:
    """The same selection with another box."""
    evidence = replace(observation.selection.evidence, box=box)
    if isinstance(evidence, ObjectEvidence):
        evidence = replace(evidence, crops=())
    return replace(observation.selection, evidence=evidence)


def as_text(page: Page) -> str:
    """The page's lines with their places, in hundredths of the page, for the probe without pixels."""
    places = page.boxes[: len(page), :2] * 100 // (page.frame.width, page.frame.height)
    return "\n".join(f"({x},{y}) {text}" for (x, y), text in zip(places.tolist(), page.texts, strict=True))


def _showing(observation: PlannedObservation, regions: list[Group]) -> Selection:
    if not regions:
        return observation.selection
    evidence = paper.compose(paper.rank(observation.page, observation.request), regions)
    return Selection(observation.selection.pages, evidence, "anchored")
