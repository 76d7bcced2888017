"""The paper's document policy: score, expand, suppress, compose, gate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box, Floats
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Edge
from qcuegraph.selection.evidence import Evidence, Reason, Role, unfit_for_lines, whole_page, with_companions
from qcuegraph.selection.question import Question

K = 2
PADDING = 0.02  # of the page's width and height
TIE_BREAK = 0.01  # weight of centrality; far below that of the weakest word
DUPLICATE_IOU = 0.6
RERANKED = 12  # regions that a utility scorer chooses among


@dataclass(frozen=True, slots=True)
class Region:
    nodes: tuple[int, ...]  # the anchor first
    box: Box


def select(
    page: Page,
    question: Question,
    *,
    k: int = K,
    padding: float = PADDING,
    gated: bool = True,
    utility: Floats | None = None,
) -> Evidence:
    """`utility` is each node's chance of being evidence. Given it, regions are ranked by their sum of it."""
    lexical = score(page, question)
    scores = lexical + TIE_BREAK * page.centrality
    if reason := gate(page, lexical, gated):
        return whole_page(page, reason, scores, None)
    regions: Iterable[Region] = suppress(expand(page, anchor) for anchor in anchors(scores, lexical))
    if utility is not None:
        regions = sorted(islice(regions, max(k, RERANKED)), key=lambda region: -utility[list(region.nodes)].sum())
    return compose(page, list(islice(regions, k)), padding, scores, "anchored" if lexical.any() else "no_anchor")


def score(page: Page, question: Question) -> Floats:
    """(n,) each line's fuzzy matches with the question's content words, the rarer the weightier."""
    if not len(page) or not question.terms:
        return np.zeros(len(page), np.float32)
    by_word = page.vocabulary.match(question.terms)
    by_line = np.maximum.reduceat(by_word.take(page.tokens, axis=1), page.starts, axis=1)
    rarity = np.log1p(len(page) / np.maximum(np.count_nonzero(by_line, axis=1), 1))
    return np.asarray(rarity @ by_line)


def anchors(scores: Floats, lexical: Floats) -> list[int]:
    """Best first. Where no word matched, that leaves the best connected lines."""
    order: list[int] = np.argsort(-scores, kind="stable")[: np.count_nonzero(lexical) or None].tolist()
    return order


def expand(page: Page, anchor: int) -> Region:
    neighbours = (page.neighbour(anchor, edge) for edge in (Edge.RIGHT, Edge.BELOW))
    return region_of(page, anchor, *(node for node in neighbours if node is not None))


def region_of(page: Page, *nodes: int) -> Region:
    return Region(nodes, boxes.union(page.box_of[node] for node in nodes))


def suppress(regions: Iterable[Region]) -> Iterator[Region]:
    kept: list[Box] = []
    for region in regions:
        if all(boxes.iou(region.box, other) < DUPLICATE_IOU for other in kept):
            kept.append(region.box)
            yield region


def compose(page: Page, regions: list[Region], padding: float, scores: Floats, reason: Reason) -> Evidence:
    roles: dict[int, Role] = {region.nodes[0]: "anchor" for region in regions}
    via = {node: region.nodes[0] for region in reversed(regions) for node in region.nodes if node not in roles}
    roles |= dict.fromkeys(via, "context")
    width, height = page.frame.width, page.frame.height
    united = boxes.union(region.box for region in regions)
    window = boxes.pad(united, round(padding * width), round(padding * height), width, height)
    return Evidence(reason, window, scores, None, roles, with_companions(page, roles), via)


def gate(page: Page, lexical: Floats, gated: bool) -> Reason | None:
    """Why the reader must get the full page, if it must."""
    if not len(page) or (gated and page.content == "unreadable"):
        return unfit_for_lines(page)
    if gated and not lexical.any():
        return "photo" if page.content == "photo" else "no_anchor"
    return None
