"""A page's edges agree with its tables and its blocks."""

from qcuegraph.api.page_graph import edges_of
from tests.support.pages import PROSE, TABLE, graph_of

ADDRESS = [("Harbour Supply Company", 480, 200), ("4 Quay Lane", 480, 244)]
PAGE = graph_of([*ADDRESS, *((text, x, 360 + (y - 300) * 44 // 70) for text, x, y in TABLE), *PROSE[:2]])


def edges(relation):
    found = (edge for edge in edges_of(PAGE) if edge["relation"] == relation)
    return {PAGE.texts[edge["source"]]: PAGE.texts[edge["target"]] for edge in found}


def test_only_a_cell_has_a_column_header_and_it_is_its_tables():
    heads = {x: text for text, x, _ in TABLE[:4]}
    assert edges("column_header") == {text: heads[x] for text, x, _ in TABLE[4:]}


def test_a_paragraph_continues_and_a_tables_rows_do_not():
    assert edges("continues") == {first[0]: second[0] for first, second in (ADDRESS, PROSE[:2])}


def test_a_values_label_is_its_key_and_not_what_stands_further_left():
    page = graph_of([("4 Quay Lane", 60, 100), ("Due date:", 900, 100), ("14 March 2026", 1100, 100)])
    assert [(edge["source"], edge["target"]) for edge in edges_of(page) if edge["relation"] == "row_label"] == [(2, 1)]


def test_a_cell_has_its_rows_label():
    assert (edges("row_label")["91"], edges("right")["South"]) == ("South", "3,450")
