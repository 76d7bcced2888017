"""Leads back from a part of a view to the part of the page that it shows."""

import numpy as np

from qcuegraph.graph import boxes
from qcuegraph.graph.boxes import Box, Frame, Rectangle
from qcuegraph.graph.layout import Span, length
from qcuegraph.views.compact import CompactPlan
from qcuegraph.views.draw_compact import placed_bands
from qcuegraph.views.plan import Plan


def can_be_pointed_at(plan: Plan | CompactPlan) -> bool:
    """A packed view is put together from scattered parts, which are sharp already."""
    return plan.kind in ("compact", "full", "window")


def box_on_page(plan: Plan | CompactPlan, frame: Frame, shares: Rectangle) -> Box | None:
    """`shares` are of the view's width and height. None where they take in nothing but its margin."""
    canvas, drawn = np.array(plan.size * 2), np.array(plan.drawn_size * 2)
    left, top, right, bottom = np.clip(canvas * shares - (canvas - drawn) // 2, 0, drawn).tolist()
    if left >= right or top >= bottom:
        return None
    if isinstance(plan, CompactPlan):
        return _from_compact(plan, frame, (left, top, right, bottom))
    x0, y0, x1, y1 = plan.crop_box
    across, down = (x1 - x0) / plan.drawn_size[0], (y1 - y0) / plan.drawn_size[1]
    return frame.box_on_page(_rounded((x0 + left * across, y0 + top * down, x0 + right * across, y0 + bottom * down)))


def _from_compact(plan: CompactPlan, frame: Frame, drawn: Rectangle) -> Box | None:
    """Undoes the closing of each band, then the levelling, the transposing and the turning of the page."""
    layout = plan.layout
    left, top, right, bottom = (drawn[1], drawn[0], drawn[3], drawn[2]) if layout.is_transposed else drawn
    parts = []
    for band in placed_bands(plan):
        width, height = band.size
        if top < band.top + height and bottom > band.top and left < width:
            x0, x1 = (_opened(band.columns, x / width) for x in (left, right))
            y0, y1 = (_opened(band.rows, (y - band.top) / height) for y in (top, bottom))
            parts.append(_rounded((x0, y0, x1, y1)))
    if not parts:
        return None
    width, height = layout.size[::-1] if layout.is_transposed else layout.size
    x0, y0, x1, y1 = Frame(width, height, layout.skew).box_on_page(boxes.union(parts))
    return frame.turned_only.box_on_page((y0, x0, y1, x1) if layout.is_transposed else (x0, y0, x1, y1))


def _opened(spans: list[Span], share: float) -> float:
    """The place that is this share of the way along the spans, once they are closed up."""
    remaining = max(0, share) * length(spans)
    for start, end in spans:
        if remaining <= end - start:
            return start + remaining
        remaining -= end - start
    return spans[-1][1]


def _rounded(rectangle: Rectangle) -> Box:
    x0, y0, x1, y1 = map(round, rectangle)
    return x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)
