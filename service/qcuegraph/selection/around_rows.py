"""What a table's row is shown with."""

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.page import Page
from qcuegraph.graph.structure import Row, Table

SHORT_TABLE_ROWS = 3  # a table with no more is shown whole
MIN_HEADED_SHARE = 0.75  # of a table's columns have headers that differ, or else its first row may be more of them
MAX_GROUP_ROWS = 28
MAX_TABLES_ABOVE = 8
MAX_GAP_BETWEEN_PARTS = 6  # text heights in one table, from the top of a row to the top of the next head


def own_nodes(table: Table, row: Row) -> list[int]:
    """The lines that are always shown together."""
    return [node for each in (table.rows if len(table.rows) <= SHORT_TABLE_ROWS else [row]) for node in each.nodes]


def parts_across_table(page: Page, table: Table, row: Row) -> list[list[int]]:
    """The row, the head and the row's sections. Each is cut as wide as the table, so an empty cell shows as one."""
    if len(table.rows) <= SHORT_TABLE_ROWS:
        return [table.nodes, *_heads_above(page, table)]
    neighbours = [node for each in _rows_that_may_belong(page, table, row) for node in each.nodes]
    head = table.head + table.rows[0].nodes if _may_open_with_headers(table) else table.head
    return [row.nodes + neighbours, head, *([node] for node in row.section), *_heads_above(page, table)]


def _may_open_with_headers(table: Table) -> bool:
    """Though its first row is of figures."""
    distinct_headers = {tuple(own) for own in table.headers[1:] if own}
    return not table.rows[0].cells[0] or len(distinct_headers) < MIN_HEADED_SHARE * (len(table.columns) - 1)


def _heads_above(page: Page, table: Table) -> list[list[int]]:
    """A table that follows another with no caption between may be a part of it, with or without headers of its own."""
    tables = page.structure.tables
    place = next(place for place, each in enumerate(tables) if each is table)
    heads = []
    for upper in reversed(tables[max(0, place - MAX_TABLES_ABOVE) : place]):
        gap = page.top_of(table.first_node) - page.top_of(upper.rows[-1].nodes[0])
        if table.caption or not 0 < gap < MAX_GAP_BETWEEN_PARTS * page.text_height:
            break
        heads += [upper.nodes if len(upper.rows) == 1 else upper.head, upper.caption, upper.unit]
        table = upper
    return heads


def _rows_that_may_belong(page: Page, table: Table, row: Row) -> list[Row]:
    """The rows around one, where its name, the rest of its address or its group's label may be in any of them."""
    rows, kinds = table.rows, page.kinds
    place = next(place for place, each in enumerate(rows) if each is row)
    labelled = [number for number, each in enumerate(rows) if each.cells[0]]
    if labelled and labelled[0] > 0 and not row.cells[0]:  # labels stand at the middle or the foot of their groups
        before = max((number for number in labelled if number < place), default=0)
        after = min((number for number in labelled if number > place), default=place)
        return rows[before : after + 1][:MAX_GROUP_ROWS]
    is_under_code = len(row.cells[0]) > 1 and any(kinds.item(node) & bits(Kind.NUMERIC) for node in row.cells[0])
    if is_under_code or any(kinds.item(node) & bits(Kind.ADDRESS) for node in row.nodes):
        return rows[max(0, place - 1) : place + 2]
    return []
