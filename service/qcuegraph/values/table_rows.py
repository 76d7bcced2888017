"""Tells a table's other rows from an item's own, whether or not the reader has listed their items."""

from collections.abc import Iterable

from qcuegraph.graph.structure import Row
from qcuegraph.values.value import Place


def are_in_one_table(place: Place, other: Place) -> bool:
    in_table, other_in_table = (each.page.row_of.get(each.spans[0].node) for each in (place, other))
    return in_table is not None and other_in_table is not None and in_table[0] is other_in_table[0]


def is_in_other_row(place: Place, row: Place, placed: Iterable[Place]) -> bool:
    """Of a place in the same table as an item's `row`, whether it is in a row that is no part of that item.

    `placed` are where the item's other values stand. If all are in this place's column, the table's items may be its
    columns, and then any row will do.
    """
    node = place.spans[0].node
    (_, own_row), (_, other_row) = row.page.row_of[row.spans[0].node], row.page.row_of[node]
    is_merged_cell = node in own_row.section  # as a date that is printed once for several rows
    if own_row is other_row or is_merged_cell or _itemises(other_row, own_row):
        return False
    own_nodes = [each.spans[0].node for each in (row, *placed) if each.page_number == row.page_number]
    return len(_columns_with(own_nodes, own_row) | _columns_with([node], other_row)) > 1


def _itemises(row: Row, parent: Row) -> bool:
    """Whether its label is indented under the other row's, as "Charges" and "Tax" are under a service's name."""
    return any(row.cells[column] for column in _columns_with(row.section, parent))


def _columns_with(nodes: list[int], row: Row) -> set[int]:
    return {column for column, cell in enumerate(row.cells) if any(node in cell for node in nodes)}
