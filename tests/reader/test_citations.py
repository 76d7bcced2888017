import pytest

from qcuegraph.reader.citations import ShownLines, cite, is_refusal, is_supported
from tests.support.observing import understand
from tests.support.pages import NOTE, box_of, graph_of

ADDRESS = [("Unit 4, Quayside Business Park", 60, 700), ("Eastport Road, Lowtown", 60, 742)]
PAGE = graph_of([*NOTE, *ADDRESS, ("12", 60, 1000), ("12", 900, 1400), ("Invoice No", 60, 1600)])
QUESTION = understand("What is the balance due?")
SHOWN = [ShownLines(1, PAGE, range(len(PAGE)), [0.1] * len(PAGE))]


@pytest.mark.parametrize(
    ("answer", "cited"),
    [
        ("$742.10", ["$742.10"]),
        ("The balance due is 742.10.", ["$742.10"]),
        ("harbour suply company", ["Harbour Supply Company"]),
        ("Quayside Business Park, Eastport Road", [text for text, _, _ in ADDRESS]),
        ("742.16", None),
        ("42.10", None),
        ("HS-48218", None),
        ("Unit 5, Quayside Business Park", None),
        ("12", None),
        ("No.", None),
        ("", None),
    ],
)
def test_a_citation_is_where_the_answer_stands_or_none(answer, cited):
    found = cite(answer, QUESTION, SHOWN)
    assert (found and [PAGE.texts[node] for node in found.nodes]) == cited


@pytest.mark.parametrize(("score", "is_cited"), [(0.3, True), (0.15, False)])
def test_a_number_that_is_printed_twice_is_cited_only_where_one_place_is_clearly_likelier(score, is_cited):
    likelier = PAGE.box_of.index(box_of("12", 900, 1400))
    scores = [score if node == likelier else 0.1 for node in range(len(PAGE))]
    found = cite("12", QUESTION, [ShownLines(1, PAGE, range(len(PAGE)), scores)])
    assert (found and found.nodes) == ([likelier] if is_cited else None)


def test_a_month_may_be_named_where_the_page_prints_its_number():
    page = graph_of([("14/03/2026", 60, 60)])
    assert is_supported("14 March 2026", QUESTION, [ShownLines(1, page, [0], [1.0])])


def test_a_line_that_was_not_shown_is_not_cited():
    assert cite("$742.10", QUESTION, [ShownLines(1, PAGE, [0, 1], [0.1] * len(PAGE))]) is None


def test_support_forgives_form_but_not_other_numbers():
    assert is_supported("It is 742.1 dollars due", understand("How many dollars are due?"), SHOWN)
    assert is_supported("March 14, 2026", QUESTION, SHOWN)
    assert not is_supported("$815.00", QUESTION, SHOWN)
    assert not is_supported("Pelican Freight", QUESTION, SHOWN)


def test_refusals_are_told_from_answers():
    assert all(map(is_refusal, ["I can’t find that.", "The image does not contain a total.", "Not visible", "N/A", ""]))
    assert all(map(is_refusal, ["The page does not say.", "It doesn't state one.", "No due date is given."]))
    assert not any(map(is_refusal, ["$963.60 (no discount is shown)", "$5, though it does not state when."]))
    assert not any(map(is_refusal, ["Invoice No 12345 is shown at the top.", "No refunds are given after 30 days."]))
    assert not any(map(is_refusal, ["No tax is due", "Not-for-profit Trust", "Unknown Pleasures Ltd", "0"]))


def test_among_very_many_words_a_citation_is_sought_in_the_likeliest_lines():
    filler = [("so it is " * 200, 60, 700 + 50 * row) for row in range(20)]
    page = graph_of([*NOTE, *filler], size=(30_000, 2200))

    def cited(answer, score):
        scores = [score if text in ("$742.10", "Harbour Supply Company") else 0.1 for text in page.texts]
        found = cite(answer, QUESTION, [ShownLines(1, page, range(len(page)), scores)])
        return found and [page.texts[node] for node in found.nodes]

    assert cited("742.10", 0.5) == ["$742.10"]
    assert cited("742.10", 0.15) is None  # it may also stand in a line that was not searched, and is nearly as likely
    assert cited("Harbour Supply Company", 0.15) == ["Harbour Supply Company"]
    assert cited("Harbour Supply Company", 0.05) is None
