"""On a time line, a scale or a schedule, the distances are the content."""

import pytest

from qcuegraph.layout.measure import measure_layout
from tests.support.compacting import Sheet

NAMES = ["Kickoff", "Design", "Launch"]
Y = 400  # of a level line

PINS = {
    "tick": lambda pen, x: pen.line((x, Y - 8, x, Y + 8), "black", 2),
    "tick on one side": lambda pen, x: pen.line((x, Y, x, Y - 14), "black", 2),
    "square": lambda pen, x: pen.rectangle((x - 8, Y - 8, x + 8, Y + 8), "navy"),
    "pointer": lambda pen, x: pen.polygon([(x, Y - 4), (x - 10, Y - 22), (x + 10, Y - 22)], "navy"),
    "flag": lambda pen, x: pen.polygon([(x, Y), (x, Y - 50), (x + 22, Y - 42), (x + 1, Y - 34), (x + 1, Y)], "red"),
    "box on a stem": lambda pen, x: (
        pen.line((x, Y, x, Y - 40), "navy", 2),
        pen.rectangle((x - 80, Y - 80, x + 80, Y - 40), outline="navy", width=2),
    ),
}

TASKS = {
    "lines": lambda pen, start, end, y: pen.line((start, y, end, y), "navy", 4),
    "arrows": lambda pen, start, end, y: (
        pen.line((start, y, end, y), "navy", 2),
        pen.polygon([(end, y), (end - 14, y - 7), (end - 14, y + 7)], "navy"),
    ),
    "outlined bars": lambda pen, start, end, y: pen.rectangle((start, y - 11, end, y + 11), outline="navy", width=2),
}


def page(height=800):
    sheet = Sheet((1300, height))
    sheet.prose(70, lines=1), sheet.prose(height - 50, lines=1)
    return sheet


@pytest.mark.parametrize(
    ("line_px", "radius", "fill", "is_upright"),
    [
        (2, 12, "navy", False),
        (2, 5, "navy", False),
        (6, 12, "white", False),
        (0, 12, "navy", False),
        (2, 12, "navy", True),
    ],
    ids=["dots", "small dots", "rings on a thick line", "dots without a line", "upright"],
)
def test_a_time_line_of_three_markers_keeps_its_distances(line_px, radius, fill, is_upright):
    sheet = page(1400 if is_upright else 800)
    places = [(400, along) if is_upright else (along, Y) for along in (200, 380, 1150)]
    if line_px:
        sheet.pen.line(places, "#444444", line_px)
    for (x, y), name in zip(places, NAMES, strict=True):
        sheet.write(name, *((x + 50, y + 8) if is_upright else (x - 40, y + 60)))
    time_line = sheet.piece(lambda pen: [pen.circle(place, radius, fill, "navy", 2) for place in places])
    assert sheet.moves()[time_line] is not None


@pytest.mark.parametrize("name", PINS)
def test_two_pins_on_an_arrow_keep_their_distances(name):
    sheet, places = page(), (330, 900)
    sheet.pen.line((150, Y, 1150, Y), "#444444", 2)
    sheet.pen.polygon([(1166, Y), (1146, Y - 9), (1146, Y + 9)], "#444444")
    for x, label in zip(places, NAMES, strict=False):
        sheet.write(label, x, Y + 45, anchor="ms")
    pins = sheet.piece(lambda pen: [PINS[name](pen, x) for x in places])
    assert sheet.moves()[pins] is not None


@pytest.mark.parametrize("name", TASKS)
def test_the_tasks_of_a_schedule_keep_their_starts_and_lengths(name):
    sheet, rows = page(), [(350, 500, 340), (420, 760, 400), (900, 1150, 460)]
    for (_, _, y), label in zip(rows, NAMES, strict=True):
        sheet.write(label, 100, y + 8)
    tasks = sheet.piece(lambda pen: [TASKS[name](pen, *row) for row in rows])
    assert sheet.moves()[tasks] is not None


@pytest.mark.parametrize("thickness", [10, 44])
def test_a_bar_in_segments_keeps_their_lengths(thickness):
    sheet, segments = page(), [(150, 290, "#5dade2"), (290, 1150, "#f5b041")]
    sheet.write("2015", 130, Y + 80), sheet.write("2017", 270, Y + 80)
    bar = sheet.piece(lambda pen: [pen.rectangle((x, Y, end, Y + thickness), fill) for x, end, fill in segments])
    assert sheet.moves()[bar] is not None


def test_a_forms_blanks_and_underlines_are_no_time_line():
    sheet = page()
    for row, label in enumerate(["Name", "Place of birth", "Signature of the applicant"]):
        y = 250 + 70 * row
        sheet.write(label, 100, y), sheet.pen.line((125 + 11 * len(label), y, 700 + 150 * row, y), "black", 2)
    sheet.write("Paying by cheque", 100, 560), sheet.write("Signing a copy", 800, 560)
    sheet.pen.line((100, 563, 1150, 563), "black", 2)
    bands = measure_layout(sheet.image).bands
    assert not any(band.has_figure for band in bands)
    assert sum(band.size[1] for band in bands) < 260


def test_the_tall_letters_of_words_just_under_a_heading_bar_are_no_pins():
    sheet = page()
    sheet.pen.rectangle((100, 360, 1150, Y), "#888888"), sheet.write("Fees", 110, 390)
    sheet.write("cost of A", 400, Y + 23), sheet.write("sum of A", 900, Y + 23)
    assert not any(band.has_figure for band in measure_layout(sheet.image).bands)
