import pytest

from qcuegraph.question.pages import named_page, needs_every_page
from qcuegraph.question.prompt import Prompt, read_prompt
from qcuegraph.question.request import understand
from qcuegraph.selection.gate import targets_to_detect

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
    assert read_prompt(texts, system) == Prompt([ASKED], asks_for_more=False)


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
    prompt = read_prompt(texts, system)
    assert len(prompt.questions) != 1 or prompt.asks_for_more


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


def test_questions_about_every_page_are_told_from_lookups():
    assert needs_every_page(understand("How many tables are there?"))
    assert needs_every_page(understand("Summarize this report."))
    assert not needs_every_page(understand("How many employees does the firm have?"))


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
