"""Where a cap leaves no room for whole things: takes the likeliest lines, each with the few that say what it is."""

import numpy as np

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relation, Surroundings
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.selection.evidence import Group

MAX_LINES = 40
MIN_LINE_PROBABILITY = 0.002
LIKELY = 0.08  # from this probability a line brings its sentence, its key, and the rest of its field

MAX_FIELD_LINES = 14  # of a value that runs over several lines, as an address does
MAX_FIELD_GAP = 1.2  # text heights between two of them
MAX_OPTIONS = 40

_NUMERIC = bits(Kind.NUMERIC)
_HAS_KEY = bits(Kind.KEY, Kind.KEY_AND_VALUE)
_MAY_SAY_WHAT_IT_IS = Surroundings(
    every=[
        Relation.LEFT,
        Relation.ROW_LABEL,
        Relation.COLUMN_LABEL,
        Relation.COLUMN_HEADER,
        Relation.PREVIOUS,
        Relation.NEXT,
        Relation.HEADING,
    ],
    nearest=[Relation.ABOVE, Relation.RIGHT, Relation.BELOW],
)


def likeliest_lines(ranking: RequestRanking, wanted_probability: float) -> list[int]:
    """The best lines, until they hold the wanted probability. There is at least one, unless the page has none."""
    order = (-ranking.probabilities).argsort()[:MAX_LINES]
    probabilities = ranking.probabilities[order]
    enough = int(probabilities.cumsum().searchsorted(wanted_probability)) + 1
    worth_showing = np.count_nonzero(probabilities >= MIN_LINE_PROBABILITY)
    nodes: list[int] = order[: max(1, min(enough, worth_showing))].tolist()
    return nodes


def expand(ranking: RequestRanking, nodes: list[int]) -> list[Group]:
    """Each of the nodes with its context."""
    page, relevance = ranking.page, ranking.relevance
    groups = []
    for node, surroundings in zip(nodes, page.relations.surroundings(nodes, _MAY_SAY_WHAT_IT_IS), strict=True):
        is_likely = ranking.probabilities.item(node) >= LIKELY
        is_number = _is_numeric(page, node)
        is_cell = is_number and _is_in_table_row(page, node)
        context = []
        if is_number or is_likely:
            context += page.relations.nearest_by_each(node, Relation.ROW_LABEL)
        if is_cell:
            context += _column_headers(page, node, relevance)
        if is_likely:
            context += _rest_of_phrase(page, node, may_be_key=bool(relevance[node]) and not is_cell)
            context += _other_options(page, node)
            context += _rest_of_field(page, node, relevance)
        context += _matching_neighbours(node, surroundings, relevance)
        groups.append(Group(node, context))
    return groups


def _is_numeric(page: Page, node: int) -> bool:
    return bool(page.kinds.item(node) & _NUMERIC)


def _has_key(page: Page, node: int) -> bool:
    return bool(page.kinds.item(node) & _HAS_KEY)


def _is_in_table_row(page: Page, node: int) -> bool:
    """A line with only one other to its left is a key's value."""
    relations = page.relations
    return relations.nearest(node, Relation.RIGHT) is not None or len(relations.neighbours(node, Relation.LEFT)) > 1


def _column_headers(page: Page, cell: int, relevance: list[int]) -> list[int]:
    """The likeliest headers, unless one matches the question. `_matching_neighbours` brings that one."""
    for header in page.relations.neighbours(cell, Relation.COLUMN_LABEL, Relation.COLUMN_HEADER):
        if relevance[header]:
            return []
    return page.relations.nearest_by_each(cell, Relation.COLUMN_HEADER, Relation.COLUMN_LABEL)


def _rest_of_phrase(page: Page, node: int, may_be_key: bool) -> list[int]:
    """The lines before and after in the paragraph, the key to the left, and for a key, the value to its right."""
    lines = page.relations.nearest_by_each(node, Relation.PREVIOUS, Relation.NEXT)
    left = page.relations.nearest(node, Relation.LEFT)
    if left is not None and not _is_numeric(page, left):  # another column's number would only mislead
        lines.append(left)
    if may_be_key:
        lines += page.relations.nearest_by_each(node, Relation.RIGHT)
    return lines


def _other_options(page: Page, node: int) -> list[int]:
    """Every option of a line's group, since the ticked one is not the one that matches."""
    block = page.block_of.get(node)
    return [other for other in block.nodes[:MAX_OPTIONS] if other != node] if block and block.kind == "options" else []


def _rest_of_field(page: Page, node: int, relevance: list[int]) -> list[int]:
    """A value that a matching key introduces runs down to the next key or gap, however many lines that is."""
    possible_keys = [node, *page.relations.nearest_by_each(node, Relation.LEFT, Relation.ABOVE)]
    if not any(relevance[line] and _has_key(page, line) for line in possible_keys):
        return []
    field = [node]
    while len(field) < MAX_FIELD_LINES:
        below = page.relations.nearest(field[-1], Relation.BELOW)
        if below is None or _starts_another_field(page, below, after=field[-1]):
            break
        field.append(below)
    return field[1:]


def _starts_another_field(page: Page, line: int, after: int) -> bool:
    _, top, _, _ = page.upright_box_of[line]
    _, _, _, bottom_before = page.upright_box_of[after]
    if top - bottom_before > MAX_FIELD_GAP * page.letter_heights[line]:
        return True
    return any(_has_key(page, node) for node in [line, *page.relations.nearest_by_each(line, Relation.LEFT)])


def _matching_neighbours(node: int, surroundings: list[int], relevance: list[int]) -> list[int]:
    """The neighbours that each match a part of the question that the line and those before them do not."""
    matched, lines = relevance[node], []
    for line in surroundings:
        if relevance[line] & ~matched:
            matched |= relevance[line]
            lines.append(line)
    return lines
