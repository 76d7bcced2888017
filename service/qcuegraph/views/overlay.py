"""A page with an observation drawn on it, for people."""

import io

from PIL import Image, ImageDraw

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.selection.evidence import Evidence
from qcuegraph.views.draw import View, encode

SCORE, REGION, WINDOW = (255, 170, 0), (0, 130, 90), (40, 80, 220)


def overlay(whole: View, page: Page, evidence: Evidence, regions: list[Box]) -> View:
    image = Image.open(io.BytesIO(whole.data))
    pen, scale = ImageDraw.Draw(image, "RGBA"), image.width / page.frame.width
    scores = evidence.scores.tolist()
    for box, score in zip(evidence.found or page.box_of, scores, strict=False):
        pen.rectangle([edge * scale for edge in box], fill=(*SCORE, round(130 * (score / (max(scores) or 1)) ** 0.5)))
    for colour, boxes in (REGION, regions), (WINDOW, [evidence.box]):
        for box in boxes:
            pen.rectangle([edge * scale for edge in box], outline=colour, width=3)
    return encode(image, exact=False)
