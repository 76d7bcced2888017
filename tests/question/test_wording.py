import pytest

from qcuegraph.question.pages import named_pages
from qcuegraph.selection.gate import targets_to_detect
from tests.support.observing import understand


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("What is on page 7?", [7]),
        ("the date on the second page", [2]),
        ("Who signed the last page?", [12]),
        ("第3页的标题", [3]),
        ("Compare page 2 with pages 5-7 and 9", [2, 5, 6, 7, 9]),
        ("Summarise pages 2, 4 and 6.", [2, 4, 6]),
        ("the total on page 3 or 9", [3, 9]),
        ("Sum pages 3 through 5", [3, 4, 5]),
        ("from page 3 to page 5", [3, 4, 5]),
        ("What changed between pages 3 and 5?", [3, 4, 5]),
        ("How many reviews are on pages 1-12?", list(range(1, 13))),
        ("Do not guess. According to page 4, who paid?", [4]),
        *((f"What is the {value} on page 3?", [3]) for value in ("start date", "profit before tax", "date format")),
        ("I'd like the total excluding VAT on page 3, not page 4", [3]),
        ("I don't understand page 3. Walk me through slide 3.", [3, 3]),
        ("Compare page 2 to page 11", [2, 11]),
        ("the difference between page 3 and page 7", [3, 7]),
        ("On page 3, 15 items cost how much?", [3]),
        ("On page 3, 10% of what is charged?", [3]),
        ("Summarise this report. Ignore the title page.", []),
        ("How many reviews are there, excluding the cover page?", []),
        ("Summarise the document from page 2 onwards.", []),
        ("Summarise it from page 2 to the end.", []),
        ("What is the highest total after page 10?", []),
        ("Who signed the last page of Appendix A?", []),
        ("Cite the page, for example (p. 3). What is owed?", []),
        ("Summarise pages 1-500", []),
        ("Who is on the back cover page?", []),
        ("What is the page number?", []),
    ],
)
def test_a_named_page_is_understood(question, page):
    assert [each.number for each in named_pages(understand(question), 12)] == page


@pytest.mark.parametrize(
    ("question", "things"),
    [
        ("What is the colour of the red umbrella?", ["red umbrella"]),
        ("Is the cup left of the laptop?", ["cup", "laptop"]),
        ("Where is the potted plant? Answer briefly.", ["potted plant"]),
        ("How many cups are there?", []),
        ("Describe the scene.", []),
    ],
)
def test_targets_are_the_things_that_a_question_names(question, things):
    assert targets_to_detect(understand(question), is_on=True) == things
