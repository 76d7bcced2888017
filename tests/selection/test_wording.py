import pytest

from qcuegraph.selection.prompt import find_question
from qcuegraph.selection.question import parse
from qcuegraph.selection.scope import named_page, needs_every_page
from qcuegraph.selection.visual import targets

ASKED = "What is the balance due?"


@pytest.mark.parametrize(
    ("texts", "system"),
    [
        ([ASKED], []),
        ([f"{ASKED}\nAnswer the question using a single word or phrase."], []),
        ([f"Answer with one word. {ASKED}"], ["You are a helpful assistant."]),
        ([f"Look at the attached invoice.\nQuestion: {ASKED}\nAnswer:"], []),
        ([f"Answer briefly: {ASKED}", "Do not explain."], ["You answer questions about documents. Be concise."]),
        ([f"Based on the image, {ASKED} If you cannot find it, say unknown."], []),
        ([], [ASKED]),
    ],
)
def test_the_question_is_found_inside_boilerplate(texts, system):
    assert find_question(texts, system) == ASKED


@pytest.mark.parametrize(
    ("texts", "system"),
    [
        ([], []),
        ([f"{ASKED} Who sent it?"], []),
        ([f"{ASKED} Then describe the logo."], []),
        ([ASKED], ["Always transcribe the page before you answer."]),
        ([ASKED], ["Answer, and flag anything that looks forged."]),
        ([f"{ASKED} Answer with its bounding box."], []),
    ],
)
def test_a_prompt_that_asks_for_more_has_no_one_question(texts, system):
    assert find_question(texts, system) is None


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
    assert named_page(parse(question), 12) == page


def test_questions_about_every_page_are_told_from_lookups():
    assert needs_every_page(parse("How many tables are there?"))
    assert needs_every_page(parse("Summarize this report."))
    assert not needs_every_page(parse("How many employees does the firm have?"))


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
    assert targets(parse(question), gated=True) == things
