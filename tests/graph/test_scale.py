"""Pages of thousands of lines take memory and work that grow with their lines, and not with their pairs."""

import gc
import tracemalloc
import weakref
from contextlib import contextmanager
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qcuegraph.graph import document as graph_document
from qcuegraph.graph.codec import encode_page
from qcuegraph.graph.continuation import start_of_first_table
from qcuegraph.graph.document import Graph
from qcuegraph.graph.document_codec import encode_graph
from qcuegraph.graph.form_labels import labels_of_fields
from qcuegraph.graph.linking import link_lines
from qcuegraph.graph.order import reading_order
from qcuegraph.graph.page import UNREAD, build_page
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.ties import connected
from qcuegraph.ingest.documents import Document
from qcuegraph.store.base import Key
from qcuegraph.views.neighbours import without_other_lines
from tests.support import large_pages
from tests.support.large_pages import QUESTIONS, cells, page_of
from tests.support.observing import document_of, look, observe, texts
from tests.support.pages import NOTE, PROSE, TABLE, draw, graph_of

MB = 10**6


@contextmanager
def tracing():
    look(NOTE, QUESTIONS[0])  # loads the weights
    gc.collect()
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()


def peak_bytes(function, *arguments):
    with tracing():
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]


def held_and_counted(pages, questions):
    """What a document frees when it is dropped after the questions, and what its graph says that it holds."""
    data = encode_graph("id", list(map(encode_page, pages)), False)
    with tracing():
        document = Document(Key("test", "id"), b"record", Graph("id", data))
        counted = document.graph.memory_bytes
        for number, question in product(range(1, len(pages) + 1), questions):
            look(document, question, page=number, gate=False)
        gc.collect()
        with_document = tracemalloc.get_traced_memory()[0]
        del document
        gc.collect()
        return with_document - tracemalloc.get_traced_memory()[0], counted


def compounds(count):
    words = [first + second for first, second in product([word for word in large_pages.WORDS if word[3:]], repeat=2)]
    boxes = cells(count, 1, size=(400, 12))
    return page_of([(" ".join(words[at::count]), box) for at, box in enumerate(boxes)])


# Building.


def test_linking_takes_little_more_memory_for_four_times_the_lines():
    few, many = (np.array(cells(count, 1)) for count in (2500, 10_000))
    peaks = [peak_bytes(link_lines, boxes, np.zeros(len(boxes), bool)) for boxes in (few, many)]
    assert peaks[1] < 2 * peaks[0]


def test_a_cell_far_down_a_table_knows_its_header_and_one_far_along_a_row_its_label():
    tall, wide = build_page(large_pages.table(4500, columns=3)), build_page(large_pages.two_rows(3000))
    assert tall.texts[tall.relations.nearest(4499, Relation.COLUMN_LABEL)] == "Invoice"
    assert tall.relations.nearest_by_each(4498, Relation.LEFT, Relation.RIGHT, Relation.ABOVE) == [4497, 4499, 4495]
    assert wide.texts[wide.relations.nearest(2999, Relation.ROW_LABEL)] == "Item 1"


def test_a_row_of_many_long_lines_is_read_from_left_to_right():
    assert reading_order(np.array(cells(900, 900, step=(40, 0), size=(30, 4)))) == list(range(900))


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=30))
def test_lines_that_are_joined_through_others_get_the_lowest_id_among_them(pairs):
    expected = list(range(20))
    for pair in pairs:
        low, high = sorted(expected[line] for line in pair)
        expected = [low if each == high else each for each in expected]
    assert connected(20, pairs) == expected


def test_fields_take_no_memory_for_each_pair_with_a_line():
    labels = np.array(cells(4000, 60, step=(140, 24)))
    fields = labels + np.array([55, 0, 70, 0])
    assert sorted(labels_of_fields(labels, fields)) == list(range(4000))
    assert peak_bytes(labels_of_fields, labels, fields) < 5 * MB


def test_a_line_among_hundreds_of_marks_keeps_those_that_span_them_all():
    marks = [(110 + at, 100 + at % 9, 115 + at, 110 + at % 9) for at in range(300)]
    page = graph_of([("Signature of the holder", 100, 100)], marks=marks)
    assert len(page.companions.of([0])) <= 4
    assert page.box_around(page.companions.of([0])) == (110, 100, 414, 118)


def test_rows_that_are_each_indented_under_the_last_list_only_the_nearest_labels():
    (table,) = build_page(large_pages.staircase(600)).structure.tables
    assert table.rows[-1].section == [row.cells[0][0] for row in table.rows[-65:-1]]


def test_a_row_that_runs_on_for_thousands_of_lines_makes_no_table():
    assert build_page(large_pages.wrapped_cells(300)).structure.tables
    assert not build_page(large_pages.wrapped_cells(1500)).structure.tables


def test_a_page_with_too_many_words_keeps_the_start_of_each_line_and_is_shown_whole():
    extracted = large_pages.long_lines(250)
    page = build_page(extracted)
    assert len(page.vocabulary.words) < 50_000
    assert page.texts[-1] == extracted.texts[-1][:999] + UNREAD
    found = observe(page, f"What is the {extracted.texts[0][-8:]}?")
    assert (found.strategy, found.reason) == ("full", "unreadable_text")


# Asking.


def test_touching_lines_take_no_memory_for_each_pair():
    page = build_page(large_pages.touching(2000))
    assert peak_bytes(lambda: page.companions) < MB
    assert sorted(page.companions.of([1999])) == list(range(2000))


def test_a_page_of_many_words_takes_no_vector_for_each():
    page = build_page(page_of([("goods paid due " * 130, box) for box in cells(200, 1, size=(900, 12))]))
    assert peak_bytes(look, document_of(page), QUESTIONS[0]) < 25 * MB


@pytest.mark.parametrize("shape", [large_pages.touching, large_pages.identical, large_pages.footnotes])
def test_evidence_of_thousands_of_lines_gives_way_to_the_page(shape):
    document = document_of(build_page(shape(1500)))
    for options in {}, {"view": "window"}, {"max_image_tokens": 64}:
        found = observe(document, "What is the invoice 2?", gate=False, **options)
        assert (found.strategy, found.reason, found.nodes) == ("full", "no_saving", [])
    assert observe(document, "List all of the invoices.").reason == "global_question"


def test_a_few_of_thousands_of_touching_lines_can_still_be_asked_for():
    document = document_of(build_page(large_pages.touching(1500)))
    by_paper = observe(document, "What is the invoice 2?", policy="paper", view="packed")
    capped = observe(document, "What is the invoice 2?", gate=False, max_area=0.05)
    assert (by_paper.view.kind, capped.strategy, capped.confidence) == ("window", "focus", 0)
    assert "invoice 2" in texts(by_paper)
    assert capped.area <= 0.05


def test_a_row_of_a_giant_table_is_still_focused_on():
    found = observe(build_page(large_pages.table(3000)), "What is the revenue of Item 40?", gate=False)
    assert {"Revenue", "Item 40", f"{406 * 37:,}"} <= set(texts(found))
    assert len(found.nodes) < 100


# Counting memory.


@pytest.mark.parametrize(
    "pages_of",
    [
        pytest.param(lambda: [graph_of(TABLE + PROSE)], id="an ordinary page"),
        pytest.param(lambda: [graph_of(NOTE + PROSE), graph_of(TABLE + PROSE)] * 3, id="several pages"),
        pytest.param(lambda: [build_page(large_pages.table(1000))], id="table"),
        pytest.param(lambda: [build_page(large_pages.staircase(500))], id="staircase"),
        pytest.param(lambda: [build_page(large_pages.touching(1100))], id="touching"),
        pytest.param(lambda: [build_page(large_pages.form(500))], id="form"),
        pytest.param(lambda: [build_page(large_pages.long_lines(20))], id="long lines"),
        pytest.param(lambda: [build_page(compounds(10))], id="compounds"),
    ],
)
def test_a_graph_counts_all_that_it_holds_and_at_most_twice_that(pages_of):
    held, counted = held_and_counted(pages_of(), QUESTIONS)
    assert held <= counted <= 2 * held


def test_what_questions_leave_behind_stays_within_what_is_counted():
    """Every line's whole thing is the whole page, since each line touches the next."""
    page = build_page(large_pages.touching(60))
    held, counted = held_and_counted([page], [f"What is the {text}?" for text in page.texts[::3]])
    assert held <= counted


def test_a_page_that_is_too_large_for_the_cache_is_kept_and_counted(monkeypatch):
    monkeypatch.setattr(graph_document, "MAX_DECODED_BYTES", 400_000)
    large = build_page(large_pages.table(300))
    graph = document_of(NOTE, large, TABLE).graph
    kept = graph.page(2)
    graph.page(1), graph.page(3)
    assert graph.page(2) is kept
    assert graph.memory_bytes > document_of(large).graph.memory_bytes


def test_a_page_is_freed_with_its_document_without_waiting_for_the_collector():
    document = document_of(TABLE + PROSE)
    look(document, "What is the revenue of West?", gate=False)
    page = weakref.ref(document.graph.page(1))
    gc.collect()
    gc.disable()
    try:
        del document
        assert page() is None
    finally:
        gc.enable()


def test_the_pages_that_a_table_runs_through_are_decoded_once(monkeypatch):
    monkeypatch.setattr(graph_document, "MAX_DECODED_BYTES", 500_000)
    graph = document_of(TABLE, *[TABLE[4:]] * 20).graph
    assert start_of_first_table(graph, 21).page_number == 1
    page = graph.page(21)
    assert start_of_first_table(graph, 21).page_number == 1
    assert graph.page(21) is page


# Drawing.


@pytest.mark.parametrize(("count", "is_painted_out"), [(3, True), (300, False)])
def test_lines_that_reach_into_a_cutting_are_painted_out_unless_there_are_hundreds(count, is_painted_out):
    shown, other = ("Balance due", 60, 60), ("Thank you kindly", 60, 110)
    page, pixels, box = graph_of([shown, *[other] * count]), draw([shown, other]), (60, 60, 400, 130)
    cutting = without_other_lines(pixels, page, box, {0}, zoom=1)
    assert (cutting.tobytes() != pixels.crop(box).tobytes()) == is_painted_out
