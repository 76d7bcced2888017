"""Keeps a view from going out blank where the graph has text, as when this machine lacks a PDF's font."""

import numpy as np
from PIL import Image

from qcuegraph.errors import MissingFont
from qcuegraph.graph.page import UNDRAWN
from qcuegraph.graph.text import TICK_BOXES
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.views.pixels import zoom_of, zoomed

MIN_INK_CONTRAST = 4  # levels, in any channel, within a line's box


def require_ink(observation: PlannedObservation, image: Image.Image, *, is_upright: bool) -> None:
    """Raises MissingFont if a line of the view is blank in `image`, which is its page at any whole zoom."""
    page, evidence = observation.page, observation.selection.evidence
    has_own_lines = observation.document.graph.is_vector_pdf and page.layout is None  # not a caller's, nor an image's
    if not has_own_lines or not isinstance(evidence, TextEvidence):
        return
    boxes, width = (page.upright_box_of, page.frame.upright_size[0]) if is_upright else (page.box_of, page.frame.width)
    zoom = zoom_of(image, width)
    for node in evidence.roles or range(len(page)):
        text, extremes = page.texts[node], np.reshape(image.crop(zoomed(boxes[node], zoom)).getextrema(), (-1, 2))
        is_blank = np.ptp(extremes, axis=1).max() < MIN_INK_CONTRAST
        if text == UNDRAWN or (is_blank and text not in TICK_BOXES):  # a form's field may draw nothing
            raise MissingFont.named(None)
