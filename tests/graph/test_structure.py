import pytest
from hypothesis import given
from hypothesis import strategies as st

from qcuegraph.graph.codec import decode_page, encode_page
from qcuegraph.graph.continuation import start_of_first_table
from tests.support.observing import document_of
from tests.support.pages import NOTE, TABLE, graph_of
from tests.support.reports import BALANCE_SHEET, INVOICE, STOCK_PAGES, TWO_LEVELS, filler, grid


class Read:
    """A page's only table, as texts."""

    def __init__(self, lines, **facts):
        self.page = graph_of(lines, **facts)
        (self.table,) = self.page.structure.tables
        self.headers = list(map(self.texts, self.table.headers))
        self.rows = [[" ".join(self.texts(cell)) for cell in row.cells] for row in self.table.rows]
        self.sections = [self.texts(row.section) for row in self.table.rows]

    def texts(self, nodes):
        return [self.page.texts[node] for node in nodes]


def blocks_of(lines, **facts):
    page = graph_of(lines, **facts)
    return [(block.kind, [page.texts[node] for node in block.nodes]) for block in page.structure.blocks]


def test_a_header_that_spans_columns_stands_over_each_of_them():
    read = Read(TWO_LEVELS)
    assert read.headers == [["Region"], ["2024", "Revenue"], ["2024", "Costs"], ["2025", "Revenue"], ["2025", "Costs"]]
    assert read.rows[2] == ["East", "5,330", "4,160", "5,910", "4,470"]
    assert read.texts(read.table.caption) == ["Table 4. Results by region"]


def test_a_rule_under_a_header_says_how_far_it_reaches():
    rows = [("Region", "Sales", "Costs", "Staff"), *[(name, "120", "340", "56") for name in ("North", "South")]]
    lines = [("Money", 520, 240), *grid(rows, (100, 520, 820, 1120), 300)]
    assert [headers[0] for headers in Read(lines, rules=[(510, 286, 930, 288)]).headers[1:]] == [
        "Money",
        "Money",
        "Staff",
    ]
    assert [headers[0] for headers in Read(lines).headers[1:]] == ["Money", "Costs", "Staff"]


def test_a_statement_has_its_sections_its_unit_its_notes_and_its_empty_cell():
    read = Read(BALANCE_SHEET)
    others = [section for row, section in zip(read.rows, read.sections, strict=True) if row[0] == "Other"]
    assert others == [["Current assets:"], ["Current liabilities:"]]
    assert ["Income taxes", "", "84"] in read.rows
    assert read.texts(read.table.unit) == ["(In millions)"]
    assert read.texts(read.table.notes) == ["(1) Stated at the lower of cost and market value."]


def test_rows_with_one_label_stand_under_the_rows_that_head_them():
    rows = [
        ("Growth", "Q1", "Q2"),
        ("Reported", "6.2", "3.9"),
        ("Abroad", "8.7", "4.5"),
        ("Adjusted", "9.1", "9.2"),
        ("Abroad", "14.5", "15.4"),
    ]
    assert Read(grid(rows, (100, 700, 1000), 300)).sections == [[], ["Reported"], [], ["Adjusted"]]


def test_headers_may_be_figures():
    rows = [
        ("Dose", "50 mg", "100 mg"),
        ("Subjects", "12", "14"),
        ("Half-life", "11.3", "11.9"),
        ("Clearance", "27.2", "26.6"),
    ]
    assert Read(grid(rows, (100, 700, 1000), 300)).headers == [["Dose"], ["50 mg"], ["100 mg"]]


def test_a_label_that_wraps_is_one_cell():
    lines = [
        *grid([("Item", "2026", "2025"), ("Sales", "120", "110")], (100, 900, 1200), 300, 70),
        ("Earnings before interest", 100, 440),
        *grid([("and taxes", "34", "31"), ("Net income", "22", "20")], (100, 900, 1200), 480, 70),
    ]
    assert Read(lines).rows[1] == ["Earnings before interest and taxes", "34", "31"]


def test_a_receipts_item_has_the_name_under_its_code():
    rows = [("Code", "Qty", "Amount"), ("9550012", "2", "13.80"), ("TAPE",), ("9550877", "1", "18.55"), ("HAMMER",)]
    assert Read(grid(rows, (100, 500, 700), 300, 42)).rows == [
        ["9550012 TAPE", "2", "13.80"],
        ["9550877 HAMMER", "1", "18.55"],
    ]


def test_a_table_may_hold_only_words():
    rows = [("Pin", "Function", "Direction"), ("RXD", "serial input", "in"), ("TXD", "serial output", "out")]
    read = Read(grid(rows, (100, 500, 1000), 300, 70))
    assert (read.headers, read.rows[1]) == ([["Pin"], ["Function"], ["Direction"]], list(rows[2]))


def test_a_caption_may_stand_under_its_table():
    read = Read([*TABLE, ("Table 2: Stores and staff by region.", 100, 660)])
    assert read.texts(read.table.caption) == ["Table 2: Stores and staff by region."]


def test_an_invoice_has_addresses_and_fields_and_its_totals_are_no_items():
    blocks = blocks_of(INVOICE)
    assert [row[0] for row in Read(INVOICE).rows][-1] == "Bilge pump"
    assert ("address", ["Harbour Supply Company", "14 Quayside Road", "Eastport, ME 04631"]) in blocks
    assert ("address", ["Bill to:", "Birch & Elm Ltd", "902 Orchard Avenue", "Lowtown, VT 05001"]) in blocks
    assert ("key_value", ["Invoice no:", "HS-48213"]) in blocks
    assert ("key_value", ["Balance due", "426.60"]) in blocks


def test_a_paragraph_ends_at_a_wider_gap_and_stands_under_its_heading():
    page = graph_of([("Outlook", 100, 200), *filler(280, 4), *filler(480, 3)])
    heading, first, second = page.structure.blocks
    assert (heading.kind, first.kind, len(first.nodes), len(second.nodes)) == ("heading", "paragraph", 4, 3)
    assert first.heading == second.heading == heading.nodes


def test_options_are_one_block_with_their_label():
    lines = grid([("Delivery", "☐ Post", "☒ Courier", "☐ Collection")], (100, 400, 700, 1000), 300)
    assert blocks_of(lines) == [("options", [text for text, _, _ in lines])]


def test_a_forms_box_joins_its_label_to_a_value_in_its_far_corner():
    lines = [("Wages", 110, 305), ("37160.56", 640, 380)]
    box = [(100, 298, 800, 300), (100, 430, 800, 432), (98, 298, 100, 432), (800, 298, 802, 432)]
    assert blocks_of(lines, rules=box) == [("key_value", ["Wages", "37160.56"])]
    assert len(blocks_of(lines)) == 2


def test_a_table_without_headers_runs_on_from_the_pages_before():
    graph = document_of(NOTE, STOCK_PAGES[0], STOCK_PAGES[1], STOCK_PAGES[1]).graph
    starts = [start_of_first_table(graph, number) for number in (1, 2, 3, 4)]
    assert [start and start.page_number for start in starts] == [None, None, 2, 2]


@pytest.mark.parametrize(
    "second", [TABLE, [(text, x // 2, y) for text, x, y in STOCK_PAGES[1]]], ids=["own headers", "other columns"]
)
def test_another_table_does_not(second):
    assert start_of_first_table(document_of(STOCK_PAGES[0], second).graph, 2) is None


def test_structure_is_stored_with_the_page():
    page = graph_of(BALANCE_SHEET)
    assert decode_page(encode_page(page)).structure == page.structure


CELLS = st.sampled_from(
    ["12.50", "7", "$", "-", "2024", "Total", "Name:", "(in millions)", "☐ Yes", "and more", "", "(1)"]
)


@given(
    st.lists(st.tuples(CELLS, st.sampled_from(range(0, 1200, 150)), st.sampled_from(range(0, 500, 25))), max_size=40)
)
def test_every_line_is_in_a_table_or_in_one_block(lines):
    page = graph_of(lines)
    in_tables = {node for table in page.structure.tables for node in table.nodes}
    in_blocks = [node for block in page.structure.blocks for node in block.nodes]
    assert sorted([*in_tables, *in_blocks]) == list(range(len(page)))
