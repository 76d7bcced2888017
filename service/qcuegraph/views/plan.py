"""Decides a view's shape and size from the graph alone, so that /observe can say exactly what /render would show."""

import math
from dataclasses import dataclass
from typing import Literal

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.selection.evidence import CarriedHead, Evidence, ObjectEvidence, TextEvidence
from qcuegraph.views.collage import Collage, arrange
from qcuegraph.views.packing import Packing, pack
from qcuegraph.views.profiles import Profile
from qcuegraph.views.sizing import Size, size_focused_view, size_whole_page

ViewKind = Literal["window", "packed", "full"]

MAX_ZOOM = 3  # times 200 dpi at which a PDF's small print is drawn
ZOOM_SLACK = 0.15  # a view that is enlarged this little is not worth drawing the page more finely for
SMALL_TEXT_SHARE = 0.25  # of a view's lines may be smaller than the height that it is scaled for
LEGIBLE = 0.75  # share of the profile's text height below which a view is said to be too small to read
MAX_GAP_HEIGHT_RATIO = 2  # past this, the tallest line is a title or a logo, and does not set a packed view's gaps

# A chart, or a page with this share of picture, keeps this long a side, however large its text.
MIN_PICTURE_SHARE = 0.1
PICTURE_LONG_SIDE_PX = 1536


@dataclass(frozen=True, slots=True)
class Plan:
    """How to draw a view: crop the page or pack its cuttings, resize that sheet, and centre it on a canvas."""

    kind: ViewKind
    crop_box: Box  # of a window, on the upright page. A packed view's is empty
    packings: list[Packing]  # of a packed view of lines: that of a carried head if there is one, then the page's own
    carried_head: CarriedHead | None
    sheet_size: Size
    drawn_size: Size  # of the sheet, once resized
    size: Size  # of the canvas, which is the view's
    tokens: int
    legible: bool
    scale: float  # of the page's pixels, as the reader sees them
    collage: Collage | None = None  # of a packed view of things in a picture

    @property
    def zoom(self) -> int:
        """How many times 200 dpi a PDF page must be drawn at for this view."""
        enlargement = self.drawn_size[0] / self.sheet_size[0]
        return max(1, min(MAX_ZOOM, math.ceil(enlargement - ZOOM_SLACK)))


def plan_view(
    page: Page,
    evidence: Evidence,
    profile: Profile,
    *,
    packed: bool,
    budget: int | None,
    is_vector_pdf: bool,
    max_scale: float = math.inf,
) -> Plan:
    """The cheapest view of the evidence that this reader reads well, within `budget` tokens.

    Evidence that has no cuttings or crops gets a window even where `packed` is set. `max_scale` is one at which the
    reader is known to read this page well.
    """
    heights = _letter_heights(page, evidence)
    kind: ViewKind
    collage, crop_box = None, (0, 0, 0, 0)
    if packed and isinstance(evidence, TextEvidence) and evidence.cuttings:
        kind, head = "packed", evidence.carried_head
        parts = [head.cuttings, evidence.cuttings] if head else [evidence.cuttings]
        columns = [span for part in parts for cutting in part for span in cutting.columns]
        packings = [pack(part, columns, _height_for_gaps(heights)) for part in parts]
        band_px = packings[0].band_px
        sheet_size = packings[0].size[0], sum(packing.size[1] + band_px for packing in packings) - band_px
    elif packed and isinstance(evidence, ObjectEvidence) and evidence.crops:
        kind, head = "packed", None
        collage = arrange([page.frame.upright_box(crop) for crop in evidence.crops])
        packings, sheet_size = [], collage.size
    else:
        kind, head = "full" if evidence.is_whole_page else "window", None
        x0, y0, x1, y1 = crop_box = page.frame.upright_box(evidence.box)
        packings, sheet_size = [], (x1 - x0, y1 - y0)

    if not heights or page.content in ("photo", "unreadable"):
        wanted_scale, needed_scale = 1.0, 0.0  # there is no telling how fine the detail is
    else:
        text_px = profile.page_text_px if kind == "full" else profile.text_px
        small_text = heights[int(SMALL_TEXT_SHARE * len(heights))]
        wanted_scale = needed_scale = min(text_px / small_text, MAX_ZOOM if is_vector_pdf else 1, max_scale)
        if kind == "full" and (page.content == "chart" or page.picture_share > MIN_PICTURE_SHARE):
            wanted_scale = max(wanted_scale, min(1, PICTURE_LONG_SIDE_PX / max(sheet_size)))

    choose_size = size_whole_page if kind == "full" else size_focused_view
    drawn_size, size, tokens = choose_size(sheet_size, wanted_scale, profile, budget)
    scale = drawn_size[0] / sheet_size[0] * profile.resize_factor(*size)
    legible = scale >= LEGIBLE * needed_scale
    return Plan(kind, crop_box, packings, head, sheet_size, drawn_size, size, tokens, legible, scale, collage)


def _letter_heights(page: Page, evidence: Evidence) -> list[int]:
    """Of the lines that the view is for, smallest first."""
    if evidence.is_whole_page:
        return sorted(page.letter_heights)
    if isinstance(evidence, TextEvidence):
        return sorted(map(page.letter_heights.__getitem__, evidence.roles))
    return []


def _height_for_gaps(heights: list[int]) -> int:
    smallest, median, tallest = heights[0], heights[len(heights) // 2], heights[-1]
    return tallest if tallest < MAX_GAP_HEIGHT_RATIO * smallest else MAX_GAP_HEIGHT_RATIO * median
