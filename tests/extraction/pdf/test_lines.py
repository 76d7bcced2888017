"""A PDF's words make the lines that a person sees, the right way up."""

import io

import pytest
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from tests.support.pdfs import body, box, font, read, text, written

pytestmark = pytest.mark.slow

COLUMNS = ["秋の展示会のご案内", "会場は市民会館です", "参加費は三千円です"]
LEFT = [
    "The council met in March",
    "and heard that the old pier",
    "needs new piles before the",
    "winter storms come round",
    "again to the harbour wall",
]
RIGHT = [
    "Swimming lessons start",
    "on the first of June at the",
    "lido, where a new roof is",
    "being built this spring",
    "by a firm from the town",
]


def test_two_columns_that_are_drawn_row_by_row_stay_apart():
    rows = [
        text(left, 220 - pdfmetrics.stringWidth(left, "Helvetica", 12), 500 - 14 * row)
        + text(right, 227, 500 - 14 * row)
        for row, (left, right) in enumerate(zip(LEFT, RIGHT, strict=True))
    ]
    assert sorted(body(written("".join(rows)))) == sorted(LEFT + RIGHT)


def test_a_ruling_line_parts_two_cells_but_a_highlight_does_not():
    cells = text("Linen") + text("14.20", 105)
    assert body(written(cells + box(102.5, 490, 0.5, 30))) == ["Linen", "14.20"]
    assert body(written(box(102.5, 490, 40, 30, "1 1 0.5") + cells)) == ["Linen 14.20"]


@pytest.mark.parametrize("order", ["down each column", "in a vertical font"])
def test_vertical_japanese_stays_upright(order):
    is_vertical = order == "in a vertical font"
    typeface = cidfonts.UnicodeCIDFont("HeiseiKakuGo-W5" if is_vertical else "HeiseiMin-W3", isVertical=is_vertical)
    pdfmetrics.registerFont(typeface)
    canvas = Canvas(out := io.BytesIO())
    canvas.setFont(typeface.fontName, 14)
    for column, line in enumerate(COLUMNS):
        for row, part in enumerate([line] if is_vertical else line):
            canvas.drawString(500 - 24 * column, 700 - 15 * row, part)
    canvas.save()
    page = read(out.getvalue())
    assert (page.frame.angle, sorted(page.texts)) == (0, sorted(COLUMNS))


def test_a_page_of_hebrew_stays_upright_and_reads_from_the_right():
    def edit(pdf, page):
        page.Resources.Font.Hebrew = font(pdf, claims=dict(zip("wxyz", "םולש", strict=True)))

    page = read(written(text("wxyz", font="Hebrew"), edit, letterhead=[]))
    assert (page.frame.angle, page.texts) == (0, ["שלום"])


def test_a_note_that_runs_up_the_margin_is_one_line_and_does_not_turn_the_page():
    page = read(written(text("Filed on 4 May", 0, 0, state="0 1 -1 0 30 300 cm")))
    assert (page.frame.angle, "Filed on 4 May" in page.texts) == (0, True)
