"""Pages that the tests draw for themselves."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfgen.canvas import Canvas

import qcuegraph
from qcuegraph.graph.boxes import Frame, as_quads
from qcuegraph.graph.layout import Band, Layout
from qcuegraph.graph.page import ExtractedPage, build_page
from qcuegraph.views.rough_layout import rough_layout

SAMPLE = Path(qcuegraph.__file__).parent / "api" / "inspector" / "sample.png"
BALANCE = (1430, 1612, 1550, 1650)  # where the sample prints $963.60

NOTE = [
    ("Harbour Supply Company", 60, 40),
    ("Invoice number", 60, 150),
    ("HS-48213", 560, 150),
    ("Delivery date", 60, 220),
    ("14 March 2026", 560, 220),
    ("Balance due", 60, 380),
    ("$742.10", 560, 380),
    ("Goods remain our property until paid for.", 60, 520),
]
TABLE = [
    (text, 100 + 380 * column, 300 + 70 * row)
    for row, cells in enumerate(
        [
            ("Region", "Revenue", "Employees", "Stores"),
            ("North", "1,200", "48", "7"),
            ("South", "3,450", "91", "12"),
            ("East", "870", "33", "4"),
            ("West", "2,980", "76", "9"),
        ]
    )
    for column, text in enumerate(cells)
]
PROSE = [(f"The committee met again and noted progress in area {row}.", 100, 1000 + 44 * row) for row in range(12)]


def box_of(text, x, y, size=32):
    return x, y, x + round(0.5 * size * len(text)) + 8, y + size + 6


def graph_of(lines, size=(1700, 2200), marks=(), rules=(), **facts):
    """A page's graph from (text, x, y) lines, without OCR."""
    boxes = np.array([box_of(*line) for line in lines]).reshape(-1, 4)
    marked, ruled = (as_quads(np.array(each).reshape(-1, 4)) for each in (marks, rules))
    layout = Layout(size, [Band([(0, size[1])], [(0, size[0])], 23)], 23)  # with no space to close
    texts = [line[0] for line in lines]
    return build_page(ExtractedPage(Frame(*size), texts, as_quads(boxes), marked, rules=ruled, layout=layout, **facts))


def measured(lines):
    """A page whose compact view closes its empty space."""
    page = graph_of(lines)
    return replace(page, layout=rough_layout(page))


def draw(lines=NOTE, size=(900, 620), font_size=32, mode="L", ink=0, paper=255, font=None):
    image = Image.new(mode, size, paper)
    for text, x, y in lines:
        ImageDraw.Draw(image).text((x, y), text, fill=ink, font=font or ImageFont.load_default(font_size))
    return image


def saved(image, format="PNG", **options):
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()


def unique_note(tag):
    """A small page that no other test has uploaded."""
    return saved(draw([*NOTE[:-1], (f"Reference {tag}", 60, 520)]))


def scan(pages, tag=""):
    """A TIFF whose every page needs OCR."""
    first, *rest = [draw([*NOTE, (f"Sheet {tag}{number}", 60, 570)]).convert("1") for number in range(pages)]
    return saved(first, "TIFF", save_all=True, append_images=rest, compression="group4")


def pdf_of(pages, decorate=None, **options):
    """A born-digital letter-size PDF from pages of (text, x, y) lines, in pixels at 200 dpi."""
    out = io.BytesIO()
    canvas = Canvas(out, pagesize=(612, 792), invariant=True, **options)
    for lines in pages:
        canvas.setFont("Helvetica", 11.5)
        for text, x, y in lines:
            canvas.drawString(x * 0.36, 792 - (y + 30) * 0.36, text)
        if decorate:
            decorate(canvas)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def report(pages=12):
    """A PDF with the note on its seventh page."""
    filler = [[(f"Chapter {number} reviews the outlook for the year.", 100, 200)] for number in range(pages)]
    return pdf_of([*filler[:6], NOTE, *filler[7:]])


def holds(boxes, target):
    """Whether one of the boxes holds the middle of the target."""
    x, y = (target[0] + target[2]) / 2, (target[1] + target[3]) / 2
    return any(x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in boxes)
