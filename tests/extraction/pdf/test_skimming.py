from qcuegraph.extraction.pages import open_pdf
from qcuegraph.extraction.pdf.skimming import PdfSkimmer
from qcuegraph.extraction.source import Source
from qcuegraph.graph.skim import Skimmer
from tests.support.pdfs import EXTRACTION, font, text, written


def headings_and_numbers_with_formula_in(letter):
    def add_font(pdf, sheet):
        sheet.Resources.Font.Maths = font(pdf, claims={"x": letter})

    formula = text("Let " + "x " * 12 + "be given.", y=640, font="Maths")
    rest = text("Harbour Dues", y=560, size=20) + text("They are paid in the spring.", y=520) + text("7", y=40)
    with open_pdf(Source(written(formula + rest, add_font)), EXTRACTION) as pdf:
        skimmed = Skimmer().skim(PdfSkimmer(pdf, ocr=None, threads=1).skim(1))  # the page has no picture to read
    return skimmed.heading_weights, skimmed.possible_numbers


def test_letters_of_two_utf16_units_do_not_shift_the_lines_after_them():
    headings, numbers = headings_and_numbers_with_formula_in("x")
    assert "^harbou due" in headings and 7 in numbers
    assert headings_and_numbers_with_formula_in("\N{MATHEMATICAL ITALIC SMALL X}") == (headings, numbers)
