"""What a line must be shown with, whatever the question: its block or its row, and all that says what that is."""

import re
from dataclasses import dataclass
from functools import cached_property

from qcuegraph.graph import boxes
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.structure import Block, Row, Table
from qcuegraph.selection.cuttings import Cutting, cut_out, joined, pieces_of

SHORT_TABLE_ROWS = 3  # a table with no more is shown whole
MAX_BLOCK_LINES = 14  # of a longer block, this many are shown around the line
SHORT_BLOCK_LINES = 5  # a neighbouring block with no more is shown whole. Of a longer one, the nearest line is
TITLE_LINES, FOOTER_LINES = 4, 2
MAX_LEAD_IN_STEPS = 8  # up a list, to the sentence that introduces it
MIN_HEADED_SHARE = 0.75  # of a table's columns have headers that differ, or else its first row may be more of them
TALL_TITLE = 1.15  # times the text's height

# In text heights.
MAX_GAP_BETWEEN_PARTS = 6  # of one table, from the top of a row to the top of the next head
REACH_UP = 2.5
REACH_FURTHER_UP = 0.8  # from that neighbour, where the two stand in one stack
REACH_TO_TITLE = 15
REACH_DOWN = 2.0
REACH_ACROSS = 4  # to a neighbour that is neither this line's key nor its value

_FIGURE = bits(Kind.NUMERIC, Kind.MONEY, Kind.PERCENT)
_STARTS_ITEM = bits(Kind.BULLET, Kind.NOTE)
_MARK_AT_END = re.compile(r"([*†‡]+)|(?<=\S) ?[(\[](\d|[a-h])[)\]]|(?<=[a-z]{3})(\d)\b")
_MARK_AT_START = re.compile(r"([*†‡]+)|[(\[]?(\d|[a-h])\b")


@dataclass(frozen=True, eq=False)
class WholeThing:
    """What is shown for any one of some lines."""

    nodes: list[int]  # those lines
    cuttings: list[Cutting]
    shown_nodes: list[int]  # all the lines in the cuttings
    table: Table | None


class WholeThings:
    """Those of one page, each worked out when it is first wanted."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._by_node: dict[int, WholeThing] = {}
        self._labels: dict[int, Cutting] = {}

    @classmethod
    def on(cls, page: Page) -> "WholeThings":
        if cls not in page.derived:
            page.derived[cls] = cls(page)
        things: WholeThings = page.derived[cls]
        return things

    def of(self, node: int) -> WholeThing:
        if node not in self._by_node:
            in_table = self._page.row_of.get(node)
            thing = self._of_row(*in_table) if in_table else self._of_block(node)
            self._by_node.update(dict.fromkeys(thing.nodes, thing))
        return self._by_node[node]

    def as_label(self, node: int) -> Cutting:
        """A line that only says what the evidence is, with its block if that is short."""
        if node not in self._labels:
            self._labels[node] = cut_out(self._page, self._with_short_block(node))
        return self._labels[node]

    @cached_property
    def titles(self) -> list[int]:
        """The lines that may name what the whole page is about, such as its company or its year."""
        outside_tables = sorted(self._page.block_of, key=self._top_of)
        return outside_tables[:TITLE_LINES] + outside_tables[-FOOTER_LINES:]

    def _of_row(self, table: Table, row: Row) -> WholeThing:
        """The row, its sections and the head, each as wide as the table, so that an empty cell shows as one."""
        page = self._page
        is_short = len(table.rows) <= SHORT_TABLE_ROWS
        nodes = [node for each in (table.rows if is_short else [row]) for node in each.nodes]
        first_row, has_own_headers = table.rows[0], len({tuple(own) for own in table.headers[1:] if own})
        may_be_headers = not first_row.cells[0] or has_own_headers < MIN_HEADED_SHARE * (len(table.columns) - 1)
        head = table.head + first_row.nodes * may_be_headers
        wide = [table.nodes] if is_short else [nodes, head, *([node] for node in row.section)]
        wide += self._heads_above(table)
        wide[0] = wide[0] + [node for each in self._rows_that_may_belong(table, row) for node in each.nodes]
        labels = [node for cell in [row.cells[0], row.section, table.head] for node in cell]
        others = [table.caption, table.unit, *self._footnotes(nodes + labels + table.caption)]
        cuttings = [cut_out(page, part, table.columns) for part in wide if part] + self._cut_out_each(others)
        return self._whole_thing(nodes, cuttings, table)

    def _heads_above(self, table: Table) -> list[list[int]]:
        """A table that follows another with no caption between may be a part of it, under headers of its own or none."""
        tables = self._page.structure.tables
        place = next(place for place, each in enumerate(tables) if each is table)
        heads = []
        for upper in reversed(tables[max(0, place - MAX_LEAD_IN_STEPS) : place]):
            gap = self._top_of(table.nodes[0]) - self._top_of(upper.rows[-1].nodes[0])
            if table.caption or not 0 < gap < MAX_GAP_BETWEEN_PARTS * self._page.text_height:
                break
            heads += [upper.nodes if len(upper.rows) == 1 else upper.head, upper.caption, upper.unit]
            table = upper
        return heads

    def _rows_that_may_belong(self, table: Table, row: Row) -> list[Row]:
        """The rows around one, where its name, the rest of its address or its group's label may be in any of them."""
        rows, kinds = table.rows, self._page.kinds
        place = next(place for place, each in enumerate(rows) if each is row)
        labelled = [number for number, each in enumerate(rows) if each.cells[0]]
        if labelled and labelled[0] and not row.cells[0]:  # labels stand at the middle or the foot of their groups
            before = max((number for number in labelled if number < place), default=0)
            after = min((number for number in labelled if number > place), default=place)
            return rows[before : after + 1][: 2 * MAX_BLOCK_LINES]
        is_under_code = len(row.cells[0]) > 1 and any(kinds.item(node) & bits(Kind.NUMERIC) for node in row.cells[0])
        if is_under_code or any(kinds.item(node) & bits(Kind.ADDRESS) for node in row.nodes):
            return rows[max(0, place - 1) : place + 2]
        return []

    def _top_of(self, node: int) -> int:
        return self._page.upright_box_of[node][1]

    def _of_block(self, node: int) -> WholeThing:
        page = self._page
        block = page.block_of.get(node) or Block("heading", [node])  # a table's header, or the label of a section
        nodes = block.nodes
        if len(nodes) > MAX_BLOCK_LINES:
            start = max(0, min(nodes.index(node) - MAX_BLOCK_LINES // 2, len(nodes) - MAX_BLOCK_LINES))
            nodes = nodes[start : start + MAX_BLOCK_LINES]
        is_running_text = block.kind == "paragraph" and page.word_count(nodes[0]) > SHORT_BLOCK_LINES
        around = self._around_text(nodes) if is_running_text else self._around_field(block, nodes)
        parts = [nodes, block.heading, *around, *self._footnotes(nodes)]
        parts += self._section_title(nodes[0])
        if not is_running_text and any(page.kinds.item(each) & _FIGURE for each in nodes):
            parts += [[each] for each in self._units]
        return self._whole_thing(nodes if len(nodes) == len(block.nodes) else [node], self._cut_out_each(parts))

    def _section_title(self, node: int) -> list[list[int]]:
        """The nearest heading over a line that stands out, since on a form the nearest of all is only a label."""
        page = self._page
        _, top, right, _ = page.upright_box_of[node]
        above = [
            (page.upright_box_of[block.nodes[0]][1], block.nodes)
            for block in self._section_titles
            if page.upright_box_of[block.nodes[0]][0] < right
            and 0 < top - self._top_of(block.nodes[0]) < REACH_TO_TITLE * page.text_height
        ]
        return [max(above)[1]] if above else []

    @cached_property
    def _section_titles(self) -> list[Block]:
        page = self._page
        headings = [block for block in page.structure.blocks if block.kind == "heading"]
        return [
            block
            for block in headings
            if page.texts[block.nodes[0]].isupper()
            or page.letter_heights[block.nodes[0]] > TALL_TITLE * page.text_height
        ]

    def _around_text(self, nodes: list[int]) -> list[list[int]]:
        """Its number or its label in the margin, the sentence that introduces its list, or the list that it opens."""
        page = self._page
        parts = [[left] for left in self._within_reach(nodes[:1], Relation.LEFT, REACH_ACROSS) if self._is_short(left)]
        line = nodes[0]
        for _ in range(MAX_LEAD_IN_STEPS):
            above = self._within_reach([line], Relation.ABOVE, REACH_UP)
            if not above:
                break
            is_lead_in = page.texts[above[0]].endswith(":") or (line == nodes[0] and not self._is_closed(above[0]))
            if is_lead_in:
                parts.append(self._with_short_block(above[0]))
            if is_lead_in or not page.kinds.item(line) & _STARTS_ITEM:
                break
            line = page.block_of[above[0]].nodes[0] if above[0] in page.block_of else above[0]
        if not self._is_closed(nodes[-1]):
            parts += map(self._with_short_block, self._within_reach(nodes[-1:], Relation.BELOW, REACH_DOWN))
        return parts

    def _around_field(self, block: Block, nodes: list[int]) -> list[list[int]]:
        """A form may put a value's label on any side of it, so each close neighbour comes too."""
        has_own_key = block.kind in ("key_value", "options")
        lone = [node for node in nodes if not has_own_key]
        beside = self._within_reach(nodes, Relation.LEFT, REACH_ACROSS)
        beside += self._within_reach(nodes, Relation.RIGHT, REACH_ACROSS)
        beside += self._label_in_margin(nodes[0])
        beside += self._within_reach(lone[:2], Relation.LEFT) + self._within_reach(lone[:1], Relation.ROW_LABEL)
        if block.kind in ("heading", "options"):
            beside += self._within_reach(nodes, Relation.RIGHT)
        above = self._within_reach(nodes, Relation.ABOVE, REACH_UP)
        firsts = [self._with_short_block(node)[0] for node in above if node not in nodes]
        above += self._within_reach(firsts, Relation.ABOVE, REACH_FURTHER_UP)
        below = self._within_reach(nodes, Relation.BELOW, REACH_DOWN) if not has_own_key else []
        return [self._with_short_block(node) for node in dict.fromkeys(beside + above + below) if node not in nodes]

    def _label_in_margin(self, node: int) -> list[int]:
        """A label to the left of one of the lines stacked over this one, as "Venue:" is to a name and its address."""
        for _ in range(SHORT_BLOCK_LINES):
            if left := self._within_reach([node], Relation.LEFT):
                return left if self._is_short(left[0]) else []
            if not (above := self._within_reach([node], Relation.ABOVE, REACH_FURTHER_UP)):
                break
            node = above[0]
        return []

    def _within_reach(self, nodes: list[int], relation: Relation, reach: float = float("inf")) -> list[int]:
        """Each line's nearest neighbour, if no more than `reach` text heights lie between them."""
        page, found = self._page, []
        for node in nodes:
            if (neighbour := page.relations.nearest(node, relation)) is not None:
                left, top, right, bottom = boxes.intersection(page.upright_box_of[node], page.upright_box_of[neighbour])
                if max(left - right, top - bottom) <= reach * page.text_height:
                    found.append(neighbour)
        return found

    def _with_short_block(self, node: int) -> list[int]:
        block = self._page.block_of.get(node)
        return block.nodes if block and len(block.nodes) <= SHORT_BLOCK_LINES else [node]

    def _is_short(self, node: int) -> bool:
        return self._page.word_count(node) <= SHORT_BLOCK_LINES

    def _is_closed(self, node: int) -> bool:
        return self._page.texts[node].rstrip("\"”’')").endswith((".", "。", "!", "?"))

    def _footnotes(self, nodes: list[int]) -> list[list[int]]:
        """The notes whose marks these lines bear."""
        if not self._notes:
            return []
        texts = (self._page.texts[node] for node in nodes)
        marks = {match[match.lastindex or 0] for text in texts for match in _MARK_AT_END.finditer(text, 1)}
        return [note for mark, note in self._notes if mark in marks and note[0] > min(nodes)]

    @cached_property
    def _notes(self) -> list[tuple[str, list[int]]]:
        """Each footnote's mark, and its lines."""
        page, notes = self._page, []
        for block in page.structure.blocks:
            first = block.nodes[0]
            if page.kinds.item(first) & bits(Kind.NOTE) and (match := _MARK_AT_START.match(page.texts[first])):
                notes.append((match[1] or match[2], block.nodes[:MAX_BLOCK_LINES]))
        return notes

    @cached_property
    def _units(self) -> list[int]:
        """The first line of the page that gives a unit, if any does."""
        return [node for node, kinds in enumerate(self._page.kinds.tolist()) if kinds & bits(Kind.UNIT)][:1]

    def _whole_thing(self, nodes: list[int], cuttings: list[Cutting], table: Table | None = None) -> WholeThing:
        cuttings = joined(self._page, cuttings)
        shown_nodes = sorted(piece for piece in pieces_of(cuttings) if piece < len(self._page))
        return WholeThing(nodes, cuttings, shown_nodes, table)

    def _cut_out_each(self, parts: list[list[int]]) -> list[Cutting]:
        return [cut_out(self._page, part) for part in parts if part]
