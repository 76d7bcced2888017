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


def test_a_ligature_that_ocr_is_doubtful_of_is_spelled_out():
    def edit(pdf, page):
        page.Resources.Font.Bad = font(pdf, "Times-Roman", {"#": "f"}, {"#": "fi"})

    content = text("Net pro#t", x=173.32, y=520.91, font="Bad", size=9)
    assert body(written(content, edit)) == ["Net profit"]


@pytest.mark.parametrize(
    "claims", [{".": "5"}, {"-": "+"}, {".": ",", ",": "."}, {".": ":", ",": ";"}, {"-": "\x01"}], ids=str
)
def test_a_numbers_punctuation_is_that_which_is_drawn(claims):
    lines = ["Balance -76.35", "Paid 1,644.00 in May, by post."]
    assert body(in_font(lines, claims)) == lines


def test_sound_punctuation_is_left_as_the_pdf_has_it():
    lines = ["1.644,00 at 12:30; +5 ~7 =3", "v1_2 4'500 2*3 8\xb75 9\xb0"]
    assert body(in_font(lines, None)) == lines


def replaced(claim, content):
    return f"/Span <</ActualText ({claim})>> BDC {content} EMC\n"


def test_a_wrong_number_in_replacement_text_gives_way_though_its_digits_are_sound_elsewhere():
    content = replaced("Net profit 43994", text("Net profit 43994")) + replaced(
        "Net profit 43994", text("Net profit 82514", y=450)
    )
    assert body(written(content)) == ["Net profit 43994", "Net profit 82514"]


def test_one_digit_of_replacement_text_is_checked_wherever_it_stands():
    content = "".join(
        text("Total 41", y=y) + replaced("6", text(digit, x=115.4, y=y)) for digit, y in (("6", 500), ("9", 450))
    )
    assert " ".join(body(written(content))) == "Total 416 Total 419"


def test_replacement_text_is_checked_against_all_the_objects_that_it_stands_for():
    content = replaced("Net profit 43994", text("Net profit") + text("82514", y=470))
    assert body(written(content)) == ["Net profit", "82514"]


def test_a_raised_digit_of_honest_replacement_text_is_kept():
    content = text("Area 40 m") + replaced("2", text("2", x=127.4, y=507, size=3.5))
    assert body(written(content)) == ["Area 40 m2"]


def test_honest_replacement_text_is_kept():
    content = (
        replaced("Illinois mill 11,840", text("Illinois mill 11,840"))
        + replaced("warehouse", text("ware-", y=450) + text("house", y=436))
        + replaced("Many", text("M", y=380, size=40) + text("any", x=106, y=402))
    )
    assert body(written(content)) == ["Illinois mill 11,840", "warehouse", "Many"]


def test_text_that_stands_in_for_other_words_gives_way_to_them():
    content = replaced("Northgate Nominees", text("Shannon Boatyard"))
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
