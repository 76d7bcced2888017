"""Ruling lines are found once each, in pixels and in a PDF's drawing."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from qcuegraph.extraction.content import with_ink
from qcuegraph.extraction.ink import find_ink
from qcuegraph.extraction.pages import extract_pages
from qcuegraph.extraction.rules import MAX_RULES, join_rules
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.boxes import Frame, as_quads, transformed
from qcuegraph.graph.page import ExtractedPage
from qcuegraph.settings import Settings
from tests.support.pages import PROSE, TABLE, box_of, draw, pdf_of

SIZE = (1700, 2200)
LINES = TABLE + PROSE
GRID = [(80, y, 1600, y) for y in range(285, 636, 70)] + [(x, 285, x, 635) for x in range(80, 1601, 380)]
POINTS_PER_PIXEL = 0.36
TOLERANCE_PX = 8


def rules_in_image(image, skew=0):
    """The rules of the image once it is skewed by so many degrees, moved back to where they were drawn."""
    cos, sin = np.cos(np.radians(skew)), np.sin(np.radians(skew))
    rotation = np.array([[cos, sin], [-sin, cos]])
    middle = np.array(SIZE) / 2
    quads = (as_quads(np.array([box_of(*line) for line in LINES])) - middle) @ rotation.T + middle
    page = ExtractedPage(Frame(*SIZE), [text for text, _, _ in LINES], quads)
    pixels = np.asarray(image.rotate(skew, Image.Resampling.BILINEAR, fillcolor=255))
    rules = with_ink(page, find_ink(pixels, page)).rules
    return transformed(rules - middle, np.column_stack([rotation.T, middle]))


def rules_in_pdf(decorate):
    def in_pixels(canvas):
        canvas.transform(POINTS_PER_PIXEL, 0, 0, -POINTS_PER_PIXEL, 0, 792)
        decorate(canvas)

    extraction = ExtractionSettings.from_settings(Settings())
    return next(extract_pages(Source(pdf_of([LINES], in_pixels)), extraction, [1], threads=1)).rules


def assert_rules_are(rules, expected):
    boxes = np.hstack([rules.min(axis=1), rules.max(axis=1)])
    assert len(boxes) == len(expected)
    for box in expected:
        assert np.abs(boxes - box).max(axis=1).min() <= TOLERANCE_PX


@pytest.mark.parametrize("skew", [0, 1, -1])
@pytest.mark.parametrize(("shade", "width"), [(0, 3), (0, 1), (205, 2)])
def test_each_border_of_a_scanned_table_is_one_rule(shade, width, skew):
    image = draw(LINES, SIZE)
    for line in GRID:
        ImageDraw.Draw(image).line(line, shade, width)
    assert_rules_are(rules_in_image(image, skew), GRID)


def test_text_and_filled_shapes_are_not_rules():
    image = draw(LINES, SIZE)
    ImageDraw.Draw(image).rectangle((100, 1700, 900, 1760), 90)
    assert rules_in_image(image).shape == (0, 4, 2)


def test_a_pdfs_border_drawn_cell_by_cell_is_one_rule():
    def decorate(canvas):
        canvas.lines([(x, 355, x + 380, 355) for x in range(80, 1600, 380)])
        canvas.lines([(460, y, 460, y + 70) for y in range(285, 635, 70)])
        canvas.line(80, -50, 1600, -50)  # off the page
        canvas.setStrokeGray(1)
        canvas.line(80, 800, 1600, 800)

    assert_rules_are(rules_in_pdf(decorate), [(80, 355, 1600, 355), (460, 285, 460, 635)])


def test_a_pdfs_stroked_rectangle_is_four_rules():
    rules = rules_in_pdf(lambda canvas: canvas.rect(80, 285, 1520, 70))
    assert_rules_are(rules, [(80, 285, 1600, 285), (80, 355, 1600, 355), (80, 285, 80, 355), (1600, 285, 1600, 355)])


def test_a_pdf_of_plain_text_has_no_rules():
    assert rules_in_pdf(lambda canvas: None).shape == (0, 4, 2)


def test_only_the_longest_rules_are_kept():
    boxes = np.array([(0, 5 * row, 100 + row, 5 * row + 1) for row in range(2 * MAX_RULES)], np.float32)
    rules = join_rules(boxes, text_height=20)
    assert len(rules) == MAX_RULES
    assert rules[:, 1, 0].min() == 100 + MAX_RULES
