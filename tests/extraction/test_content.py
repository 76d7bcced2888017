"""Shading, colour and a dark background do not make a page a chart. Bars, slices and curves do."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from qcuegraph.extraction.content import with_ink
from qcuegraph.extraction.ink import find_ink
from qcuegraph.extraction.quads import from_upright
from qcuegraph.graph.boxes import Frame, as_quads
from qcuegraph.graph.page import ExtractedPage
from tests.support.pages import box_of

SIZE = (1400, 1400)
BLUE, ORANGE, PALE_BLUE, GREY = (40, 130, 230), (240, 120, 20), (190, 220, 245), (150, 150, 150)
LABELS = ["Revenue", "Cost of sales", "Marketing", "Research", "Interest", "Net income", "Dividends", "Reserves"]
ROW_TOPS = range(400, 880, 60)
TITLE = ("Results for the year", 200, 280)
NAMES = [(label, 200, top + 10) for label, top in zip(LABELS, ROW_TOPS, strict=True)]
AMOUNTS = [(f"{1000 + 37 * row**2:,}", 1080, top + 10) for row, top in enumerate(ROW_TOPS)]
STATEMENT = [TITLE, *NAMES, *AMOUNTS]
BAR_LENGTHS = [620, 540, 500, 430, 390, 340, 300, 260]


def content_of(decorate, lines, quarter_turns):
    image = Image.new("RGB", SIZE, "white")
    pen = ImageDraw.Draw(image)
    decorate(pen)
    for text, x, y in lines:
        pen.text((x, y), text, "black", ImageFont.load_default(32))
    frame = Frame(*SIZE, 90 * quarter_turns)
    quads = from_upright(as_quads(np.array([box_of(*line) for line in lines]).reshape(-1, 4)), frame)
    page = ExtractedPage(frame, [text for text, _, _ in lines], quads)
    pixels = np.ascontiguousarray(np.rot90(np.asarray(image), -quarter_turns))
    return with_ink(page, find_ink(pixels, page)).content


def striped_rows(pen):
    for top in range(400, 1200, 120):  # the last rows are blank
        pen.rectangle((180, top, 1220, top + 58), PALE_BLUE)


def coloured_cells(pen):
    for top in ROW_TOPS[::3]:
        pen.rectangle((180, top, 700, top + 58), BLUE)
        pen.rectangle((708, top, 1220, top + 58), BLUE)


def coloured_rules(pen):
    for top in ROW_TOPS:
        pen.line((180, top, 1220, top), ORANGE, 3)


def logo_and_footer(pen):
    pen.ellipse((1100, 40, 1260, 200), ORANGE)
    pen.rectangle((0, 1280, 1400, 1400), BLUE)


def sheet_on_a_table(pen):
    pen.rectangle((0, 0, *SIZE), (50, 45, 40))
    for y in range(260, 920):
        pen.line((150, y, 1250, y), (235 - y // 20,) * 3)


def bars(colour, left=450, lengths=BAR_LENGTHS):
    def decorate(pen):
        for top, length in zip(ROW_TOPS, lengths, strict=True):
            pen.rectangle((left, top + 4, left + length, top + 54), colour)

    return decorate


def bars_on_a_panel(pen):
    pen.rectangle((150, 230, 1250, 1000), PALE_BLUE)
    bars(BLUE)(pen)


def pie(pen):
    pen.pieslice((500, 400, 1000, 900), 0, 130, BLUE)
    pen.pieslice((500, 400, 1000, 900), 130, 360, ORANGE)


def gentle_curves(pen):
    for top in range(450, 850, 100):
        pen.line([(450, top), (750, top + 14), (1050, top - 4)], ORANGE, 7)


CHARTS = {
    "bars": bars(BLUE),
    "grey bars": bars(GREY),
    "bars of one length": bars(BLUE, lengths=[500] * len(LABELS)),
    "bars with their names inside": bars(BLUE, left=180),
    "bars on a panel": bars_on_a_panel,
    "pie": pie,
    "gentle curves": gentle_curves,
}


@pytest.mark.parametrize("quarter_turns", [0, 1])
@pytest.mark.parametrize("decorate", [striped_rows, coloured_cells, coloured_rules, logo_and_footer, sheet_on_a_table])
def test_a_decorated_statement_is_text(decorate, quarter_turns):
    assert content_of(decorate, STATEMENT, quarter_turns) == "text"


@pytest.mark.parametrize("quarter_turns", [0, 1])
@pytest.mark.parametrize("chart", CHARTS)
def test_the_same_lines_around_a_drawing_are_a_chart(chart, quarter_turns):
    assert content_of(CHARTS[chart], STATEMENT, quarter_turns) == "chart"


def test_a_blank_page_is_text():
    assert content_of(lambda pen: None, [], 0) == "text"
