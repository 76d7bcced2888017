"""What a line must be shown with, whatever the question: its block or its row, and all that says what that is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.layout import Span
from qcuegraph.graph.memory import room_for_cuttings
from qcuegraph.graph.page import Page
from qcuegraph.graph.structure import Block, Row, Table
from qcuegraph.graph.text import fold
from qcuegraph.selection import around_blocks, around_rows
from qcuegraph.selection.cuttings import Cutting, TooMuchToCut, cut_out, joined, pieces_of

TITLE_LINES, FOOTER_LINES = 4, 2
MAX_PARTS = 128  # that are cut out for one whole thing. There are more only where a mark has scores of footnotes

# About what is held in memory for each cutting, and for each piece in it.
CUTTING_BYTES, PIECE_BYTES = 1000, 150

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


class _Kept:
    """What `WholeThings` keeps in a page. It does not refer to the page, so that no cycle delays freeing that."""

    def __init__(self, page: Page) -> None:
        self.notes = _notes_with_marks(page)
        self.legends: list[int] | None = None
        outside_tables = sorted(page.block_of, key=page.top_of)
        self.titles = outside_tables[:TITLE_LINES] + outside_tables[-FOOTER_LINES:]
        self.forget_cuttings()

    def forget_cuttings(self) -> None:
        self.things: dict[int, WholeThing] = {}
        self.labels: dict[int, Cutting] = {}
        self.cutting_bytes = 0

    def count(self, cuttings: list[Cutting]) -> None:
        self.cutting_bytes += sum(CUTTING_BYTES + PIECE_BYTES * len(cutting.pieces) for cutting in cuttings)


class WholeThings:
    """Those of one page, each worked out when it is first wanted. One that is too large raises TooMuchToCut."""

    def __init__(self, page: Page, kept: _Kept) -> None:
        self._page, self._kept = page, kept
        self.titles = kept.titles  # the lines that may name what the whole page is about, such as its company or year

    @classmethod
    def on(cls, page: Page) -> "WholeThings":
        """With those that earlier questions worked out, unless they have outgrown the page's room for them."""
        kept: _Kept | None = page.derived.get(cls)
        if kept is None:
            kept = page.derived[cls] = _Kept(page)
        elif kept.cutting_bytes > room_for_cuttings(page):
            kept.forget_cuttings()
        return cls(page, kept)

    def of(self, node: int) -> WholeThing:
        thing = self._kept.things.get(node)
        if thing is None:
            in_table = self._page.row_of.get(node)
            thing = self._of_row(*in_table) if in_table else self._of_block(node)
            self._kept.things.update(dict.fromkeys(thing.nodes, thing))
            self._kept.count(thing.cuttings)
        return thing

    def as_label(self, node: int) -> Cutting:
        """A line that only says what the evidence is, with its block if that is short."""
        cutting = self._kept.labels.get(node)
        if cutting is None:
            cutting = self._kept.labels[node] = cut_out(self._page, around_blocks.with_short_block(self._page, node))
            self._kept.count([cutting])
        return cutting

    def _of_row(self, table: Table, row: Row) -> WholeThing:
        nodes = around_rows.own_nodes(table, row)
        across = self._cut_out_each(around_rows.parts_across_table(self._page, table, row), table.columns)
        footnotes = self._footnotes(nodes + row.section + table.head + table.caption) + self._legends(nodes)
        return self._whole_thing(nodes, across + self._cut_out_each([table.caption, table.unit, *footnotes]), table)

    def _of_block(self, node: int) -> WholeThing:
        block = self._page.block_of.get(node) or Block("heading", [node])  # a table's header, or a section's label
        nodes = around_blocks.own_nodes(block, node)
        parts = [nodes, *around_blocks.parts_around(self._page, block, nodes), *self._footnotes(nodes)]
        return self._whole_thing(nodes if nodes == block.nodes else [node], self._cut_out_each(parts), table=None)

    def _footnotes(self, nodes: list[int]) -> list[list[int]]:
        """The notes whose marks these lines bear."""
        if not self._kept.notes:
            return []
        texts = (self._page.texts[node].translate(_SUPERSCRIPTS) for node in nodes)
        marks = {match[match.lastindex or 0] for text in texts for match in _MARK_AT_END.finditer(text, 1)}
        first = min(nodes)
        below = [(mark, note) for mark, note in self._kept.notes if note[0] > first]
        # OCR miscounts stars. So where no note has a line's "**", those with any number of them are shown.
        miscounted = {mark[0] for mark in marks - {mark for mark, _ in below}}
        return [note for mark, note in below if mark in marks or mark[0] in miscounted]

    def _legends(self, nodes: list[int]) -> list[list[int]]:
        """The notes further down that say what a cell's dash stands for, as "NA Not available. — Zero." does."""
        page = self._page
        if not any(_DASH.fullmatch(page.texts[node]) for node in nodes):
            return []
        if self._kept.legends is None:
            self._kept.legends = [node for node in page.block_of if _MEANING_OF_DASH.search(page.texts[node])]
        first = min(nodes)
        return [[node] for node in self._kept.legends if node > first]

    def _cut_out_each(self, parts: list[list[int]], columns: Sequence[Span] = ()) -> list[Cutting]:
        if len(parts) > MAX_PARTS:
            raise TooMuchToCut
        return [cut_out(self._page, part, columns) for part in parts if part]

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
