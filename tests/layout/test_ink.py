"""What a compact page must keep."""

import random
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.compacting import Sheet

CELLS = ["1,204.50", "88", "7", "-", "+", "—", "0.5", "n/a", "(312)", "I", "Paid", ".", "x", "12%", ""]
LABELS = ["Net revenue", "Other costs", "Tax", "Shipping and handling", "Goodwill"]
COLOURS = [("white", "black"), ("#f4e9c8", "#303050"), ("#181820", "#e8e8e8"), ("white", "#b0b0b0")]


def add_table(sheet, chance, top):
    """Returns its columns' pieces, and where it ends."""
    rights = sorted(chance.sample(range(560, 1250, 170), chance.randint(2, 4)))
    pitch, is_ruled = round(sheet.font_px * chance.uniform(1.3, 3)), chance.random() < 0.5
    columns, y = [[] for _ in rights], top
    for row in range(chance.randint(3, 5)):
        y += pitch + chance.choice([0, 0, 0, 2 * sheet.font_px])
        sheet.write(chance.choice(LABELS) if row else "Description", 80, y)
        for column, right in zip(columns, rights, strict=True):
            if text := chance.choice(CELLS) if row else "Amount":
                column.append(sheet.write(text, right, y, anchor="rs"))
        if is_ruled:
            sheet.pen.line((70, y + sheet.font_px // 3, 1260, y + sheet.font_px // 3), sheet.ink)
    return columns, y


def random_page(seed):
    chance = random.Random(seed)
    paper, ink = chance.choice(COLOURS)
    sheet = Sheet((1300, 2000), paper, ink, font_px=chance.choice([14, 18, 22, 26]))
    columns, y = [], 130
    sheet.prose(y, lines=1)
    while y < 1300:
        y += chance.randint(2 * sheet.font_px, 160)
        match chance.choice(["table", "table", "prose", "small print", "fields", "title"]):
            case "table":
                more, y = add_table(sheet, chance, y)
                columns += more
            case "prose" | "small print" as kind:
                sheet.prose(y, 2, sheet.font_px if kind == "prose" else round(0.7 * sheet.font_px))
                y += 2 * sheet.font_px
            case "fields":
                for x in chance.sample(range(80, 1000, 300), 2):
                    sheet.write(chance.choice(LABELS), x, y)
            case "title":
                y += 60
                sheet.write(chance.choice(["HILL", "Invoice", "I"]), chance.randint(80, 800), y, 3 * sheet.font_px)
    return sheet, columns


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_no_ink_is_lost_and_no_two_pieces_are_joined_or_reordered(seed):
    sheet, columns = random_page(seed)
    moves = sheet.moves()
    assert None not in moves.values()
    assert sheet.area < 0.8
    for first, second in combinations(moves, 2):
        (a, (ax, ay)), (b, (bx, by)) = sorted((sheet.boxes[piece], moves[piece]) for piece in (first, second))
        if a[1] <= b[3] and b[1] <= a[3]:  # side by side: they stay level, and further apart than words are
            assert ay == by
            assert (b[0] + bx) - (a[2] + ax) >= min(b[0] - a[2], 0.7 * sheet.font_px)
        else:
            assert (a[3] + ay < b[1] + by) if a[3] < b[1] else (b[3] + by < a[1] + ay)
    for column in columns:
        assert len({moves[cell][0] for cell in column}) == 1


MARKS = {
    "pencil": lambda pen: pen.line([(700, 800), (730, 760), (760, 805), (800, 770)], "#e2e2e2"),
    "faint stamp": lambda pen: pen.ellipse((600, 650, 900, 860), outline="#f0eaf0", width=5),
    "tick": lambda pen: pen.line([(900, 800), (906, 808), (920, 786)], "black", 2),
    "yellow of the paper's brightness": lambda pen: pen.line([(700, 800), (760, 740)], "#ffffc8", 4),
    "lone full stop": lambda pen: pen.rectangle((800, 800, 802, 802), "black"),
    "lone bar": lambda pen: pen.rectangle((500, 800, 900, 830), "#3060c0"),
    "empty tick box": lambda pen: pen.rectangle((500, 800, 524, 824), outline="black"),
    "signature": lambda pen: pen.line([(500 + 9 * n, 800 + n * 37 % 50) for n in range(40)], "navy", 2),
}


@pytest.mark.parametrize("name", MARKS)
def test_a_mark_alone_in_empty_space_survives_whole(name):
    sheet = Sheet()
    sheet.prose(150), sheet.prose(1300)
    mark = sheet.piece(MARKS[name])
    assert sheet.moves()[mark] is not None
    assert sheet.area < 0.4


def test_a_lone_dash_or_point_survives_on_a_page_that_is_covered_with_specks():
    sheet, chance = Sheet(), random.Random(0)
    sheet.prose(150)
    for _ in range(150):
        x, y = chance.randint(10, 1290), chance.randint(10, 1490)
        sheet.pen.rectangle((x, y, x + 1, y + 1), "black")
    marks = [sheet.write("-", 300, 520), sheet.write(".", 410, 630), sheet.write("-.5", 700, 900)]
    moves = sheet.moves()
    assert None not in [moves[mark] for mark in marks]


@pytest.mark.parametrize("font_px", [16, 24, 32])
def test_a_pale_dash_survives_with_no_heading_above_it(font_px):
    sheet = Sheet(ink="#a0a0a0", font_px=font_px)
    dashes = []
    for row, label in enumerate(LABELS):
        sheet.write(label, 80, 200 + 70 * row), sheet.write("1,204.50", 1100, 200 + 70 * row)
        dashes.append(sheet.write("-", 520 + 90 * row, 200 + 70 * row))
    moves = sheet.moves()
    assert None not in [moves[dash] for dash in dashes]


@pytest.mark.parametrize("y", [700, 1480], ids=["in the middle", "at the edge"])
@pytest.mark.parametrize("font_px", [16, 24, 40])
@pytest.mark.parametrize("shade", ["#f4f4f4", "#ededed"])
def test_words_too_faint_to_measure_survive_whole(shade, font_px, y):
    sheet = Sheet()
    sheet.prose(150)
    sheet.ink = shade
    words = sheet.write(
        "Received and entered in the register on 14 March 2026 by the accounts office"[: 2000 // font_px],
        90,
        y,
        font_px,
    )
    assert sheet.moves()[words] is not None


def test_an_empty_row_and_an_empty_column_of_a_grid_stay_cells():
    sheet = Sheet()
    sheet.prose(1300)
    corners = {}
    for y in 200, 300, 400, 500:
        sheet.pen.line((100, y, 1150, y), "black", 2)
    for x in 100, 450, 800, 1150:
        sheet.pen.line((x, 200, x, 500), "black", 2)
    for x, y in (450, 300), (800, 400):
        corners[x] = sheet.piece(lambda pen, x=x, y=y: pen.point((x, y), "#010101"))
    for x, y in (120, 260), (820, 260), (120, 460), (820, 460):
        sheet.write("Filled cell", x, y)
    moves = sheet.moves()
    (left, top), (right, bottom) = moves[corners[450]], moves[corners[800]]
    assert 350 + right - left >= 1.5 * sheet.font_px
    assert 0.7 * sheet.font_px <= 100 + bottom - top < 50


def test_a_blank_field_keeps_a_line_between_its_label_and_the_next():
    sheet = Sheet()
    sheet.prose(600, font_px=16)
    label, following = sheet.write("Middle name:", 80, 200), sheet.write("Surname: Okafor", 900, 200)
    sheet.pen.line((240, 204, 860, 204), "black")
    moves = sheet.moves()
    assert (900 + moves[following][0]) - (sheet.boxes[label][2] + moves[label][0]) > 2 * sheet.font_px


def test_blocks_whose_columns_differ_are_closed_each_on_its_own():
    sheet = Sheet()
    for row in range(3):
        sheet.write("Harbour Supply Company Limited", 80, 150 + 32 * row)
        sheet.write("Customer account number 20481", 820, 150 + 32 * row)
        for text, x in ("Rope", 80), ("12.5", 250), ("A coil of twisted hemp, tarred and dried", 400), ("88.00", 1100):
            sheet.write(text, x, 500 + 32 * row)
    moves = sheet.moves()
    assert max(sheet.boxes[piece][2] + moves[piece][0] for piece in moves) < 800  # together they would need 1,000
