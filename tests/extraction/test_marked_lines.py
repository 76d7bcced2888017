"""What the real OCR makes of forms, tables and columns."""

import random

import numpy as np
import pytest
from PIL import Image

from qcuegraph.extraction.look_alikes import without_misread_boxes
from qcuegraph.extraction.pages import read_pages
from qcuegraph.extraction.recognition import Reading
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.extraction.tracing import ink_off_rules
from qcuegraph.graph.boxes import as_quads
from qcuegraph.graph.codec import decode_page
from qcuegraph.settings import Settings
from tests.support.forms import EM, SIDE, Sheet
from tests.support.pages import saved

pytestmark = pytest.mark.slow

EXTRACTION = ExtractionSettings.from_settings(Settings())
CJK_FONT = "NotoSansCJK-Regular.ttc"
WORDS = "the harbour board met in customs house on one wet evening and heard long reports of its north pier".split()


def read(pixels):
    return decode_page(read_pages(Source(saved(Image.fromarray(pixels))), EXTRACTION, [1], 1)[0])


def form():
    sheet = Sheet()
    sheet.text("Are you married?", 60, 80)
    sheet.option("Yes", 320, 80)
    sheet.option("No", 430, 80, "large tick")
    sheet.text("Payment is made by", 60, 220)
    sheet.option("Direct debit", 60, 270, "dot", "circle")
    sheet.option("Cheque", 60, 315, None, "circle")
    sheet.text("Signed by the applicant", 60, 480)
    sheet.box(370, 480, "cross")
    return sheet


@pytest.mark.parametrize(("wear", "turns"), [("none", 0), ("skew", 0), ("blur and JPEG", 1), ("light on dark", 2)])
def test_a_scanned_form_has_its_boxes_in_its_lines(wear, turns):
    page = read(np.rot90(form().pixels(wear), turns))
    options = {text for text in page.texts if text[0] in "☐☑"}
    assert options == {"☐ Yes", "☑ No", "☑ Direct debit", "☐ Cheque", "☑"}
    assert len(page.texts) == len(page.boxes) == len(options) + 3  # and no marks are left


def test_a_box_in_doubt_is_an_unread_mark():
    sheet = form()
    sheet.line([(330, 76), (333, 79)], width=2)
    page = read(sheet.pixels())
    assert "Yes" in page.texts
    (mark,) = page.box_of[len(page) :]
    assert mark[0] < 320 + SIDE / 2 < mark[2]


@pytest.mark.parametrize("text", ["区 Married", "口Married", "□ Married"])
def test_a_box_that_only_the_recogniser_saw_is_cut_from_its_line(text):
    quad, reading = without_misread_boxes(as_quads(np.array([[0, 0, 200, 40]]))[0], Reading(text, 0.9))
    assert reading.text == "Married"
    assert 20 < quad[0, 0] < 40


def test_square_characters_stay_text_on_a_japanese_form():
    sheet = Sheet(font=CJK_FONT)
    texts = ["口座番号を入力してください", "山口県の人口は日記にある", "回答は一回です", "口"]
    for row, text in enumerate(texts):
        sheet.text(text, 60, 60 + 70 * row)
    sheet.option("同意する", 60, 400, "tick")
    sheet.option("口座振替", 360, 400)
    assert set(read(sheet.pixels()).texts) == {*texts, "☑ 同意する", "☐ 口座振替"}


def test_the_square_zeros_of_a_cheque_are_figures_and_its_boxes_are_boxes():
    sheet = Sheet(font="OCRA.ttf")
    texts = ["CHEQUE 200370", "BANK 4070 5006", "SUM 8200.50"]
    for row, text in enumerate(texts):
        sheet.text(text, 60, 60 + 70 * row)
    sheet.option("PAID", 60, 330, "tick")
    sheet.option("LATE", 360, 330)
    assert set(read(sheet.pixels()).texts) == {*texts, "☑ PAID", "☐ LATE"}


def results(cells):
    """A table whose second column holds these cells, each at x = 500 in a row of its own."""
    sheet = Sheet()
    for row, (label, cell) in enumerate(zip(["Test", *WORDS[1:]], ["Result", *cells], strict=False)):
        sheet.text(label.title(), 60, 60 + 60 * row)
        sheet.text(cell, 500, 60 + 60 * row)
        sheet.text("Negative", 760, 60 + 60 * row)
    return sheet


@pytest.mark.parametrize("wear", ["none", "skew", "blur and JPEG"])
def test_a_lone_sign_is_a_cell_in_its_row(wear):
    cells = ["-", "6.0", "+", "-", "—", "12.5"]
    page = read(results(cells).pixels(wear))
    column = [node for node in range(len(page)) if 450 < page.box_of[node][0] < 600]
    assert [page.texts[node] for node in sorted(column, key=page.top_of)] == ["Result", *cells]


def test_a_rules_ragged_edge_is_no_ink_beside_a_dash():
    patch = np.zeros((12, 30), np.uint8)
    patch[5:7, 8:18] = patch[:, 25:27] = patch[:7, 24] = patch[6:, 27] = 1
    assert ink_off_rules(patch) == 20


def test_dust_leaders_and_underlines_are_no_dashes():
    sheet = results(["4.5", "", "", "", "", "7.5"])
    sheet.shape("circle", 510, 182, side=5, fill=0)
    sheet.line([(500, 254), (524, 254)], width=2)  # to write on
    for x in range(300, 700, 40):
        sheet.line([(x, 301), (x + 10, 301)], width=2)
    sheet.line([(500, 331), (510, 331)], width=2)  # what is left of a rule between two rows
    assert not {"-", "—", "--"} & set(read(sheet.pixels()).texts)


def set_column(sheet, x, width, seed, rows=9, is_justified=True):
    choose = random.Random(seed).choice
    for row in range(rows):
        words = []
        while sheet.width_of(" ".join([*words, word := choose(WORDS)])) < width:
            words.append(word)
        spare = width - sum(map(sheet.width_of, words))
        left, space = x, spare / (len(words) - 1) if is_justified else sheet.width_of(" ")
        for word in words:
            sheet.text(word, left, 60 + 36 * row)
            left += sheet.width_of(word) + space


@pytest.mark.parametrize("wear", ["none", "skew"])
def test_no_line_runs_across_a_narrow_gutter(wear):
    sheet = Sheet((1500, 420), "LiberationSerif-Regular.ttf")
    set_column(sheet, 40, 700, seed=1)
    set_column(sheet, 740 + 0.6 * EM, 700, seed=2)
    widths = [right - left for left, _, right, _ in read(sheet.pixels(wear)).box_of]
    assert len(widths) == 18
    assert 680 < min(widths) < max(widths) < 740


def test_like_lines_of_monospaced_type_stay_whole():
    sheet = Sheet(font="DejaVuSansMono.ttf")
    texts = [f"{day} Mar 2026 card payment {day * 37}.50 EUR" for day in range(10, 20)]
    for row, text in enumerate(texts):
        sheet.text(text, 60, 60 + 40 * row)
    assert read(sheet.pixels()).texts == texts


@pytest.mark.parametrize(("is_ruled", "gap", "rows"), [(False, 18, 6), (True, 13, 3)])
def test_the_cells_of_a_tight_table_are_lines_of_their_own(is_ruled, gap, rows):
    sheet, cells = Sheet(), []
    pitch = sheet.width_of("88,888.8") + gap
    for column in range(4):
        for row in range(rows):
            cells.append(f"{20000 + 7919.3 * row + 3571.7 * column:,.1f}")
            sheet.text(cells[-1], 100 + pitch * column + gap / 2, 100 + 42 * row)
        if is_ruled and column:
            sheet.line([(100 + pitch * column, 70), (100 + pitch * column, 90 + 42 * rows)])
    assert sorted(read(sheet.pixels()).texts) == sorted(cells)


def test_japanese_that_runs_down_the_page_is_upright():
    sheet = Sheet(font=CJK_FONT)
    texts = ["秋の展示会のご案内", "会場は青葉市民会館です", "参加費は三千円です", "入口は一階にあります"]
    for column, text in enumerate(texts):
        for row, character in enumerate(text):
            sheet.text(character, 800 - 60 * column, 60 + EM * row)
    page = read(sheet.pixels())
    assert (page.frame.angle, set(page.texts)) == (0, set(texts))


def test_arabic_is_upright():
    sheet = Sheet(font="DejaVuSans.ttf")
    for row, text in enumerate(["اجتمع مجلس الإدارة يوم الاثنين", "يرجى سداد الفاتورة قبل نهاية الشهر"] * 3):
        sheet.text(text, 940, 60 + 60 * row, "rm")
    assert read(sheet.pixels()).frame.angle == 0
