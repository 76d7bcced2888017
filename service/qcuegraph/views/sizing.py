"""Chooses a view's size in pixels under a reader's token rule. Area is not cost: readers charge for whole cells."""

import math
from bisect import bisect_left
from typing import NamedTuple

from qcuegraph.errors import InvalidRequest
from qcuegraph.views.profiles import Profile

Size = tuple[int, int]

MAX_ASPECT = 100  # some readers refuse a thinner image
MAX_VIEW_PIXELS = 25_000_000
MAX_STRETCH = 2.0  # of one axis over the other, for a reader that stretches images anyway
MAX_ENLARGEMENT = 3.0  # times its wanted size, to which text is enlarged where that is free
MIN_TILE_PX = 256  # where cells are this large, a row or column of them is worth some sharpness
TILE_SAVING_SCALE = 0.85  # a whole page then shrinks as far as this to save one
SCALE_STEPS = 4096  # among which the largest within a budget is sought


class Sizing(NamedTuple):
    drawn_size: Size  # of the content
    canvas_size: Size  # at least as large
    tokens: int


def size_whole_page(sheet: Size, wanted_scale: float, profile: Profile, budget: int | None) -> Sizing:
    """The page at the wanted scale, or as much smaller as the reader's limits and the budget demand."""
    if profile.enlarges:
        return _cheapest_shape(sheet, wanted_scale, profile, budget)
    scale = _within_limits(sheet, wanted_scale, profile)
    if wanted_scale < 1 and profile.cell_px >= MIN_TILE_PX:
        fewer_tokens = _at_scale(sheet, TILE_SAVING_SCALE * scale, profile).tokens
        if fewer_tokens < _at_scale(sheet, scale, profile).tokens:
            budget = min(budget or fewer_tokens, fewer_tokens)
    return _at_scale(sheet, _within_budget(sheet, scale, profile, budget), profile)


def size_focused_view(sheet: Size, wanted_scale: float, profile: Profile, budget: int | None) -> Sizing:
    """As `size_whole_page`, but the view then grows to fill the cells that are paid for."""
    if profile.enlarges:
        return _cheapest_shape(sheet, wanted_scale, profile, budget)
    scale = _within_budget(sheet, _within_limits(sheet, wanted_scale, profile), profile, budget)
    sizing = _at_scale(sheet, scale, profile)

    width, height = sheet
    columns, rows = profile.grid(*sizing.canvas_size)
    paid_for = columns * profile.cell_px, rows * profile.cell_px
    fills_across, fills_down = paid_for[0] / width, paid_for[1] / height
    if profile.stretches:
        across = min(fills_across, MAX_STRETCH * fills_down, MAX_ENLARGEMENT * wanted_scale)
        down = min(fills_down, MAX_STRETCH * fills_across, MAX_ENLARGEMENT * wanted_scale)
        return Sizing(_scaled(sheet, across, down), paid_for, sizing.tokens)
    larger_scale = min(fills_across, fills_down, max(1, wanted_scale))
    if larger_scale > scale and (larger := _at_scale(sheet, larger_scale, profile)).tokens == sizing.tokens:
        return larger
    return sizing


def size_compact_page(
    sheet: Size, needed_scale: float, max_scale: float, profile: Profile, budget: int | None
) -> Sizing:
    """The cheapest view in which the reader sees the sheet at `needed_scale` or more, as far as its limits allow."""
    return size_focused_view(sheet, needed_scale, profile, budget)


def _scaled(sheet: Size, across: float, down: float) -> Size:
    return max(1, round(sheet[0] * across)), max(1, round(sheet[1] * down))


def _at_scale(sheet: Size, scale: float, profile: Profile) -> Sizing:
    """A view that would be too small or too thin for the reader is put on a larger canvas."""
    width, height = drawn_size = _scaled(sheet, scale, scale)
    shortest_side = max(profile.min_side_px, max(drawn_size) // MAX_ASPECT)
    canvas_size = max(width, shortest_side), max(height, shortest_side)
    return Sizing(drawn_size, canvas_size, profile.tokens(*canvas_size))


def _within_limits(sheet: Size, wanted_scale: float, profile: Profile) -> float:
    """Nothing is gained by sending more pixels than the reader keeps."""
    width, height = sheet
    scale = min(wanted_scale, math.sqrt(MAX_VIEW_PIXELS / (width * height)))
    return scale * min(1, profile.resize_factor(width * scale, height * scale))


def _within_budget(sheet: Size, scale: float, profile: Profile, budget: int | None) -> float:
    """The largest scale, up to this one, that costs no more than the budget."""
    if budget is None or _at_scale(sheet, scale, profile).tokens <= budget:
        return scale

    def is_too_dear(step: int) -> bool:
        return _at_scale(sheet, scale * step / SCALE_STEPS, profile).tokens > budget

    affordable_steps = bisect_left(range(1, SCALE_STEPS), True, key=is_too_dear)
    smaller_scale = scale * (max(1, affordable_steps) / SCALE_STEPS)
    _require_budget(_at_scale(sheet, smaller_scale, profile).tokens, budget, profile)
    return smaller_scale


def _cheapest_shape(sheet: Size, wanted_scale: float, profile: Profile, budget: int | None) -> Sizing:
    """A reader that enlarges every image charges for shape alone. The flattest canvas that is legible costs least."""
    long, cell = profile.max_long_px, profile.cell_px
    flattest_first = [size for short in range(cell, long + 1, cell) for size in ((long, short), (short, long))]
    _require_budget(profile.tokens(*flattest_first[0]), budget, profile)
    scale_on = {
        canvas: min(canvas[0] / sheet[0], canvas[1] / sheet[1], MAX_ENLARGEMENT * wanted_scale)
        for canvas in flattest_first
        if budget is None or profile.tokens(*canvas) <= budget
    }
    best = max(scale_on, key=lambda canvas: min(scale_on[canvas], wanted_scale))
    return Sizing(_scaled(sheet, scale_on[best], scale_on[best]), best, profile.tokens(*best))


def _require_budget(least_tokens: int, budget: int | None, profile: Profile) -> None:
    if budget is not None and least_tokens > budget:
        raise InvalidRequest(f"max_image_tokens: under {profile.name}, a view costs at least {least_tokens} tokens.")
