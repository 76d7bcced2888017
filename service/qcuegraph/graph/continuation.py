"""Finds the headers of a table that runs on from an earlier page."""

from typing import NamedTuple

from qcuegraph.graph.document import Graph
from qcuegraph.graph.lines import overlap
from qcuegraph.graph.page import Page
from qcuegraph.graph.structure import Table

MAX_PAGES_BACK = 30
MAX_LINES_BETWEEN = 8  # on each of two pages, between the parts of a table: running heads, page numbers
MIN_ALIGNED_SHARE = 0.75  # of the columns of both parts


class TableStart(NamedTuple):
    """The part of a table that has its headers."""

    page_number: int
    page: Page
    table: Table


def start_of_first_table(graph: Graph, page_number: int) -> TableStart | None:
    """Where a page's first table starts, if it has no headers, opens the page, and lines up with the page before."""
    if page_number not in graph.table_starts:  # the search may decode many pages, so it is made only once
        graph.table_starts[page_number] = _page_with_headers(graph, page_number)
    number = graph.table_starts[page_number]
    if number is None:
        return None
    page = graph.page(number)
    return TableStart(number, page, page.structure.tables[-1])


def _page_with_headers(graph: Graph, page_number: int) -> int | None:
    page = graph.page(page_number)
    for number in range(page_number - 1, max(0, page_number - 1 - MAX_PAGES_BACK), -1):
        if not page.structure.tables or _has_headers(table := page.structure.tables[0]):
            return None
        if graph.is_oversized(number):  # it would push the page itself out of memory, at every question
            return None
        earlier = graph.page(number)
        if min(table.rows[0].nodes) > MAX_LINES_BETWEEN or not earlier.structure.tables:
            return None
        last = earlier.structure.tables[-1]
        lines_after = len(earlier) - 1 - max(last.nodes + last.notes)
        if lines_after > MAX_LINES_BETWEEN or not _lines_up(table, last):
            return None
        if _has_headers(last):
            return number
        if len(earlier.structure.tables) > 1:
            return None
        page = earlier
    return None


def _has_headers(table: Table) -> bool:
    return len({tuple(headers) for headers in table.headers if headers}) > 1


def _lines_up(table: Table, other: Table) -> bool:
    aligned = sum(any(overlap(column, each) > 0 for each in other.columns) for column in table.columns)
    return aligned >= MIN_ALIGNED_SHARE * max(len(table.columns), len(other.columns))
