"""What a block is shown with: its headings, and the neighbours that may say what it is."""

import math

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.structure import Block

MAX_BLOCK_LINES = 14  # of a longer block, this many are shown around the line
SHORT_BLOCK_LINES = 5  # a neighbouring block with no more is shown whole. Of a longer one, the nearest line is
MAX_LABEL_WORDS = 5
MAX_LEAD_IN_STEPS = 8  # up a list, to the sentence that introduces it

# In text heights.
REACH_UP = 2.5
REACH_FURTHER_UP = 0.8  # from that neighbour, where the two stand in one stack
REACH_DOWN = 2.0
REACH_ACROSS = 4  # to a neighbour that is neither this line's key nor its value
REACH_TO_TITLE = 15
TALL_TITLE = 1.15

_CONTACT = bits(Kind.PHONE, Kind.WEB, Kind.KEY_PHONE, Kind.KEY_FAX)
_FIGURE = bits(Kind.NUMERIC, Kind.MONEY, Kind.PERCENT)
_STARTS_ITEM = bits(Kind.BULLET, Kind.NOTE)


def own_nodes(block: Block, node: int) -> list[int]:
    """The block's lines or, of a long one, those around this line."""
    start = max(0, min(block.nodes.index(node) - MAX_BLOCK_LINES // 2, len(block.nodes) - MAX_BLOCK_LINES))
    return block.nodes[start : start + MAX_BLOCK_LINES]


def parts_around(page: Page, block: Block, nodes: list[int]) -> list[list[int]]:
    """`nodes` are the block's lines that are shown."""
    if block.kind == "paragraph" and not _is_label(page, nodes[0]):
        return [block.heading, *_around_text(page, nodes), _section_title(page, nodes[0])]
    has_figure = any(page.kinds.item(node) & _FIGURE for node in nodes)
    unit = (page.kinds & bits(Kind.UNIT)).nonzero()[0][:1].tolist() if has_figure else []
    return [block.heading, *_around_field(page, block, nodes), _section_title(page, nodes[0]), unit]


def with_short_block(page: Page, node: int) -> list[int]:
    block = page.block_of.get(node)
    return block.nodes if block and len(block.nodes) <= SHORT_BLOCK_LINES else [node]


def address_over(page: Page, node: int) -> list[int]:
    """The address that a phone number or an email address ends, which says whose it is. Empty for any other line."""
    if page.kinds.item(node) & _CONTACT:
        for above in _within_reach(page, [node], Relation.ABOVE, REACH_UP):
            if (block := page.block_of.get(above)) and block.kind == "address":
                return own_nodes(block, above)
    return []


def _section_title(page: Page, node: int) -> list[int]:
    """The nearest heading over a line that stands out, since on a form the nearest of all is only a label."""
    _, top, right, _ = page.upright_box_of[node]
    lefts, tops, _, _ = page.upright_boxes[: len(page)].T
    is_over = (lefts < right) & (tops < top) & (tops > top - REACH_TO_TITLE * page.text_height)

    def starts_title(line: int) -> bool:
        block = page.block_of.get(line)
        if block is None or block.kind != "heading" or block.nodes[0] != line:
            return False
        return page.texts[line].isupper() or page.letter_heights[line] > TALL_TITLE * page.text_height

    titles = [page.block_of[line].nodes for line in filter(starts_title, np.flatnonzero(is_over).tolist())]
    return max(titles, key=lambda nodes: (page.top_of(nodes[0]), nodes), default=[])


def _around_text(page: Page, nodes: list[int]) -> list[list[int]]:
    """Its number or its label in the margin, the sentence that introduces its list, or the list that it opens."""
    parts = [[left] for left in _within_reach(page, nodes[:1], Relation.LEFT, REACH_ACROSS) if _is_label(page, left)]
    line = nodes[0]
    for _ in range(MAX_LEAD_IN_STEPS):
        above = next(iter(_within_reach(page, [line], Relation.ABOVE, REACH_UP)), None)
        if above is None:
            break
        is_lead_in = page.texts[above].endswith(":") or (line == nodes[0] and not _ends_sentence(page, above))
        if is_lead_in:
            parts.append(with_short_block(page, above))
        if is_lead_in or not page.kinds.item(line) & _STARTS_ITEM:
            break
        line = page.block_of[above].nodes[0] if above in page.block_of else above
    if not _ends_sentence(page, nodes[-1]):
        parts += [with_short_block(page, node) for node in _within_reach(page, nodes[-1:], Relation.BELOW, REACH_DOWN)]
    return parts


def _around_field(page: Page, block: Block, nodes: list[int]) -> list[list[int]]:
    """A form may put a value's label on any side of it, so each close neighbour comes too."""
    without_key = [] if block.kind in ("key_value", "options") else nodes
    found = [
        *_within_reach(page, nodes, Relation.LEFT, REACH_ACROSS),
        *_within_reach(page, nodes, Relation.RIGHT, REACH_ACROSS),
        *_label_in_margin(page, nodes[0]),
        *_within_reach(page, without_key[:2], Relation.LEFT),
        *_within_reach(page, without_key[:1], Relation.ROW_LABEL),
    ]
    found += address_over(page, nodes[0])
    if block.kind in ("heading", "options"):
        found += _within_reach(page, nodes, Relation.RIGHT)
    above = _within_reach(page, nodes, Relation.ABOVE, REACH_UP)
    first_lines_above = [with_short_block(page, node)[0] for node in above if node not in nodes]
    found += above + _within_reach(page, first_lines_above, Relation.ABOVE, REACH_FURTHER_UP)
    found += _within_reach(page, without_key, Relation.BELOW, REACH_DOWN)
    return [with_short_block(page, node) for node in dict.fromkeys(found) if node not in nodes]


def _label_in_margin(page: Page, node: int) -> list[int]:
    """A label to the left of one of the lines stacked over this one, as "Venue:" is to a name and its address."""
    for _ in range(SHORT_BLOCK_LINES):
        if left := _within_reach(page, [node], Relation.LEFT):
            return left if _is_label(page, left[0]) else []
        if not (above := _within_reach(page, [node], Relation.ABOVE, REACH_FURTHER_UP)):
            break
        node = above[0]
    return []


def _within_reach(page: Page, nodes: list[int], relation: Relation, reach: float = math.inf) -> list[int]:
    """Each line's nearest neighbour, if no more than `reach` text heights lie between them."""
    box_of, found = page.upright_box_of, []
    for node in nodes:
        neighbour = page.relations.nearest(node, relation)
        if neighbour is not None and boxes.gap(box_of[node], box_of[neighbour]) <= reach * page.text_height:
            found.append(neighbour)
    return found


def _is_label(page: Page, node: int) -> bool:
    return page.texts[node].count(" ") < MAX_LABEL_WORDS


def _ends_sentence(page: Page, node: int) -> bool:
    return page.texts[node].rstrip("\"”’')").endswith((".", "。", "!", "?"))
