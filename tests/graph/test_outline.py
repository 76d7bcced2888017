import pytest

from qcuegraph.graph.page_numbers import printed_numbers
from qcuegraph.retrieval.pages import retrieve
from tests.support.observing import document_of, understand
from tests.support.pages import PROSE, TABLE

TITLES = [
    "Risk Factors",
    "2.1 Legal matters",
    "Table 3: Stores by region",
    "CONSOLIDATED BALANCE SHEETS",
    "Outlook for Crews",
]


def report(first_number=1):
    """A cover, then a page for each title, with a running head and a numbered foot."""
    pages = [
        [("Harbour Annual Report", 100, 60), (title, 100, 200), *PROSE, (f"Harbour Group {number}", 100, 2100)]
        for number, title in enumerate(TITLES, first_number)
    ]
    return document_of([("A Year at Sea", 100, 600)], *pages).graph


def test_headings_and_captions_are_listed_without_running_heads_or_prose():
    assert report().outline().within(None) == [["A Year at Sea"], *([title] for title in TITLES)]


def test_a_tables_title_is_listed_and_its_cells_are_not():
    assert document_of([("Results by Region", 100, 220), *TABLE, *PROSE]).graph.outline().within(None) == [
        ["Results by Region"]
    ]


def test_a_chapters_running_title_stays_on_its_first_page():
    pages = [[(f"{place // 3 + 1} Chapter of Part {'AB'[place // 3]}", 100, 60), *PROSE] for place in range(6)]
    filler = [[(f"Appendix {letter}", 100, 60), *PROSE] for letter in "ABCDEF"]
    assert list(map(len, document_of(*pages, *filler).graph.outline().within(None)[:6])) == [1, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("cap", [0, 30, 60])
def test_a_cap_keeps_the_most_prominent_headings(cap):
    kept = [heading for page in report().outline().within(cap) for heading in page]
    assert cap - 20 < sum(map(len, kept)) <= cap
    assert "Outlook for Crews" not in kept


@pytest.mark.parametrize(
    ("possible", "printed"),
    [
        ([set(), {1}, {2, 2026}, {3, 2026}, {4}], [None, 1, 2, 3, 4]),
        ([{484}, {485}, set(), {487}, {488}], [484, 485, 486, 487, 488]),
        ([{1}, {2}, {3}, {1}, {2}, {3}], [1, 2, 3, 1, 2, 3]),
        ([{2026}, {2026, 7}, {2026}, {40}], [None] * 4),
    ],
)
def test_a_pages_number_is_the_one_that_goes_on_from_its_neighbours(possible, printed):
    assert printed_numbers(possible) == printed


def test_titles_that_differ_by_a_year_stay_and_give_no_page_number():
    titles = [f"Annual Results {year}" for year in range(2011, 2023)]
    outline = document_of(*([(title, 100, 200), *PROSE] for title in titles)).graph.outline()
    assert (outline.within(None), set(outline.printed_numbers)) == ([[title] for title in titles], {None})


def test_a_pages_number_is_found_in_a_head_of_many_parts():
    def head(number):
        stamp = ["Case: 21-13199", "Document: 5-1", "Filed: 03/14/2026", f"Page: {number} of 6"]
        return [(text, 60 + 400 * place, 40) for place, text in enumerate(stamp)]

    outline = document_of(*([*head(number), *PROSE[7:]] for number in range(1, 7))).graph.outline()
    assert (outline.printed_numbers, outline.within(None)) == ([1, 2, 3, 4, 5, 6], [[]] * 6)


def test_a_named_page_is_first_the_one_that_prints_that_number_and_then_that_place_in_the_file():
    def best(question, first_number=1):
        return [page.number for page in retrieve(report(first_number), understand(question)).ranked[:2]]

    assert best("What is on page 3?") == [4, 3]
    assert best("What is on the third page?")[0] == 3
    assert best("What is on page 486?", first_number=484)[0] == 4


def test_a_heading_outweighs_the_same_words_in_a_sentence():
    in_text = [("Other Matters", 100, 200), ("see the fuel costs below.", 100, 300)]
    as_heading = [("Fuel Costs", 100, 200), ("see the other matters below.", 100, 300)]
    graph = document_of(PROSE, in_text, as_heading, PROSE).graph
    assert retrieve(graph, understand("Why did fuel and crew costs rise?")).best.number == 3


@pytest.mark.parametrize("question", ["What is the FY2022 quick ratio?", "Is working capital positive?"])
def test_a_ratio_leads_to_the_statement_that_it_is_worked_out_from(question):
    assert retrieve(report(), understand(question)).best.number == 5
