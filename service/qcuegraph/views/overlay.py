"""A page with a selection drawn on it, for people."""

import io

from PIL import Image, ImageDraw

from qcuegraph.selection.evidence import ObjectEvidence, Selection
from qcuegraph.views.draw import View, as_jpeg

SCORE_COLOUR, REGION_COLOUR, WINDOW_COLOUR = (255, 170, 0), (0, 130, 90), (40, 80, 220)
BEST_SCORE_OPACITY = 130  # out of 255
OUTLINE_PX = 3


def overlay(preview: View, selection: Selection) -> View:
    """Shades each node by its score, and outlines the regions and the window."""
    page, evidence = selection.page, selection.evidence
    image = Image.open(io.BytesIO(preview.data))
    pen, scale = ImageDraw.Draw(image, "RGBA"), image.width / page.frame.width
    if isinstance(evidence, ObjectEvidence):
        scored_boxes = [detection.box for detection in evidence.detections]
    else:
        scored_boxes = page.box_of[: len(page)]
    scores = evidence.scores.tolist()
    best_score = max(scores, default=0) or 1
    for box, score in zip(scored_boxes, scores, strict=True):
        opacity = round(BEST_SCORE_OPACITY * (score / best_score) ** 0.5)
        pen.rectangle([edge * scale for edge in box], fill=(*SCORE_COLOUR, opacity))
    for colour, boxes in (REGION_COLOUR, selection.regions), (WINDOW_COLOUR, [evidence.box]):
        for box in boxes:
            pen.rectangle([edge * scale for edge in box], outline=colour, width=OUTLINE_PX)
    return as_jpeg(image)
