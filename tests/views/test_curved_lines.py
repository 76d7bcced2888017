"""Views are sized by a line's letters, and not by the tall box of a line that is curved or tilted."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter

from qcuegraph.extraction.thickness import with_thicknesses
from qcuegraph.graph.boxes import Frame, as_quads, sizes
from qcuegraph.graph.codec import decode_page, encode_page
from qcuegraph.graph.page import ExtractedPage, build_page
from qcuegraph.layout.measure import measure_layout
from tests.support import pdfs
from tests.support.observing import look
from tests.support.pages import draw

TEXT = "Balance due by the first of March: $742.10"
FONT_PX, STRAIGHT_PX, LENGTH_PX = 32, 40, 640
SIZE = (900, 620)


def sagging(image, sag_px):
    """The middle of each line drops below its ends."""
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in image.size))
    drop = sag_px * (1 - ((x - 100) / LENGTH_PX * 2 - 1) ** 2)
    return cv2.remap(np.asarray(image), x, y - drop, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def page_with_line(sag_px, text=TEXT, **colours):
    """Its box is the detector's, whose margin grows with the curve."""
    pixels = sagging(draw([(TEXT, 100, 200)], SIZE, FONT_PX, **colours), sag_px)
    margin = round(0.8 * sag_px)
    box = np.array([(92, 198 - margin, 100 + LENGTH_PX, 198 + STRAIGHT_PX + sag_px + margin)])
    return build_page(with_thicknesses(pixels, ExtractedPage(Frame(*SIZE), [text], as_quads(box))))


@pytest.mark.parametrize("sag_px", [15, 30, 60])
@pytest.mark.parametrize("colours", [{}, {"ink": 230, "paper": 30}, {"mode": "RGB", "ink": "navy", "paper": "tan"}])
def test_a_curved_line_is_as_thick_as_it_would_be_straight(sag_px, colours):
    assert page_with_line(sag_px, **colours).letter_heights[0] == pytest.approx(STRAIGHT_PX, rel=0.2)


def test_a_curved_line_of_which_little_was_read_is_measured_too():
    assert page_with_line(40, text="due").text_height == pytest.approx(STRAIGHT_PX, rel=0.3)


def test_a_straight_line_keeps_exactly_its_height():
    assert page_with_line(0).letter_heights == [STRAIGHT_PX]


def test_the_thickness_is_stored():
    page = page_with_line(60)
    assert decode_page(encode_page(page)).letter_heights == page.letter_heights


@pytest.mark.parametrize("view", ["packed", "window", "full"])
def test_a_view_of_a_curved_line_has_letters_as_large_as_a_straight_one(view):
    straight, curved = (look(page_with_line(sag), "Balance due?", view=view, gate=False).plan for sag in (0, 60))
    assert curved.scale >= 0.8 * straight.scale


def test_a_view_whose_cap_shrinks_a_curved_line_is_not_legible():
    plan = look(page_with_line(60), "Balance due?", view="packed", gate=False, max_image_tokens=6).plan
    assert (plan.scale * STRAIGHT_PX < 14, plan.legible) == (True, False)


@pytest.mark.slow
def test_a_curved_line_is_measured_in_a_photo_that_a_pdf_has_stamped():
    def paste(pdf, page):
        page.Resources.XObject.Photo = pdfs.picture(pdf, photo)

    photo = Image.fromarray(sagging(draw([(TEXT, 100, 200)], SIZE, FONT_PX), 30))
    page = pdfs.read(pdfs.written("q 324 0 0 223 72 300 cm /Photo Do Q", paste, letterhead=["Received"]))
    _, curved_px = page.letter_heights[: len(page)]
    assert curved_px == pytest.approx(STRAIGHT_PX, rel=0.2)


def test_a_line_that_is_tilted_against_its_page_keeps_its_thickness_and_its_ends():
    tilted = np.roll(cv2.boxPoints(((450, 300), (LENGTH_PX, STRAIGHT_PX), 15)), -1, axis=0)
    page = build_page(ExtractedPage(Frame(*SIZE), [TEXT], tilted[None]))
    assert page.letter_heights == [STRAIGHT_PX]
    assert (sizes(page.upright_boxes) - sizes(page.letter_boxes)).max() < STRAIGHT_PX / 2


def test_a_curled_receipt_with_few_letters_is_not_levelled_by_one_of_its_ends():
    lines = [("Mountain honey, large jar, sold by the kilo", 100, 100 + 60 * row) for row in range(5)]
    layout = measure_layout(Image.fromarray(sagging(draw(lines, SIZE, FONT_PX), 22)))
    assert layout.skew == 0


@pytest.mark.parametrize("degrees", [20, 30])
def test_blurred_words_on_a_slope_are_not_taken_for_large_letters(degrees):
    lines = [(f"The committee reviewed {row} quarterly statements together", 150, 200 + 50 * row) for row in range(14)]
    page = draw(lines, (1100, 1100), 26).rotate(degrees, Image.Resampling.BICUBIC, fillcolor=255)
    letter_px = measure_layout(page.filter(ImageFilter.GaussianBlur(1.7))).letter_px
    assert letter_px is None or letter_px < 26
