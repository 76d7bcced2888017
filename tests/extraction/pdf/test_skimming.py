from qcuegraph.extraction.pages import open_pdf
from qcuegraph.extraction.pdf.skimming import PdfSkimmer
from qcuegraph.extraction.source import Source
from tests.support.pdfs import EXTRACTION, font, text, written


def sketch_with_formula_in(letter):
    def add_font(pdf, sheet):
        sheet.Resources.Font.Maths = font(pdf, claims={"x": letter})

    formula = text("Let " + "x " * 12 + "be given.", y=640, font="Maths")
    rest = text("Harbour Dues", y=560, size=20) + text("They are paid in the spring.", y=520) + text("7", y=40)
    with open_pdf(Source(written(formula + rest, add_font)), EXTRACTION) as pdf:
        return PdfSkimmer(pdf, ocr=None).skim(1).sketch  # the page has no picture to read


def test_letters_of_two_utf16_units_do_not_shift_the_lines_after_them():
    plain = sketch_with_formula_in("x")
    assert "Harbour Dues" in [heading.text for heading in plain.headings]
    assert sketch_with_formula_in("\N{MATHEMATICAL ITALIC SMALL X}") == plain
