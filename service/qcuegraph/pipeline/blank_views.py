"""Keeps a view from going out blank where the graph has text, as when this machine lacks a PDF's font."""

from collections.abc import Sequence
from typing import cast

from qcuegraph.errors import MissingFont
from qcuegraph.graph.page import UNDRAWN, Page
from qcuegraph.graph.text import TICK_BOXES
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.views.pixels import zoom_of, zoomed
from qcuegraph.views.tiled import PageImage, part_of, tiles_of

MIN_INK_CONTRAST = 4  # levels, in any channel, within a line's box


def lines_to_check(observation: PlannedObservation) -> Sequence[int]:
    """The nodes of the view that came from a PDF's own text."""
    page, evidence = observation.page, observation.selection.evidence
    if not page.is_from_pdf or not isinstance(evidence, TextEvidence):
        return []
    return list(evidence.roles) or range(len(page))


def require_ink(page: Page, nodes: Sequence[int], image: PageImage, *, is_upright: bool) -> None:
    """Raises MissingFont if one of these lines is blank in `image`, which is the page at any whole zoom."""
    boxes, width = (page.upright_box_of, page.frame.upright_size[0]) if is_upright else (page.box_of, page.frame.width)
    zoom = zoom_of(image, width)
    for node in nodes:
        text, is_blank = page.texts[node], _is_blank(part_of(image, zoomed(boxes[node], zoom)))
        if text == UNDRAWN or (is_blank and text not in TICK_BOXES):  # a form's field may draw nothing
            raise MissingFont.named(None)


def _is_blank(line: PageImage) -> bool:
    for tile in tiles_of(line):
        for channel in range(len(tile.mode)):  # one at a time, since the first nearly always settles it
            darkest, lightest = cast(tuple[int, int], tile.getchannel(channel).getextrema())
            if lightest - darkest >= MIN_INK_CONTRAST:
                return False
    return True
