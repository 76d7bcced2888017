import random

import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from qcuegraph.extraction.gutters import gutter_cuts

SIZE, LEADING = 30, 38
WORDS = "the harbour board met in a customs house on one wet evening and heard long reports of its north pier".split()


def set_line(text, x, row, font="Times-Roman", justified_to=None):
    """The boxes of a line's words."""
    widths = [stringWidth(word, font, SIZE) for word in text.split()]
    space = (justified_to - sum(widths)) / (len(widths) - 1) if justified_to else stringWidth(" ", font, SIZE)
    boxes = []
    for width in widths:
        boxes.append((x, row * LEADING, x + width, row * LEADING + 1.15 * SIZE))
        x += width + space
    return boxes


def prose(rows, width, seed, font="Times-Roman"):
    choose, lines = random.Random(seed).choice, [""]
    while len(lines) <= rows:
        word = choose(WORDS)
        if stringWidth(lines[-1] + word, font, SIZE) > width:
            lines.append("")
        lines[-1] += word + " "
    return lines[:rows]


def column(rows, x, seed, width=700):
    return [set_line(text, x, row, justified_to=width) for row, text in enumerate(prose(rows, width, seed))]


@pytest.mark.parametrize(("gutter", "rows"), [(26, 4), (18, 6), (9, 12)])
def test_two_columns_are_parted_at_their_gutter(gutter, rows):
    left, right = column(rows, 0, seed=1), column(rows, 700 + gutter, seed=2)
    assert gutter_cuts([a + b for a, b in zip(left, right, strict=True)]) == [[len(line)] for line in left]


def test_one_fused_row_is_cut_where_the_others_are_apart():
    left, right = column(6, 0, seed=1), column(6, 720, seed=2)
    assert gutter_cuts([left[0] + right[0], *left[1:], *right[1:]]) == [[len(left[0])]] + [[]] * 10


def test_a_heading_across_both_columns_stays_whole():
    left, right = column(6, 0, seed=1), column(6, 720, seed=2)
    for seed in range(20):
        heading = set_line(prose(1, 1400, seed)[0], 0, -1)
        assert gutter_cuts([heading] + [a + b for a, b in zip(left, right, strict=True)])[0] == []


def test_a_name_under_two_columns_stays_whole_though_one_of_its_spaces_meets_the_gutter():
    left, right = column(6, 0, seed=1), column(6, 745, seed=2)
    name = set_line("NATIONAL SOFT DRINK ASSOCIATION", 0, 7, justified_to=572)
    shift = 745 - name[2][0]
    name = [(x0 + shift, top, x1 + shift, bottom) for x0, top, x1, bottom in name]
    assert not any(gutter_cuts([*left, *right, name]))


def test_figures_that_end_together_are_cells():
    rows = [("1,200", "48.5"), ("13,450", "191.0"), ("870", "133.2"), ("2,980", "176.9"), ("15", "210.4")]
    lines = [
        [set_line(cell, end - stringWidth(cell, "Times-Roman", SIZE), row)[0] for cell, end in ((a, 200), (b, 284))]
        for row, (a, b) in enumerate(rows[:4])
    ]
    assert gutter_cuts(lines) == [[1], [1], [], [1]]  # "870" is as short as a clause's number


@pytest.mark.parametrize("font", ["Times-Roman", "Helvetica", "Courier"])
@pytest.mark.parametrize("justified_to", [None, 900])
def test_rivers_of_spaces_are_no_gutters(font, justified_to):
    for seed in range(10):
        lines = [set_line(text, 0, row, font, justified_to) for row, text in enumerate(prose(60, 900, seed, font))]
        assert not any(gutter_cuts(lines))


@pytest.mark.parametrize("font", ["Helvetica", "Courier"])
def test_like_lines_stay_whole_among_other_type(font):
    like = [set_line(f"Paid into the account on {day} March 2026 by transfer", 0, day, font) for day in range(10, 22)]
    assert not any(gutter_cuts(like + column(8, 0, seed=1)))


def test_a_list_keeps_its_numbers():
    items = prose(8, 600, seed=3)
    assert not any(gutter_cuts([set_line(f"{n}.", 0, n) + set_line(text, 45, n) for n, text in enumerate(items)]))


@pytest.mark.parametrize("lines", [[], [[]] * 5, [[(0, 0, 0, 0)] * 2] * 5, [[(0, 0, 9, 9), (1e9, 0, 2e9, 9)]] * 5])
def test_any_boxes_get_an_answer(lines):
    assert len(gutter_cuts(lines)) == len(lines)


def test_a_few_rows_of_justified_columns_are_parted_though_their_spaces_are_as_wide_as_the_gutter():
    def justified(widths, start):
        space = (200 - sum(widths)) / (len(widths) - 1)
        lefts = [start + sum(widths[:place]) + place * space for place in range(len(widths))]
        return [(left, left + width) for left, width in zip(lefts, widths, strict=True)]

    rows = [[31, 52, 18, 44, 29], [60, 22, 47, 53], [17, 40, 66, 25, 27], [48, 71, 63], [24, 35, 29, 58, 34]]
    lines = [
        [(left, 14 * row, right, 14 * row + 12) for left, right in justified(widths, 0) + justified(rows[row - 2], 206)]
        for row, widths in enumerate(rows)
    ]
    assert gutter_cuts(lines) == [[len(widths)] for widths in rows]
