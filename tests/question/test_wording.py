import pytest

from qcuegraph.question.pages import named_page
from qcuegraph.selection.gate import targets_to_detect
from tests.support.observing import understand


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("What is on page 7?", 7),
        ("the date on the second page", 2),
        ("Who signed the last page?", 12),
        ("第3页的标题", 3),
        ("What is on page 99?", None),
        ("What is the page number?", None),
    ],
)
def test_a_named_page_is_understood(question, page):
    assert named_page(understand(question), 12) == page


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
