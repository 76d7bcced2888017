import hashlib
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Frame
from qcuegraph.graph.codec import FORMAT, CorruptGraph, decode_page, encode_page
from qcuegraph.graph.document import Graph
from qcuegraph.graph.document_codec import encode_graph
from qcuegraph.graph.index import IndexedPage, build_index
from qcuegraph.graph.outline import PageSketch
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.text import words
from qcuegraph.graph.traits import TRAIT_NAMES
from tests.support.pages import NOTE, PROSE, TABLE, graph_of

LINES = st.lists(st.tuples(st.text(max_size=20), st.integers(0, 1600), st.integers(0, 2100)), max_size=25)


def beside(page, text, relation):
    return page.texts[page.relations.nearest(page.texts.index(text), relation)]


def test_a_cell_knows_its_neighbours_row_label_and_header():
    page = graph_of(TABLE)
    found = [
        beside(page, "33", relation)
        for relation in (Relation.RIGHT, Relation.BELOW, Relation.ROW_LABEL, Relation.COLUMN_HEADER)
    ]
    assert found == ["4", "76", "East", "Employees"]


def test_tables_are_read_by_row_and_prose_by_column():
    assert graph_of(TABLE[::-1]).texts == [text for text, _, _ in TABLE]
    columns = [(f"column {x} runs on in line number {row}", x, 100 + 40 * row) for x in (100, 900) for row in range(5)]
    assert graph_of(columns[::-1]).texts == [text for text, _, _ in columns]


def test_five_thousand_lines_take_far_less_memory_than_their_pairs():
    lines = [(str(at), 100 * (at % 50), 45 * (at // 50)) for at in range(5000)]
    tracemalloc.start()
    page = graph_of(lines, size=(5100, 4600))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert beside(page, "2525", Relation.BELOW) == "2575"
    assert peak < 5000 * 5000 * 2  # half of one float32 matrix


@given(LINES)
def test_a_page_comes_back_from_its_bytes(lines):
    page = graph_of(lines)
    again = decode_page(encode_page(page))
    assert (again.texts, again.box_of, again.frame) == (page.texts, page.box_of, page.frame)
    assert [again.words_of(node) for node in range(len(page))] == list(map(words, page.texts))
    assert np.array_equal(again.relations.table, page.relations.table)
    assert all(0 <= x0 < x1 <= 1700 and 0 <= y0 < y1 <= 2200 for x0, y0, x1, y1 in page.box_of)


@given(st.data())
def test_damaged_bytes_are_never_taken_for_a_graph(data):
    stored = bytearray(encode_graph("a", [encode_page(graph_of(NOTE))], False))
    at = data.draw(st.integers(0, len(stored) - 1))
    if data.draw(st.booleans()):
        del stored[at:]
    else:
        stored[at] ^= data.draw(st.integers(1, 255))
    with pytest.raises(CorruptGraph):
        Graph("a", bytes(stored))


def test_what_a_graph_stores_changes_only_with_its_format():
    """Otherwise graphs in users' stores would be read wrongly. If the change is meant, raise FORMAT and record both."""
    pages = [graph_of(NOTE, marks=[(700, 370, 800, 420)]), graph_of(TABLE + PROSE)]
    index = build_index([IndexedPage.of(page, PageSketch.of(page)) for page in pages])
    stored = [TRAIT_NAMES, index["hashes"].tolist(), index["entry_pages"].tolist()]
    for page in pages:
        arrays = page.relations.table, page.kinds, page.clusters, page.marks_beside, page.word_ids
        stored += [page.texts, page.vocabulary.words, page.structure, *(array.tolist() for array in arrays)]
    assert (FORMAT, hashlib.sha256(repr(stored).encode()).hexdigest()[:12]) == (6, "2806316f8182")


def test_another_documents_graph_is_refused():
    with pytest.raises(CorruptGraph):
        Graph("b", encode_graph("a", [encode_page(graph_of(NOTE))], False))


@given(st.integers(50, 3000), st.integers(50, 3000), st.sampled_from([0, 90, 180, 270]))
def test_quarter_turns_keep_a_boxs_area(width, height, angle):
    assert boxes.area(Frame(width, height, angle).upright_box((5, 10, 45, 30))) == 800
