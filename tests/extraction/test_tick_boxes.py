"""Boxes are found from pixels alone, so these need no OCR."""

import numpy as np
import pytest

from qcuegraph.extraction.tick_boxes import find_tick_boxes
from tests.support.forms import SIDE, TEXT_PX, Sheet


def states(sheet, wear="none"):
    """From left to right."""
    quads, texts = find_tick_boxes(sheet.pixels(wear), TEXT_PX, angle=-2 if wear == "skew" else 0)
    return "".join(texts[box] for box in np.argsort(quads[:, 0, 0]))


def choice(mark, shape="square"):
    sheet = Sheet((800, 200))
    for column, label in enumerate(["Single", "Married", "Other"]):
        sheet.option(label, 60 + 230 * column, 100, mark if label == "Married" else None, shape)
    return sheet


@pytest.mark.parametrize("shape", ["square", "rounded", "circle"])
@pytest.mark.parametrize("mark", ["tick", "large tick", "cross", "large cross", "dot", "filled"])
def test_a_box_that_is_marked_in_any_way_is_ticked(mark, shape):
    assert states(choice(mark, shape)) == "☐☑☐"


@pytest.mark.parametrize("wear", ["skew", "blur and JPEG", "fax", "light on dark"])
@pytest.mark.parametrize(("mark", "shape"), [("large tick", "square"), ("dot", "circle")])
def test_a_worn_page_gives_the_same_states(mark, shape, wear):
    assert states(choice(mark, shape), wear) == "☐☑☐"


@pytest.mark.parametrize("turns", range(4))
def test_a_box_is_placed_on_the_page_as_it_was_given(turns):
    sheet = Sheet((400, 200))
    sheet.box(300, 50, "tick")
    pixels = np.ascontiguousarray(np.rot90(sheet.pixels(), -turns))
    (quad,), _ = find_tick_boxes(pixels, TEXT_PX, 90 * turns)
    assert quad.mean(axis=0) == pytest.approx(np.argwhere(pixels < 128).mean(axis=0)[::-1], abs=SIDE / 6)


@pytest.mark.parametrize(("length", "shade"), [(3, 0), (14, 215)], ids=["a speck", "faint pencil"])
def test_a_box_in_doubt_has_no_state(length, shade):
    sheet = choice(None)
    sheet.line([(296, 94), (296 + length, 94 + length)], width=2, shade=shade)
    assert states(sheet) == "☐☐"


def test_a_tinted_box_is_empty():
    sheet = choice("tick")
    sheet.shape("square", 60, 100, fill=215)
    sheet.box(60, 100)
    assert states(sheet) == "☐☑☐"


def test_a_box_that_stands_on_a_rule_is_found():
    sheet = choice("cross")
    sheet.line([(20, 100 + SIDE / 2), (780, 100 + SIDE / 2)])
    assert states(sheet) == "☐☑☐"


@pytest.mark.parametrize("font", ["LiberationSans-Bold.ttf", "LiberationMono-Regular.ttf", "DejaVuSerif.ttf"])
@pytest.mark.parametrize("wear", ["none", "blur and JPEG"])
def test_letters_and_bullets_are_no_boxes(font, wear):
    sheet = Sheet(font=font)
    texts = ["Group O and vitamin D", "O   O   D   D   0   0", "GOOD ODD DOOR", "■ First", "■ Second", "● One", "● Two"]
    for row, text in enumerate([*texts, "○ Hollow", "○ Bullet"]):
        sheet.text(text, 60, 60 + 50 * row)
    assert states(sheet, wear) == ""


@pytest.mark.parametrize("gap", [0, 6])
def test_the_cells_of_a_comb_field_are_no_boxes(gap):
    sheet = Sheet((600, 200))
    for cell in range(8):
        sheet.shape("square", 100 + (35 + gap) * cell, 100, side=36)
    sheet.text("X", 118, 100, "mm")
    assert states(sheet) == ""


def test_a_number_in_a_frame_is_no_tick():
    sheet = Sheet((800, 200))
    for column, digit in enumerate("12378"):
        sheet.shape("square", 60 + 140 * column, 100, side=40)
        sheet.text(digit, 80 + 140 * column, 100, "mm")
    assert states(sheet) == ""


@pytest.mark.parametrize("fills", [(0, 150, None), (0, None)])
def test_the_swatches_of_a_legend_are_no_boxes(fills):
    sheet = Sheet()
    for column, fill in enumerate(fills):
        sheet.shape("square", 60 + 200 * column, 60, fill=fill)
        sheet.text(str(2020 + column), 100 + 200 * column, 60)
        sheet.shape("square", 60 + 200 * column, 300, side=150, fill=fill)
    assert states(sheet) == ""


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 2, 3)])
def test_a_sliver_of_a_page_has_none(shape):
    quads, texts = find_tick_boxes(np.zeros(shape, np.uint8), 200)
    assert (quads.shape, texts) == ((0, 4, 2), [])
