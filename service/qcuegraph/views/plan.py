"""Decides a view's shape and size from the graph alone, so that /observe can say exactly what /render would show."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from qcuegraph.errors import InvalidRequest
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.selection.evidence import Evidence
from qcuegraph.views.packing import pack
from qcuegraph.views.profiles import Profile

Size = tuple[int, int]
ViewKind = Literal["window", "packed", "full"]

MAX_ZOOM = 3  # times 200 dpi at which a PDF's small print is drawn
MAX_STRETCH = 2.0  # of one axis over the other, for a reader that stretches images anyway
MAX_FILL = 3.0  # times its legible size to which text is enlarged where that is free
TILE_PX, SNAP = 256, 0.85  # where cells are this large, a full view shrinks this far to save a row or column
MAX_ASPECT = 100  # some readers refuse a thinner image
MAX_VIEW_PIXELS = 25_000_000
LEGIBLE = 0.75  # share of the profile's text height below which a view is said to be too small to read
MIN_PICTURED, PICTURED_PX = (
    0.1,
    1536,
)  # a page with this share of picture keeps this long a side, however large its text
_STEPS = 4096


@dataclass(frozen=True, slots=True)
class Plan:
    """`sources` on the upright page go to `targets` on a sheet, which is resized to `drawn` and centred in `size`."""

    kind: ViewKind
    pieces: list[int]
    sources: list[Box]
    targets: list[tuple[int, int]]
    sheet: Size
    drawn: Size
    size: Size
    tokens: int
    legible: bool
    scale: float  # of the page's pixels, as the reader sees them

    @property
    def zoom(self) -> int:
        """How finely a page of vectors must be drawn for this view."""
        return max(1, min(MAX_ZOOM, math.ceil(self.drawn[0] / self.sheet[0] - 0.15)))


def plan_view(
    page: Page, evidence: Evidence, kind: ViewKind, profile: Profile, budget: int | None, vectors: bool
) -> Plan:
    """`vectors` says that the page holds more detail than its pixels at 200 dpi."""
    heights = page.letter_heights
    shown = sorted(
        heights if evidence.is_full else [] if evidence.branch == "visual" else map(heights.__getitem__, evidence.roles)
    )
    if kind == "packed":
        sources = [page.upright_of[piece] for piece in evidence.pieces]
        targets, sheet = pack(sources, shown[-1] if shown[-1] < 2 * shown[0] else 2 * shown[len(shown) // 2])
    else:
        x0, y0, x1, y1 = source = page.frame.upright_box(evidence.box)
        sources, targets, sheet = [source], [(0, 0)], (x1 - x0, y1 - y0)
    if not shown or page.content in ("photo", "unreadable"):
        wanted, needed = 1.0, 0.0  # there is no telling how fine the detail is
    else:
        text_px = profile.page_text_px if kind == "full" else profile.text_px
        wanted = needed = min(text_px / shown[len(shown) // 4], MAX_ZOOM if vectors else 1)
        if kind == "full" and (page.content == "chart" or page.pictured > MIN_PICTURED):
            wanted = max(wanted, min(1, PICTURED_PX / max(sheet)))
    if profile.enlarges:
        drawn, size, tokens = _fit_shape(sheet, wanted, profile, budget)
    else:
        drawn, size, tokens = _fit(sheet, wanted, profile, budget, fill=kind != "full")
    scale = drawn[0] / sheet[0] * profile.kept_scale(*size)
    return Plan(kind, evidence.pieces, sources, targets, sheet, drawn, size, tokens, scale >= LEGIBLE * needed, scale)


def _fit_shape(sheet: Size, wanted: float, profile: Profile, budget: int | None) -> tuple[Size, Size, int]:
    """A reader that enlarges every image charges for shape alone. The flattest canvas that is legible costs least."""
    long, cell = profile.max_long_px, profile.cell_px
    canvases = [size for short in range(cell, long + 1, cell) for size in ((long, short), (short, long))]
    _check_budget(profile.tokens(*canvases[0]), budget, profile)
    scales = {
        size: min(size[0] / sheet[0], size[1] / sheet[1], MAX_FILL * wanted)
        for size in canvases
        if budget is None or profile.tokens(*size) <= budget
    }
    size = max(scales, key=lambda each: min(scales[each], wanted))
    return (max(1, round(sheet[0] * scales[size])), max(1, round(sheet[1] * scales[size]))), size, profile.tokens(*size)


def _check_budget(least: int, budget: int | None, profile: Profile) -> None:
    if budget is not None and least > budget:
        raise InvalidRequest(f"max_image_tokens: under {profile.name}, a view costs at least {least} tokens.")


def _fit(sheet: Size, wanted: float, profile: Profile, budget: int | None, fill: bool) -> tuple[Size, Size, int]:
    """The size to draw at, the canvas, and its cost."""
    width, height = sheet

    def sizes(scale: float) -> tuple[Size, Size]:
        across, down = max(1, round(width * scale)), max(1, round(height * scale))
        least = max(profile.min_side_px, max(across, down) // MAX_ASPECT)
        return (across, down), (max(across, least), max(down, least))

    def cost(scale: float) -> int:
        return profile.tokens(*sizes(scale)[1])

    scale = min(wanted, math.sqrt(MAX_VIEW_PIXELS / (width * height)))
    scale *= min(1, profile.kept_scale(width * scale, height * scale))
    tokens = cost(scale)
    if not fill and wanted < 1 and profile.cell_px >= TILE_PX and (trimmed := cost(SNAP * scale)) < tokens:
        budget = min(budget or trimmed, trimmed)
    if budget is not None and tokens > budget:
        steps = bisect_left(range(1, _STEPS), True, key=lambda step: cost(scale * step / _STEPS) > budget)
        scale *= max(1, steps) / _STEPS
        tokens = cost(scale)
        _check_budget(tokens, budget, profile)
    drawn, size = sizes(scale)
    if not fill:
        return drawn, size, tokens
    # Whole cells are paid for, so the view grows to fill them.
    columns, rows = profile.grid(*size)
    room = columns * profile.cell_px, rows * profile.cell_px
    across, down = room[0] / width, room[1] / height
    if profile.stretches:
        across, down = (
            min(one, MAX_STRETCH * other, MAX_FILL * wanted) for one, other in ((across, down), (down, across))
        )
        return (max(1, round(width * across)), max(1, round(height * down))), room, tokens
    larger = min(across, down, max(1, wanted))
    return (*sizes(larger), tokens) if larger > scale and cost(larger) == tokens else (drawn, size, tokens)
