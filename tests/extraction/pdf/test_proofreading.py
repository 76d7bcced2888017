"""Where a PDF gives other letters than it draws, the graph has those that it draws."""

import string
from pathlib import Path

import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from tests.support.pages import draw, pdf_of
from tests.support.pdfs import body, font, picture, read, text, written
from tests.support.servers import need

pytestmark = pytest.mark.slow

LINES = ["Gross weight: 412 kg", "Packed for the northern depot", "Total due: 1,644.00"]
SHIFTED = {letter: chr(ord(letter) + 3) for letter in string.ascii_letters + string.digits}
WRONG_MAPS = {
    "none": {},
    "shifted": SHIFTED,
    "private use": {letter: chr(0xE000 + ord(letter)) for letter in SHIFTED},
    "another script": {letter: chr(0x0E01 + ord(letter) % 40) for letter in SHIFTED},
    "digits": dict(zip("0123456789", "1234567890", strict=True)),
    "Cyrillic": {letter: chr(0x0430 + ord(letter) % 32) for letter in string.ascii_letters},
    "two digits swapped": {"1": "2", "2": "1"},
    "one digit": {"6": "8"},
    "one letter": {"h": "b"},
}


def in_font(lines, claims, glyphs=None):
    def edit(pdf, page):
        page.Resources.Font.Bad = font(pdf, "Times-Roman", claims, glyphs)

    return written("".join(text(line, y=500 - 30 * row, font="Bad") for row, line in enumerate(lines)), edit)


@pytest.mark.parametrize("wrong", WRONG_MAPS)
def test_one_font_with_a_wrong_map_is_read_from_its_pixels(wrong):
    assert body(in_font(LINES, WRONG_MAPS[wrong])) == LINES


@pytest.mark.parametrize("claim", ["\0", "\x0c", "\ufffd", "\u0cf3", "f", "W", "5", " ", "fi"])
def test_a_ligature_is_spelled_out(claim):
    assert body(in_font(["Net pro#t", "Of#ce costs"], {"#": claim}, {"#": "fi"})) == ["Net profit", "Office costs"]


def test_a_minus_that_is_given_as_a_digit_is_a_minus():
    assert body(in_font(["Balance #76.35"], {"#": "2"}, {"#": "endash"})) in (
        [f"Balance {dash}76.35"] for dash in "-–−"
    )


def test_text_that_stands_in_for_other_words_gives_way_to_them():
    content = f"/Span <</ActualText (Northgate Nominees)>> BDC {text('Shannon Boatyard')} EMC"
    assert body(written(content)) == ["Shannon Boatyard"]


def test_what_ocr_often_misreads_is_left_as_the_pdf_has_it():
    lines = ["Code Il1O0-l0O", "x = y > z", "+------+", "Se\xf1or M\xfcller paid \xa312"]
    assert body(in_font(lines, None)) == lines


def scan_under(layer, printed):
    """A scan, with a scanner's invisible reading of it."""

    def edit(pdf, page):
        page.Resources.XObject.X = picture(
            pdf, draw([(line, 200, 400 + 100 * row) for row, line in enumerate(printed)], (1700, 2200))
        )
        page.Resources.Font.Thai = font(pdf, claims={letter: chr(0x0E01 + ord(letter) % 40) for letter in "ABCDE"})

    unseen = [text(line, y=636 - 36 * row, font=name, state="3 Tr") for row, (name, line) in enumerate(layer)]
    return written("q 612 0 0 792 0 0 cm /X Do Q\n" + "".join(unseen), edit, letterhead=[])


def test_a_scanners_reading_gives_way_to_the_scan():
    assert read(scan_under([("F", line.replace("6", "8")) for line in LINES], LINES)).texts == LINES


def test_a_name_that_was_erased_from_a_scan_is_not_taken_from_its_layer():
    assert read(scan_under([("F", line) for line in [*LINES, "Pennant Cafe"]], LINES)).texts == LINES


def test_a_scanners_reading_is_kept_for_a_script_that_the_engine_lacks_if_it_lies_on_print_and_its_numbers_are_right():
    lines = read(
        scan_under([("Thai", "ABCDE 412"), ("Thai", "ABCDE 999"), ("Thai", "ABC")], ["ABCDE 412", "ABCDE 777"])
    ).texts
    assert lines == ["บปผฝพ 412", "ABCDE 777"]


def test_sound_text_in_letters_that_ocr_lacks_is_kept_as_it_is():
    if not (path := next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"), None)):
        need(program="the font DejaVu Sans")
    lines = ["Tổng cộng tiền thanh toán: 742.000 ₫", "Total due ₹1,644 or ₹990", "Общая сумма платежа за товар 742"]
    pdfmetrics.registerFont(TTFont("DejaVu", path))

    def write(canvas):
        canvas.setFont("DejaVu", 12)
        for row, line in enumerate(lines):
            canvas.drawString(72, 700 - 30 * row, line)

    assert read(pdf_of([[]], write)).texts == lines
