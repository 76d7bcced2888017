"""Keeps a view from going out blank where the graph has text, as when this machine lacks a PDF's font."""

import numpy as np
from PIL import Image

from qcuegraph.errors import MissingFont
from qcuegraph.graph.page import UNDRAWN
from qcuegraph.graph.text import EMPTY_BOX
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.views.pixels import zoomed

MIN_INK_CONTRAST = 4  # levels, in any channel, within a line's box


def require_ink(observation: PlannedObservation, image: Image.Image, *, is_upright: bool) -> None:
    """Raises MissingFont if a line of the view is blank in `image`, which is its page at any whole zoom."""
    page, evidence = observation.page, observation.selection.evidence
    if not observation.document.graph.is_vector_pdf or not isinstance(evidence, TextEvidence):
        return
    boxes, width = (page.upright_box_of, page.frame.upright_size[0]) if is_upright else (page.box_of, page.frame.width)
    zoom = max(1, round(image.width / width))
    for node in evidence.roles or range(len(page)):
        text, extremes = page.texts[node], np.reshape(image.crop(zoomed(boxes[node], zoom)).getextrema(), (-1, 2))
        is_blank = np.ptp(extremes, axis=1).max() < MIN_INK_CONTRAST and text != EMPTY_BOX  # a field may have no border
        if is_blank or text == UNDRAWN:
            raise MissingFont.named(None)
