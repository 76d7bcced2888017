"""The `auto` policy: rank the lines, take the likely ones with their keys and headers, and gate."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Edge
from qcuegraph.selection.evidence import Evidence, Reason, Role, unfit_for_lines, whole_page, with_companions
from qcuegraph.selection.gate import MIN_CONFIDENCE, gate
from qcuegraph.selection.question import Question
from qcuegraph.selection.ranker import Ranker, Ranking

# Lines are taken, best first, until this share of the probability is shown. More costs tokens and distracts a reader.
MASS, UNGATED_MASS = 0.88, 0.8
MAX_LINES = 40
MIN_CHANCE = 0.002
LIKELY = 0.08  # from this chance a line brings the rest of its sentence, and its whole key
# Under a budget, fewer lines are shown larger. A reader's accuracy goes about as this power of the text's size.
FEWER, CLARITY_POWER = (9, 5, 3, 2, 1), 0.8
MAX_FIELD_LINES, FIELD_GAP = 14, 1.2  # of a value that runs over lines, and the text heights that end it
PADDING = 0.5  # text heights around the window
# Confidence is a logistic function of the log odds of the probability shown.
SLOPE, INTERCEPT = 1.0, 1.0

_KEYS = [
    row
    for edge in (Edge.LEFT, Edge.ROW_START, Edge.LABEL, Edge.HEADER, Edge.PREVIOUS, Edge.NEXT, Edge.HEADING)
    for row in range(edge.rows.start, edge.rows.stop)
] + [Edge.ABOVE, Edge.RIGHT, Edge.BELOW]
_VALUE = bits(Kind.NUMERIC)
_KEYED = bits(Kind.KEY, Kind.KEY_AND_VALUE)


@dataclass(frozen=True, slots=True)
class Group:
    """A line that may be the evidence, and those that say what it is."""

    node: int
    context: list[int]


def select(
    page: Page,
    question: Question,
    ranker: Ranker,
    *,
    gated: bool = True,
    max_area: float | None = None,
    clarity: Callable[[Evidence], float] | None = None,
) -> Evidence:
    """`clarity` says how large evidence could be shown within a token budget; from 1, larger gains nothing."""
    if not len(page):
        return whole_page(page, unfit_for_lines(page) or "no_text", np.zeros(0, np.float32), 1.0)
    ranking = ranker.rank(page, question)
    groups = expand(page, ranking, likeliest(ranking, MASS if gated else UNGATED_MASS))
    if max_area is not None:
        groups = within_area(page, ranking, groups, max_area)
    evidence = compose(page, ranking, groups, max_area)
    if gated and (doubt := gate(page, question, ranking, evidence)):
        return whole_page(page, doubt, ranking.chances, 1.0)
    if clarity is None:
        return evidence
    best, most = evidence, -1.0
    for count in [len(groups), *(count for count in FEWER if count < len(groups))]:
        fewer = evidence if count == len(groups) else compose(page, ranking, groups[:count], max_area)
        if (confidence := fewer.confidence or 0) <= most:  # even at full size it could not win
            break
        if (worth := confidence * min(1, clarity(fewer)) ** CLARITY_POWER) > most:
            best, most = fewer, worth
    return replace(best, reason="token_budget") if gated and (best.confidence or 0) < MIN_CONFIDENCE else best


def likeliest(ranking: Ranking, mass: float) -> list[int]:
    order = np.argsort(-ranking.chances)[:MAX_LINES]
    chances = ranking.chances[order]
    count = min(int(chances.cumsum().searchsorted(mass)) + 1, np.count_nonzero(chances >= MIN_CHANCE))
    nodes: list[int] = order[: max(1, count)].tolist()
    return nodes


def expand(page: Page, ranking: Ranking, nodes: list[int]) -> list[Group]:
    """A bare value brings its row label and column header. Any line brings the neighbours that match the question."""
    masks, all_kinds, none = ranking.features.masks, ranking.layout.kinds, len(page)
    groups = []
    for node, edges, kinds, chance in zip(
        nodes, page.edges[:, nodes].T.tolist(), page.kinds[nodes].tolist(), ranking.chances[nodes].tolist(), strict=True
    ):
        context = [edges[Edge.ROW_START]] if kinds & _VALUE or chance >= LIKELY else []
        is_cell = kinds & _VALUE and (edges[Edge.LEFT + 1] != none or edges[Edge.RIGHT] != none)
        if is_cell and not any(masks[header] for header in edges[Edge.LABEL : Edge.NEAR]):
            context += [edges[Edge.HEADER], edges[Edge.LABEL]]
        if chance >= LIKELY:
            context += [edges[Edge.PREVIOUS], edges[Edge.NEXT]]
            if not all_kinds[edges[Edge.LEFT]] & _VALUE:  # another column's number would only mislead
                context.append(edges[Edge.LEFT])
            if masks[node] and not is_cell:  # it may be the key, with its value beside it
                context.append(edges[Edge.RIGHT])
            context += _choices(page, node) + _rest_of_field(page, ranking, node)
        matched = masks[node]
        for row in _KEYS:
            if masks[edges[row]] & ~matched:
                matched |= masks[edges[row]]
                context.append(edges[row])
        groups.append(Group(node, [other for other in context if other != none]))
    return groups


def _rest_of_field(page: Page, ranking: Ranking, node: int) -> list[int]:
    """A value that a matched key introduces runs down to the next key or gap, however many lines that is."""
    kinds, masks = ranking.layout.kinds, ranking.features.masks
    keys = (node, page.edges.item(Edge.LEFT, node), page.edges.item(Edge.ABOVE, node))
    if not any(masks[key] and kinds[key] & _KEYED for key in keys):
        return []
    lines = [node]
    while len(lines) < MAX_FIELD_LINES and (below := page.neighbour(lines[-1], Edge.BELOW)) is not None:
        gap = page.upright_of[below][1] - page.upright_of[lines[-1]][3]
        if (
            gap > FIELD_GAP * page.letter_heights[below]
            or (kinds[below] | kinds[page.edges[Edge.LEFT, below]]) & _KEYED
        ):
            break
        lines.append(below)
    return lines[1:]


def _choices(page: Page, node: int) -> list[int]:
    """Every option in a run of tick boxes at or beside a line, since the ticked one is not the one that matches."""
    found = [node]
    for line in found if page.options else ():
        beside = (page.neighbour(line, edge) for edge in (Edge.RIGHT, Edge.BELOW, Edge.LEFT, Edge.ABOVE))
        found += [other for other in beside if other in page.options and other not in found and len(found) < MAX_LINES]
    return found[1:] if len(found) > 2 or node in page.options else []


def within_area(page: Page, ranking: Ranking, groups: list[Group], max_area: float) -> list[Group]:
    """The groups of the window that holds the most probability, grown from each of the best few lines."""
    limit = max_area * page.frame.area

    def grown(first: Group) -> list[Group]:
        taken, window = [], page.box_of[first.node]
        for group in [first, *(group for group in groups if group is not first)]:
            kept = []
            for node in [group.node, *group.context]:
                wider = boxes.union([window, page.box_of[node]])
                if boxes.area(wider) <= limit or node == first.node:
                    window = wider
                    kept.append(node)
                elif node == group.node:
                    break
            if kept:
                taken.append(Group(group.node, kept[1:]))
        return taken

    return max(map(grown, islice(groups, 3)), key=lambda taken: sum(ranking.chances.item(g.node) for g in taken))


def compose(page: Page, ranking: Ranking, groups: list[Group], max_area: float | None) -> Evidence:
    masks = ranking.features.masks
    roles: dict[int, Role] = {group.node: "evidence" for group in groups}
    via = {node: group.node for group in reversed(groups) for node in group.context if node not in roles}
    roles |= {node: "anchor" if masks[node] else "context" for node in via}
    pieces = with_companions(page, roles)
    margin = round(PADDING * page.text_height)
    window = boxes.union(map(page.box_of.__getitem__, pieces))
    window = boxes.pad(window, margin, margin, page.frame.width, page.frame.height)
    if max_area is not None and boxes.area(window) > max_area * page.frame.area:
        window = _trimmed(window, boxes.union(page.box_of[node] for node in roles), max_area * page.frame.area)
        pieces = [piece for piece in pieces if piece in roles or boxes.union([window, page.box_of[piece]]) == window]
    shown = min(max(float(ranking.chances[list(roles)].sum()), 1e-4), 1 - 1e-4)
    confidence = 1 / (1 + math.exp(-SLOPE * math.log(shown / (1 - shown)) - INTERCEPT))
    reason: Reason = "anchored" if ranking.features.anchored else "inferred"
    return Evidence(reason, window, ranking.chances, confidence, roles, pieces, via)


def _trimmed(window: Box, lines: Box, limit: float) -> Box:
    """Gives up the margin around the lines, as far as the limit demands."""
    for kept in 0.75, 0.5, 0.25:
        x0, y0, x1, y1 = (inner + int(kept * (outer - inner)) for inner, outer in zip(lines, window, strict=True))
        if boxes.area((x0, y0, x1, y1)) <= limit:
            return x0, y0, x1, y1
    return lines
