import numpy as np

from qcuegraph.graph.boxes import Frame, as_quads, quad_thicknesses
from qcuegraph.graph.page import ExtractedPage, build_page
from training.drawing import DrawnDocument, WrittenQuestion
from training.erasing import with_an_answer_erased


def test_the_lines_that_are_left_after_an_answer_is_erased_keep_their_own_heights():
    boxes = {"Total: 742.10": (100, 100, 400, 120), "ACME FREIGHT": (100, 600, 900, 680)}
    quads = as_quads(np.array(list(boxes.values())))
    page = ExtractedPage(Frame(1700, 2200), list(boxes), quads, thicknesses=quad_thicknesses(quads))
    question = WrittenQuestion("What is the total?", values=[[boxes["Total: 742.10"]]], context=[], repeats=[])

    (erased,) = with_an_answer_erased([DrawnDocument("bill", page, [question])])

    left = build_page(erased.page)
    assert (left.texts, left.letter_heights) == (["ACME FREIGHT"], [80])
