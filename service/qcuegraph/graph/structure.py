"""The whole things on a page: its blocks and its tables. They name their lines by node id."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from qcuegraph.graph.layout import Span

BlockKind = Literal["paragraph", "address", "key_value", "options", "heading"]


@dataclass(frozen=True, slots=True)
class Block:
    """Lines outside any table that are read as one."""

    kind: BlockKind
    nodes: list[int]
    heading: list[int] = field(default_factory=list)  # the lines of the heading that it stands under


@dataclass(frozen=True, slots=True)
class Row:
    """A row of a table's body."""

    cells: list[list[int]]  # the lines in each column. An empty cell has none
    section: list[int]  # the labels that it stands under within the table, outermost first

    @property
    def nodes(self) -> list[int]:
        return [node for cell in self.cells for node in cell]


@dataclass(frozen=True, slots=True)
class Table:
    """Rows of cells, with all that says what the cells are."""

    columns: list[Span]  # across the upright page
    rows: list[Row]
    head: list[int]  # all the lines between the caption and the body
    headers: list[list[int]]  # those of them that stand over each column, from the top down
    caption: list[int]
    unit: list[int]  # lines such as "(in millions)", wherever they stand
    notes: list[int]  # its footnotes

    @property
    def nodes(self) -> list[int]:
        """The lines of its head and its body."""
        return list(dict.fromkeys([*self.head, *(node for row in self.rows for node in row.section + row.nodes)]))

    @property
    def first_node(self) -> int:
        """The first of `nodes`."""
        return (self.head or self.rows[0].section or self.rows[0].nodes)[0]


@dataclass(frozen=True, slots=True)
class Structure:
    """Every line of a page is in one table or one block. A caption or a footnote is in a block."""

    blocks: list[Block]
    tables: list[Table]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """The reverse of `dataclasses.asdict`, after a trip through JSON."""
        tables = [
            Table(**table | {"columns": list(map(tuple, table["columns"])), "rows": [Row(**r) for r in table["rows"]]})
            for table in fields["tables"]
        ]
        return cls([Block(**block) for block in fields["blocks"]], tables)
