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
