"""The paper's document policy: score, expand, suppress, compose. Its gate is with the others, in `gate`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box, Floats
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relation
from qcuegraph.question.request import Request
from qcuegraph.selection.evidence import Group, Role, TextEvidence, brought_by, each_alone, with_companions

TOP_K = 2  # regions that are united
PADDING = 0.02  # of the page's width and height
CENTRALITY_WEIGHT = 0.01  # far below that of the weakest word, so that it only breaks ties
DUPLICATE_IOU = 0.6
RERANKED_REGIONS = 12  # that a utility scorer chooses among
MAX_ANCHORS = 1024  # that are expanded. It bounds the work where thousands of them give the same region


@dataclass(frozen=True, slots=True)
class AnchorRanking:
    """A page's lines, scored by the question's words."""

    page: Page
    scores: Floats  # (n,)
    anchor_count: int  # lines that match a word. They have the highest scores
    utility: Floats | None = None  # (n,) each line's chance of being evidence. Regions are re-ranked by their sum of it


def rank(page: Page, request: Request, utility: Floats | None = None) -> AnchorRanking:
    """Scores the lines by the question's words, and breaks ties by how many neighbours they have."""
    word_scores = score(page, request)
    scores = word_scores + CENTRALITY_WEIGHT * page.centrality
    return AnchorRanking(page, scores, int(np.count_nonzero(word_scores)), utility)


def choose_regions(ranking: AnchorRanking, k: int = TOP_K, padding: float = PADDING) -> TextEvidence:
    """One window around the best `k` regions."""
    best: Iterable[Group] = regions(ranking)
    if (utility := ranking.utility) is not None:
        shortlist = islice(best, max(k, RERANKED_REGIONS))
        best = sorted(shortlist, key=lambda region: -utility[[region.node, *region.context]].sum())
    return compose(ranking, list(islice(best, k)), padding)


def regions(ranking: AnchorRanking) -> Iterator[Group]:
    """The distinct regions, best first."""
    return suppress(ranking.page, (expand(ranking.page, anchor) for anchor in anchors(ranking)))


def score(page: Page, request: Request) -> Floats:
    """(n,) each line's fuzzy matches with the question's terms, the rarer the weightier."""
    if not len(page) or not request.whole.terms:
        return np.zeros(len(page), np.float32)
    by_word = page.vocabulary.match(request.whole.words)
    by_line = np.maximum.reduceat(by_word.take(page.word_ids, axis=1), page.word_starts, axis=1)
    lines_matching = np.add.reduce(by_line > 0, axis=1)
    rarity = np.log1p(len(page) / np.maximum(lines_matching, 1))
    return np.asarray(rarity @ by_line)


def anchors(ranking: AnchorRanking) -> list[int]:
    """The lines that match a word, best first. Where none does, all lines, the best connected first."""
    order: list[int] = (-ranking.scores).argsort(kind="stable")[: ranking.anchor_count or None][:MAX_ANCHORS].tolist()
    return order


def expand(page: Page, anchor: int) -> Group:
    """An anchor with its right and below neighbours, where a key's value tends to be."""
    return Group(anchor, page.relations.nearest_by_each(anchor, Relation.RIGHT, Relation.BELOW))


def suppress(page: Page, candidates: Iterable[Group]) -> Iterator[Group]:
    """Drops each region that nearly repeats an earlier one."""
    kept: list[Box] = []
    for region in candidates:
        box = page.box_around([region.node, *region.context])
        if all(boxes.iou(box, other) < DUPLICATE_IOU for other in kept):
            kept.append(box)
            yield region


def compose(ranking: AnchorRanking, chosen: Sequence[Group], padding: float = PADDING) -> TextEvidence:
    """Unites the regions and pads them. With none, it gives the whole page."""
    page, frame = ranking.page, ranking.page.frame
    if not chosen:
        return TextEvidence(frame.box, ranking.scores, probability=None)
    roles: dict[int, Role] = {region.node: "anchor" for region in chosen}
    roles |= dict.fromkeys(brought_by(chosen), "context")
    dx, dy = round(padding * frame.width), round(padding * frame.height)
    window = boxes.pad(page.box_around(roles), dx, dy, frame.width, frame.height)
    return TextEvidence(window, ranking.scores, None, chosen, roles, each_alone(page, with_companions(page, roles)))
