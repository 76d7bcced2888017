import numpy as np
import pytest

from qcuegraph.extraction.quads import from_upright
from qcuegraph.extraction.tick_boxes import join_tick_boxes
from qcuegraph.graph.boxes import Frame, as_quads
from qcuegraph.graph.page import ExtractedPage, build_page
from tests.support.pages import box_of


def row(*texts_and_gaps, y=300):
    """Lines side by side. A number is the gap before the next one, in pixels."""
    lines, x = [], 100
    for each in texts_and_gaps:
        if isinstance(each, str):
            lines.append((each, x, y))
        x = box_of(each, x, y)[2] if isinstance(each, str) else x + each
    return lines


def joined(lines, angle=0):
    frame = Frame(1700, 1700, angle)
    quads = from_upright(as_quads(np.array([box_of(*line) for line in lines])), frame)
    return join_tick_boxes(ExtractedPage(frame, [line[0] for line in lines], quads))


@pytest.mark.parametrize("angle", [0, 3, 90, 180, 270])
def test_a_box_starts_the_line_of_the_label_that_follows_it(angle):
    lines = row("☐", 10, "Yes", 30, "☑", 10, "No")
    page = joined(lines, angle)
    assert page.texts == ["☐ Yes", "☑ No"]
    assert page.frame.upright_boxes(page.quads)[1].tolist() == [*lines[2][1:], *box_of(*lines[3])[2:]]


def test_a_question_is_not_the_label_of_the_box_after_it():
    lines = row("Married?", 5, "☐", 25, "Yes", 10, "☑", 25, "No")
    assert joined(lines).texts == ["Married?", "☐ Yes", "☑ No"]


@pytest.mark.parametrize(
    "lines",
    [
        row("Yes", 15, "☐", 15, "No", 15, "☑"),
        row("Yes", 8, "☐", 30, "No", 8, "☑", 30, "If so, say when"),
        row("☐", 30, "☑", 20, "Do you smoke?"),
        row("☑", 300, "Signature"),
        row("☑") + row(40, "On the next row", y=340),
    ],
)
def test_a_box_whose_label_does_not_follow_it_stays_a_line_of_its_own(lines):
    assert joined(lines).texts == [line[0] for line in lines]


def test_the_options_of_a_question_are_one_block():
    page = build_page(joined(row("Delivery:", 40, "☐", 10, "Post", 60, "☑", 10, "Étagère")))
    assert [(block.kind, len(block.nodes)) for block in page.structure.blocks] == [("options", 3)]


def test_options_whose_labels_come_first_are_one_block_too():
    page = build_page(joined(row("Married?", 40, "Yes", 10, "☐", 60, "No", 10, "☑")))
    assert [(block.kind, len(block.nodes)) for block in page.structure.blocks] == [("options", 5)]


@pytest.mark.parametrize(
    ("inside", "texts"), [("X", ["☑ Yes"]), ("☑", ["☑ Yes"]), ("☐", ["☐ Yes"]), ("7", ["Yes", "7"])]
)
def test_a_line_inside_a_box_is_its_tick_or_shows_it_to_be_a_frame(inside, texts):
    assert joined([*row("☐", 10, "Yes"), (inside, 101, 301)]).texts == texts


def test_a_box_that_is_with_its_label_already_is_not_added_again():
    assert joined([("☑ Yes", 100, 300), ("☑", 100, 300)]).texts == ["☑ Yes"]
