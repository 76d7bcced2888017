"""Chooses a view's size in pixels under a reader's token rule. Area is not cost: readers charge for whole cells."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from qcuegraph.errors import InvalidRequest
from qcuegraph.views.profiles import Profile
from qcuegraph.views.token_rules import NO_LIMIT
from qcuegraph.views.token_rules import Size as Size

MAX_ASPECT = 100  # some readers refuse a thinner image
MAX_VIEW_PIXELS = 25_000_000
MAX_STRETCH = 2.0  # of one axis over the other, for a reader that stretches images anyway
MAX_ENLARGEMENT = 3.0  # times its wanted size, to which text is enlarged where that is free
MIN_TILE_PX = 256  # where cells are this large, a row or column of them is worth some sharpness
TILE_SAVING_SCALE = 0.85  # a whole page then shrinks as far as this to save one
SCALE_STEPS = 4096  # among which the largest within a budget is sought
LIMIT_CLEARANCE = 3  # times. Nearer than this to a reader's fewest or most cells, a larger view may cost less


class Sizing(NamedTuple):
    drawn_size: Size  # of the content
    canvas_size: Size  # at least as large
    tokens: int


SizingAtScale = Callable[[float], Sizing]


def size_whole_page(sheet: Size, wanted_scale: float, profile: Profile, budget: int | None) -> Sizing:
    """The page at the wanted scale, or as much smaller as the reader's limits and the budget demand."""
    if profile.charges_for_shape:
        return _cheapest_shape(sheet, wanted_scale, MAX_ENLARGEMENT * wanted_scale, profile, budget)
    scale = _within_limits(sheet, wanted_scale, profile)
    sizing_at = partial(_at_scale, sheet, profile, budget)
    if wanted_scale < 1 and profile.cell_px >= MIN_TILE_PX:
        fewer_tokens = sizing_at(TILE_SAVING_SCALE * scale).tokens
        if fewer_tokens < sizing_at(scale).tokens:
            budget = min(budget or fewer_tokens, fewer_tokens)
    return _within_budget(sizing_at, scale, profile, budget)


def size_focused_view(sheet: Size, wanted_scale: float, profile: Profile, budget: int | None) -> Sizing:
    """As `size_whole_page`, but the view then grows to fill the cells that are paid for."""
    if profile.charges_for_shape:
        return _cheapest_shape(sheet, wanted_scale, MAX_ENLARGEMENT * wanted_scale, profile, budget)
    sizing_at = partial(_at_scale, sheet, profile, budget)
    scale, guess = _within_limits(sheet, wanted_scale, profile), _guess_at_scale(sheet, profile, budget)
    sizing = _within_budget(sizing_at, scale, profile, budget, guess)
    if profile.stretches:
        return _stretched_to_cells(sheet, sizing, MAX_ENLARGEMENT * wanted_scale, profile)
    return _grown_into_cells(sizing_at, sheet, sizing, max(1, wanted_scale), profile)


def size_compact_page(
    sheet: Size, needed_scale: float, max_scale: float, profile: Profile, budget: int | None
) -> Sizing:
    """The cheapest view in which the reader sees the sheet at `needed_scale`, to the nearest pixel.

    Where the reader's limits or the budget forbid that, the view comes as near as they allow. It then grows into the
    cells that are paid for, up to `max_scale`. The reader does not resize it.
    """
    if profile.charges_for_shape:
        return _cheapest_shape(sheet, needed_scale, max_scale, profile, budget)
    max_scale = min(max_scale, profile.scale_within_sides(*sheet), _scale_for_max_pixels(sheet))
    scale = min(needed_scale, max_scale, _scale_for_max_cells(sheet, profile))
    sizing_at = partial(_as_the_reader_sees_it, sheet, profile)
    sizing = _within_budget(sizing_at, scale, profile, budget)
    if profile.stretches:
        return _stretched_to_cells(sheet, sizing, max_scale, profile)
    return _grown_into_cells(sizing_at, sheet, sizing, max_scale, profile)


def _scaled(sheet: Size, across: float, down: float) -> Size:
    return max(1, round(sheet[0] * across)), max(1, round(sheet[1] * down))


def _scale_to_fit(sheet: Size, space: Size) -> float:
    return min(space[0] / sheet[0], space[1] / sheet[1])


def _canvas_for(drawn_size: Size, profile: Profile) -> Size:
    """A view that would be too small or too thin for the reader is put on a larger canvas."""
    width, height = drawn_size
    shortest_side = max(profile.min_side_px, max(drawn_size) // MAX_ASPECT)
    return max(width, shortest_side), max(height, shortest_side)


def _at_scale(sheet: Size, profile: Profile, budget: int | None, scale: float) -> Sizing:
    """The view at this scale. Where the reader's own enlarging of it would cost too much, it is padded instead."""
    drawn_size = _scaled(sheet, scale, scale)
    width, height = canvas_size = _canvas_for(drawn_size, profile)
    tokens = profile.tokens(width, height)
    is_under_min_cells = width * height < profile.min_cells * profile.cell_px**2
    if profile.stretches or (is_under_min_cells and budget is not None and tokens > budget):
        padded = _as_the_reader_sees_it(sheet, profile, scale)
        if padded.tokens < tokens:
            return padded
    return Sizing(drawn_size, canvas_size, tokens)


def _as_the_reader_sees_it(sheet: Size, profile: Profile, scale: float) -> Sizing:
    """The view at this scale, padded to whole cells for a reader that would otherwise resize it to them."""
    drawn_size = _scaled(sheet, scale, scale)
    width, height = _canvas_for(drawn_size, profile)
    if profile.rounding == "nearest" or profile.stretches:
        columns, rows = math.ceil(width / profile.cell_px), math.ceil(height / profile.cell_px)
        if columns * rows < profile.min_cells:
            grids = _cheapest_grids(columns, rows, profile.min_cells)
            columns, rows = max(grids, key=lambda grid: _scale_to_fit(sheet, grid))  # that with most room to grow
        width, height = columns * profile.cell_px, rows * profile.cell_px
    return Sizing(drawn_size, (width, height), profile.tokens(width, height))


@lru_cache(maxsize=1024)
def _cheapest_grids(columns: int, rows: int, min_cells: int) -> list[tuple[int, int]]:
    """The ways to pad these columns and rows to `min_cells` that overshoot it least."""
    shapes = [(math.ceil(min_cells / short), short) for short in range(1, math.isqrt(min_cells) + 2)]
    grids = [
        (max(columns, across), max(rows, down))
        for long, short in shapes
        if long <= MAX_ASPECT * short
        for across, down in ((long, short), (short, long))
    ]
    fewest_cells = min(map(math.prod, grids))
    return [grid for grid in grids if math.prod(grid) == fewest_cells]


def _scale_for_max_pixels(sheet: Size) -> float:
    return math.sqrt(MAX_VIEW_PIXELS / math.prod(sheet))


def _scale_for_max_cells(sheet: Size, profile: Profile) -> float:
    """The largest scale at which `max_cells` cover the sheet."""
    cells, cell = profile.max_cells, profile.cell_px
    long, short = max(sheet), min(sheet)
    # The best grid has about this many cells along the short side. Padding may ask for more.
    ideal = math.sqrt(cells * short / long)
    fewest = max(math.ceil(profile.min_side_px / cell), math.ceil(math.sqrt(cells / MAX_ASPECT)), int(ideal))
    return max(min(max(1, cells // across) / long, across / short) for across in (fewest, fewest + 1)) * cell


def _within_limits(sheet: Size, wanted_scale: float, profile: Profile) -> float:
    """Nothing is gained by sending more pixels than the reader keeps."""
    width, height = sheet
    scale = min(wanted_scale, _scale_for_max_pixels(sheet))
    return scale * min(1, profile.resize_factor(width * scale, height * scale))


def _guess_at_scale(sheet: Size, profile: Profile, budget: int | None) -> float:
    """The scale at which the sheet outgrows the budget, if the reader charges only for cells. It may be wrong.

    It is 0 where several scales may do so, of which the search must choose.
    """
    if not budget or not profile.cell_tokens:
        return 0
    cells = int((min(budget, NO_LIMIT) - profile.base_tokens) / profile.cell_tokens)  # a caller's may overflow a float
    if not LIMIT_CLEARANCE * profile.min_cells <= cells <= profile.max_cells / LIMIT_CLEARANCE:
        return 0

    def outgrows(side: int, count: int) -> float:
        return (profile.longest_side_px(count) + 0.5) / side  # from there, it is rounded to a pixel more

    long, short = max(sheet), min(sheet)
    fewest = max(math.ceil(profile.min_side_px / profile.cell_px), int(math.sqrt(cells * short / long)))
    return max(min(outgrows(long, cells // across), outgrows(short, across)) for across in (fewest, fewest + 1))


def _within_budget(
    sizing_at: SizingAtScale, scale: float, profile: Profile, budget: int | None, guess: float = 0
) -> Sizing:
    """The view at the largest scale, up to this one, that costs no more than the budget.

    A `guess` at that scale spares the search, if it is right.
    """
    sizing = sizing_at(scale)
    if budget is None or sizing.tokens <= budget:
        return sizing

    def is_too_dear(step: int) -> bool:
        return sizing_at(scale * step / SCALE_STEPS).tokens > budget

    guessed_steps = int(guess / scale * SCALE_STEPS)
    if 0 < guessed_steps < SCALE_STEPS and is_too_dear(guessed_steps + 1):
        sizing = sizing_at(scale * guessed_steps / SCALE_STEPS)
        if sizing.tokens <= budget:
            return sizing
    affordable_steps = bisect_left(range(1, SCALE_STEPS), True, key=is_too_dear)
    sizing = sizing_at(scale * max(1, affordable_steps) / SCALE_STEPS)
    _require_budget(sizing.tokens, budget, profile)
    return sizing


def _paid_for(sizing: Sizing, profile: Profile) -> Size:
    """The size of the cells that a view is charged for."""
    columns, rows, _ = profile.grid(*sizing.canvas_size)
    return columns * profile.cell_px, rows * profile.cell_px


def _grown_into_cells(
    sizing_at: SizingAtScale, sheet: Size, sizing: Sizing, max_scale: float, profile: Profile
) -> Sizing:
    """The view enlarged to fill the cells that are paid for, where that is free."""
    larger_scale = min(_scale_to_fit(sheet, _paid_for(sizing, profile)), max_scale)
    if _scaled(sheet, larger_scale, larger_scale) <= sizing.drawn_size:
        return sizing
    larger = sizing_at(larger_scale)
    return larger if larger.tokens == sizing.tokens else sizing


def _stretched_to_cells(sheet: Size, sizing: Sizing, max_scale: float, profile: Profile) -> Sizing:
    """Fills the cells that are paid for, and stretches the sheet less than the reader would."""
    paid_for = _paid_for(sizing, profile)
    fills_across, fills_down = paid_for[0] / sheet[0], paid_for[1] / sheet[1]
    across = min(fills_across, MAX_STRETCH * fills_down, max_scale)
    down = min(fills_down, MAX_STRETCH * fills_across, max_scale)
    return Sizing(_scaled(sheet, across, down), paid_for, sizing.tokens)


def _cheapest_shape(sheet: Size, needed_scale: float, max_scale: float, profile: Profile, budget: int | None) -> Sizing:
    """For a reader that charges for shape: the cheapest canvas that holds the sheet at this scale, or comes nearest."""
    canvases = _priced_canvases(profile)
    _require_budget(canvases[0][0], budget, profile)
    best_scale, (best_tokens, best_canvas) = 0.0, canvases[0]
    for tokens, canvas in canvases:
        if (budget is not None and tokens > budget) or (best_scale >= needed_scale and tokens > best_tokens):
            break
        scale = _scale_to_fit(sheet, canvas)
        if scale > best_scale:
            best_scale, best_tokens, best_canvas = scale, tokens, canvas
    scale = min(best_scale, max_scale)
    return Sizing(_scaled(sheet, scale, scale), best_canvas, best_tokens)


@lru_cache(maxsize=64)
def _priced_canvases(profile: Profile) -> list[tuple[int, Size]]:
    """The tokens and size of each canvas that the reader takes as it is, cheapest first."""
    sizes = profile.native_sizes()
    canvases = [size for size in sizes if size == _canvas_for(size, profile)] or sizes
    return sorted((profile.tokens(*canvas), canvas) for canvas in canvases)


def _require_budget(least_tokens: int, budget: int | None, profile: Profile) -> None:
    if budget is not None and least_tokens > budget:
        raise InvalidRequest(f"max_image_tokens: under {profile.name}, a view costs at least {least_tokens} tokens.")
