"""Plans the compact view: all of a page's ink with its empty space closed, as small as this reader reads exactly."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

from qcuegraph.graph.layout import Layout
from qcuegraph.views.plan import LEGIBLE, PICTURE_LONG_SIDE_PX
from qcuegraph.views.profiles import Profile
from qcuegraph.views.sizing import MIN_TILE_PX, Size, Sizing, size_compact_page, size_whole_page

LETTER_HEIGHT = 0.72  # of a capital or a digit, over its font's size
LEAST_FONT_SHARE = 0.85  # of the profile's font size, to which text may shrink where that saves a whole tile
FIGURE_PAGE_FONTS = 96  # a figure is shown as if its page were this many of the reader's font size long


@dataclass(frozen=True, slots=True)
class CompactPlan:
    """How to draw a compact view: close each band, scale it, stack the bands, and centre them on a canvas."""

    kind: ClassVar[Literal["compact"]] = "compact"

    layout: Layout
    scales: list[float]  # of each band, on the sheet
    sheet_size: Size
    drawn_size: Size  # of the sheet, once resized
    size: Size  # of the canvas, which is the view's
    tokens: int
    legible: bool

    @property
    def text_scale(self) -> float:
        """Of the page's pixels, in the part with the smallest print."""
        return max(self.scales) * _enlargement(self.sheet_size, self.drawn_size)


def plan_compact(
    layout: Layout, profile: Profile, budget: int | None = None, *, is_from_pdf: bool = False
) -> CompactPlan:
    """No part is larger than the reader would have seen it, and the view never costs more than the page.

    A page whose closing saves no token stays as it is. A reader that was sent a PDF would have had its exact text, so
    there small print may be larger than it was seen.
    """
    seen_scale = profile.resize_factor(*layout.size)  # over 1 for a reader that enlarges images
    page_tokens = profile.tokens(*layout.size)
    if is_from_pdf:  # enlarged print may cost more than the page, and is still the better use of that many tokens
        allowed = max(page_tokens, profile.smallest_view_tokens)
        budget = min(budget or allowed, allowed)
    plan = _plan_bands(layout, seen_scale, profile, budget, is_from_pdf) if layout.letter_px else None
    if plan and (is_from_pdf or plan.tokens < page_tokens):
        return plan
    sizing = size_whole_page(layout.size, 1, profile, budget)
    if seen_scale > 1 and sizing.tokens < page_tokens <= (budget or page_tokens):
        sizing = Sizing(layout.size, layout.size, page_tokens)  # on that cheaper canvas it would be seen smaller
    # Where the text's size is not known, all that can be said is that the budget has not shrunk it much.
    keeps_its_size = _enlargement(layout.size, sizing.drawn_size) >= LEGIBLE * min(1, seen_scale)
    is_legible = plan.legible if plan else keeps_its_size
    return CompactPlan(Layout.unmeasured(*layout.size), [1], layout.size, *sizing, is_legible)


def _plan_bands(
    layout: Layout, seen_scale: float, profile: Profile, budget: int | None, is_from_pdf: bool
) -> CompactPlan:
    wanted, least = _scales_for(profile.font_px, layout), _scales_for(LEAST_FONT_SHARE * profile.font_px, layout)
    limits = [max(seen_scale, min(1, scale)) if is_from_pdf else seen_scale for scale in least]
    plan = _plan_at(list(map(min, wanted, limits)), seen_scale, layout, profile, budget)
    if profile.cell_px >= MIN_TILE_PX:
        # What the reader would have added by enlarging the page may be given up in the same measure.
        least_limits = [min(limit, max(1, LEAST_FONT_SHARE * limit)) for limit in limits]
        smaller = _plan_at(list(map(min, least, least_limits)), seen_scale, layout, profile, budget)
        plan = min(plan, smaller, key=lambda each: each.tokens)
    if _enlargement(plan.sheet_size, plan.drawn_size) < LEGIBLE:
        # There is no room to read everything. Enlarging the fine print would then only starve the rest.
        plan = _plan_at([max(plan.scales)] * len(wanted), seen_scale, layout, profile, budget)
    return plan


def _scales_for(font_px: float, layout: Layout) -> list[float]:
    """The scale at which each band's smallest print has this size, and its figures their detail. It has no limit."""
    figure_scale = min(FIGURE_PAGE_FONTS * font_px, PICTURE_LONG_SIDE_PX) / max(layout.size)
    scales = []
    for band in layout.bands:
        text_scale = LETTER_HEIGHT * font_px / band.letter_px if band.letter_px else math.inf
        scales.append(max(text_scale, figure_scale) if band.has_figure else text_scale)
    return scales


def _plan_at(
    scales: list[float], seen_scale: float, layout: Layout, profile: Profile, budget: int | None
) -> CompactPlan:
    bands = list(zip(layout.bands, scales, strict=True))
    width = max(1, round(max(band.size[0] * scale for band, scale in bands)))
    height = max(1, round(sum(band.size[1] * scale for band, scale in bands)))
    sheet = (height, width) if layout.is_transposed else (width, height)
    sizing = size_compact_page(sheet, 1, max(1, seen_scale / max(scales)), profile, budget)

    enlargement = _enlargement(sheet, sizing.drawn_size)
    least_px = LEGIBLE * LETTER_HEIGHT * profile.font_px
    is_legible = all(
        scale * enlargement >= LEGIBLE or scale * enlargement * (band.letter_px or least_px) >= least_px
        for band, scale in bands
    )
    return CompactPlan(layout, scales, sheet, *sizing, is_legible)


def _enlargement(sheet: Size, drawn: Size) -> float:
    return min(drawn[0] / sheet[0], drawn[1] / sheet[1])
