"""What a line must be shown with, whatever the question: its block or its row, and all that says what that is."""

import re
from dataclasses import dataclass

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page
from qcuegraph.graph.structure import Block, Row, Table
from qcuegraph.graph.text import fold
from qcuegraph.selection import around_blocks, around_rows
from qcuegraph.selection.cuttings import Cutting, cut_out, joined, pieces_of

TITLE_LINES, FOOTER_LINES = 4, 2

_MARK_AT_END = re.compile(r"([*†‡]+)|(?<=\S) ?[(\[](\d|[a-h])[)\]]|(?<=[a-z]{3})(\d)\b")
_SUPERSCRIPTS = str.maketrans({mark: f"({number})" for number, mark in enumerate("¹²³⁴⁵⁶⁷⁸⁹", 1)})
_MARK_AT_START = re.compile(r"([*†‡]+)|[(\[]?(\d|[a-h])\b")
_DASH = re.compile("[-–—]+")
_MEANING_OF_DASH = re.compile(r"(?:^|[.;] )[-–—]+ ?=? ?(?:[A-Z][a-z]+(?: [a-z]+){0,5}[.;]|zero|nil|not? )")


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
        self._notes = _notes_with_marks(page)
        outside_tables = sorted(page.block_of, key=page.top_of)
        # The lines that may name what the whole page is about, such as its company or its year.
        self.titles = outside_tables[:TITLE_LINES] + outside_tables[-FOOTER_LINES:]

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
            self._labels[node] = cut_out(self._page, around_blocks.with_short_block(self._page, node))
        return self._labels[node]

    def _of_row(self, table: Table, row: Row) -> WholeThing:
        page, nodes = self._page, around_rows.own_nodes(table, row)
        across = [
            cut_out(page, part, table.columns) for part in around_rows.parts_across_table(page, table, row) if part
        ]
        footnotes = self._footnotes(nodes + row.section + table.head + table.caption) + self._legends(nodes)
        return self._whole_thing(nodes, across + self._cut_out_each([table.caption, table.unit, *footnotes]), table)

    def _of_block(self, node: int) -> WholeThing:
        block = self._page.block_of.get(node) or Block("heading", [node])  # a table's header, or a section's label
        nodes = around_blocks.own_nodes(block, node)
        parts = [nodes, *around_blocks.parts_around(self._page, block, nodes), *self._footnotes(nodes)]
        return self._whole_thing(nodes if nodes == block.nodes else [node], self._cut_out_each(parts), table=None)

    def _footnotes(self, nodes: list[int]) -> list[list[int]]:
        """The notes whose marks these lines bear."""
        if not self._notes:
            return []
        texts = (self._page.texts[node].translate(_SUPERSCRIPTS) for node in nodes)
        marks = {match[match.lastindex or 0] for text in texts for match in _MARK_AT_END.finditer(text, 1)}
        return [note for mark, note in self._notes if mark in marks and note[0] > min(nodes)]

    def _legends(self, nodes: list[int]) -> list[list[int]]:
        """The notes further down that say what a cell's dash stands for, as "NA Not available. — Zero." does."""
        page = self._page
        if not any(_DASH.fullmatch(page.texts[node]) for node in nodes):
            return []
        return [[node] for node in page.block_of if node > min(nodes) and _MEANING_OF_DASH.search(page.texts[node])]

    def _cut_out_each(self, parts: list[list[int]]) -> list[Cutting]:
        return [cut_out(self._page, part) for part in parts if part]

    def _whole_thing(self, nodes: list[int], cuttings: list[Cutting], table: Table | None) -> WholeThing:
        cuttings = joined(self._page, cuttings)
        shown_nodes = sorted(piece for piece in pieces_of(cuttings) if piece < len(self._page))
        return WholeThing(nodes, cuttings, shown_nodes, table)


def _notes_with_marks(page: Page) -> list[tuple[str, list[int]]]:
    """Each footnote's mark, and its lines."""
    notes, note_kind = [], bits(Kind.NOTE)
    for block in page.structure.blocks:
        first = block.nodes[0]
        if page.kinds.item(first) & note_kind and (match := _MARK_AT_START.match(fold(page.texts[first]))):
            notes.append((match[1] or match[2], around_blocks.own_nodes(block, first)))
    return notes
