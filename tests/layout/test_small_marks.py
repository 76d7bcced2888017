"""A character or two of fine print must stay readable, and what only looks like one must cost nothing."""

import numpy as np
import pytest

from qcuegraph.layout.measure import measure_layout
from qcuegraph.views.compact import plan_compact
from qcuegraph.views.profiles import Profiles
from tests.support.compacting import Sheet

QWEN = Profiles().named("qwen2.5-vl")  # it needs a font of 16 px
LARGE_PX, X, Y = 40, 900, 270


def page():
    sheet = Sheet((1800, 500), font_px=LARGE_PX)
    sheet.prose(80, lines=1), sheet.prose(440, lines=1)
    return sheet


def dirty_page():
    sheet = page()
    for x, y, size in np.random.default_rng(0).integers([20, 140, 1], [800, 380, 5], (40, 3)).tolist():
        sheet.pen.circle((x, y), size, "black")
    return sheet


def scale_of(sheet):
    return plan_compact(measure_layout(sheet.image), QWEN).text_scale


@pytest.mark.parametrize(
    ("text", "font_px", "ink"),
    [("7", 16, "black"), ("B", 16, "black"), ("1", 16, "black"), ("Void", 16, "#d0d0d0"), ("42", 9, "black")],
    ids=["7", "B", "1", "faint", "tiny"],
)
def test_on_a_clean_page_a_small_mark_is_not_shrunk(text, font_px, ink):
    sheet = page()
    sheet.ink = ink
    sheet.write(text, X, Y, font_px)
    assert scale_of(sheet) > 0.88


def test_a_logos_tiny_lettering_enlarges_only_the_letterhead():
    sheet = Sheet((1800, 700), font_px=LARGE_PX)
    sheet.write("Harbour", 100, 80), sheet.write("est 42", 130, 110, 12), sheet.write("Ships since long ago", 1300, 80)
    for row in range(5):
        for x, cell in (100, "Mooring rope"), (900, f"{row + 12} metres"), (1300, f"{row + 310}.00 each"):
            sheet.write(cell, x, 300 + 55 * row)
    letterhead, table = plan_compact(measure_layout(sheet.image), QWEN).scales
    assert letterhead > 0.88 and table < 0.5


@pytest.mark.parametrize(("right", "drop"), [(20, 0), (-80, 18)], ids=["after it", "just under it"])
def test_a_small_mark_by_a_larger_word_is_not_shrunk(right, drop):
    sheet = page()
    sheet.write("Total 400", X, Y, anchor="rs"), sheet.write("8", X + right, Y + drop, 16)
    assert scale_of(sheet) > 0.88


def test_a_tiny_bold_character_is_not_taken_for_a_dot():
    sheet = page()
    sheet.pen.rectangle((X, Y, X + 6, Y + 8), "black")  # an "8", 9 px high
    sheet.pen.line((X + 2, Y + 2, X + 4, Y + 2), "white"), sheet.pen.line((X + 2, Y + 6, X + 4, Y + 6), "white")
    assert scale_of(sheet) > 0.88


def test_a_small_character_in_a_box_is_not_shrunk():
    sheet = page()
    sheet.write("4", X, Y, 16), sheet.pen.rectangle((X - 8, Y - 20, X + 120, Y + 8), outline="black")
    assert scale_of(sheet) > 0.88


def test_on_a_dirty_page_a_plain_character_shrinks_only_a_little():
    sheet = dirty_page()
    sheet.write("B", X, Y, 18)
    assert 12 <= 18 * scale_of(sheet) < 15


def test_on_a_dirty_page_a_scratch_is_not_taken_for_print():
    sheet = dirty_page()
    sheet.pen.line((X, Y, X + 4, Y - 10), "black", 1)
    assert LARGE_PX * scale_of(sheet) == pytest.approx(16, rel=0.12)


def test_superscripts_punctuation_bullets_and_leaders_do_not_enlarge_a_page():
    sheet = page()
    sheet.write("Revenue", 300, 190, anchor="rs"), sheet.write("2", 303, 175, 20)
    sheet.write("It is “in, i.e. 50%”; it's a win: so * 3", 500, 190)
    sheet.pen.circle((90, 300), 6, "black"), sheet.write("Chapter . . . . . . . . . . . . 12", 130, 312)
    assert LARGE_PX * scale_of(sheet) == pytest.approx(16, rel=0.12)


def test_the_last_letter_of_a_word_that_runs_into_its_underline_is_sized_by_the_whole_word():
    sheet = page()
    sheet.write("Lin", X, Y, 20, anchor="rs"), sheet.write("e", X, Y, 20)
    sheet.pen.line((X - 500, Y, X - 3, Y), "black")
    assert 20 * scale_of(sheet) == pytest.approx(16, rel=0.12)


def test_the_hole_in_a_light_letter_on_a_dark_banner_does_not_enlarge_a_page():
    sheet = page()
    sheet.pen.rectangle((X - 10, Y - 10, X + 400, Y + 27), "#333333")
    sheet.pen.rectangle((X, Y, X + 15, Y + 17), "white")  # an "O"
    sheet.pen.rounded_rectangle((X + 4, Y + 4, X + 11, Y + 13), 4, "#333333")
    assert LARGE_PX * scale_of(sheet) == pytest.approx(16, rel=0.12)
