"""The paper's controls and oracles: other evidence for the same question."""

from dataclasses import replace
from itertools import islice

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box
from qcuegraph.pipeline.look import Look
from qcuegraph.selection import paper
from qcuegraph.selection.evidence import Evidence

CENTRE_AREA = 0.431  # as in the paper's Table 1


def question_only(look: Look) -> Evidence:
    """The best two anchors, without the graph."""
    lexical = paper.score(look.page, look.question)
    return _composed(look, [paper.region_of(look.page, node) for node in paper.anchors(lexical, lexical)[:2]])


def graph_only(look: Look) -> Evidence:
    """The best connected line and its neighbours, whatever the question."""
    return _composed(look, [paper.expand(look.page, node) for node in np.argsort(-look.page.centrality)[:1].tolist()])


def candidates(look: Look, count: int) -> list[Evidence]:
    """The paper's best regions, each alone."""
    lexical = paper.score(look.page, look.question)
    anchors = paper.anchors(lexical + paper.TIE_BREAK * look.page.centrality, lexical)
    regions = islice(paper.suppress(paper.expand(look.page, anchor) for anchor in anchors), count)
    return [_composed(look, [region]) for region in regions] or [look.evidence]


def anti_region(look: Look) -> Evidence:
    """A window of the same size in the corner farthest from the chosen one."""
    x0, y0, x1, y1 = look.evidence.box
    width, height = look.page.frame.width, look.page.frame.height
    x, y = (0 if x0 + x1 > width else width - (x1 - x0)), (0 if y0 + y1 > height else height - (y1 - y0))
    return window(look, (x, y, x + x1 - x0, y + y1 - y0))


def centre(look: Look) -> Evidence:
    width, height = look.page.frame.width, look.page.frame.height
    dx, dy = (-int(side * (1 - CENTRE_AREA**0.5) / 2) for side in (width, height))
    return window(look, boxes.pad(look.page.frame.box, dx, dy, width, height))


def window(look: Look, box: Box) -> Evidence:
    return replace(look.evidence, box=box)


def as_text(look: Look) -> str:
    """The page's lines with their places, in hundredths of the page, for the probe without pixels."""
    page = look.page
    places = page.boxes[: len(page), :2] * 100 // (page.frame.width, page.frame.height)
    return "\n".join(f"({x},{y}) {text}" for (x, y), text in zip(places.tolist(), page.texts, strict=True))


def _composed(look: Look, regions: list[paper.Region]) -> Evidence:
    if not regions:
        return look.evidence
    return paper.compose(look.page, regions, paper.PADDING, np.zeros(len(look.page)), "anchored")
