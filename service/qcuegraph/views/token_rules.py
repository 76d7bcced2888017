"""How a reader resizes an image, cuts it into square cells (patches or tiles), and charges for them."""

import math
from bisect import bisect_left
from functools import cache
from typing import Literal, NamedTuple

from pydantic import ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

Size = tuple[int, int]

NO_LIMIT = 1 << 20
MAX_TILES = 1024  # under a tiling that weighs every arrangement of them
SHORT_SIDE_CROPS = 1.5  # Gemini 2.5 cuts square crops, of which this many span the shorter side
_ROUNDING_SLACK = 1e-9  # so that 3.0000000001 cells are not charged as 4


class Grid(NamedTuple):
    """What a reader makes of an image."""

    columns: int
    rows: int
    scale: float  # at which it sees the image. Where it stretches the image, that of the lesser axis


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid"))
class TokenRule:
    """What an image costs a reader, and how large the reader sees it. `tiling` names a function below."""

    cell_px: PositiveInt
    tiling: Literal["cover", "best_fit", "nearest_aspect", "short_side_crops", "fixed_area"] = "cover"
    cell_tokens: NonNegativeFloat = 1
    row_tokens: NonNegativeInt = 0  # that end each row of cells
    base_tokens: int = 0
    overview: bool = False  # an image of several cells costs one more
    min_cells: PositiveInt = 1
    max_cells: PositiveInt = NO_LIMIT
    max_long_px: PositiveInt = NO_LIMIT
    max_short_px: PositiveInt = NO_LIMIT

    # These vary the "cover" tiling.
    rounding: Literal["up", "nearest"] = "up"  # of a side, to whole cells
    pixel_rounding: Literal["down", "nearest"] = "nearest"  # of a resized side, to whole pixels
    whole_cells: bool = False  # past max_cells, it shrinks until one side is a whole number of cells
    enlarges: bool = False  # a smaller image is brought up to max_long_px
    stretches: bool = False  # an image is enlarged and stretched to fill whole cells

    def __post_init__(self) -> None:
        if self.tiling in ("best_fit", "nearest_aspect", "fixed_area") and self.max_cells > MAX_TILES:
            raise ValueError(f"the tiling {self.tiling} needs a max_cells of at most {MAX_TILES}")
        if (self.enlarges or self.tiling == "short_side_crops") and self.max_long_px == NO_LIMIT:
            raise ValueError("a reader that enlarges images, or cuts crops by their short side, needs a max_long_px")

    @property
    def is_flat_rate(self) -> bool:
        """Whether every image costs the same, so that a view saves nothing."""
        return self.cell_tokens == 0 and self.row_tokens == 0

    @property
    def charges_for_shape(self) -> bool:
        """Whether the reader brings every image to one of a few sizes, its `native_sizes`."""
        return self.enlarges or self.tiling in ("nearest_aspect", "short_side_crops", "fixed_area")

    def tokens(self, width: int, height: int) -> int:
        """What an image of this size costs."""
        columns, rows, _ = self.grid(width, height)
        cells = max(columns * rows, self.min_cells)
        if self.overview and cells > 1:
            cells += 1
        return math.ceil(self.base_tokens + self.cell_tokens * cells + self.row_tokens * rows - _ROUNDING_SLACK)

    def resize_factor(self, width: float, height: float) -> float:
        """The scale at which the reader sees an image. Rounding a side to the next small patch is not counted."""
        return self.grid(width, height).scale

    def grid(self, width: float, height: float) -> Grid:
        """The cells that the reader cuts an image of this size into."""
        return _TILINGS[self.tiling](self, width, height)

    def scale_within_sides(self, width: float, height: float) -> float:
        """The largest scale at which an image is within `max_long_px` and `max_short_px`."""
        if width > height:
            return min(self.max_long_px / width, self.max_short_px / height)
        return min(self.max_long_px / height, self.max_short_px / width)

    def longest_side_px(self, cells: int) -> int:
        """That counts as this many cells, in an image that the reader does not resize."""
        if self.rounding == "up":
            return cells * self.cell_px
        side = int((cells + 0.5) * self.cell_px)
        return side if round(side / self.cell_px) == cells else side - 1

    def native_sizes(self) -> list[Size]:
        """For a reader that `charges_for_shape`, the sizes that it takes without resizing them."""
        cell, longest = self.cell_px, self.max_long_px
        if self.enlarges:
            wide = [(longest, min(short, longest)) for short in range(cell, longest + cell, cell)]
        elif self.tiling == "short_side_crops":
            short = round(SHORT_SIDE_CROPS * cell)
            wide = [(cell // 2, cell // 2), *((long, short) for long in range(2 * cell, longest + 1, cell))]
        elif self.tiling == "fixed_area":
            wide = [(self.max_cells // rows * cell, rows * cell) for rows in range(1, math.isqrt(self.max_cells) + 1)]
        else:
            wide = [(columns * cell, rows * cell) for columns, rows in _arrangements(self.max_cells) if columns >= rows]
        return list(dict.fromkeys(size for long, short in wide for size in ((long, short), (short, long))))


def _cover(rule: TokenRule, width: float, height: float) -> Grid:
    """Most readers: the image is shrunk to the limits on its sides, and then to the limit on its cells."""
    scale = rule.scale_within_sides(width, height)
    resized: tuple[float, float]
    if scale < 1 or rule.enlarges:
        resized = _resized(rule, width, height, scale)
    else:
        resized, scale = (width, height), 1.0

    if rule.rounding == "nearest":
        grid = _nearest_cells(rule, *resized)
    elif rule.stretches:
        grid = _stretched_to_tiles(rule, *resized)
    else:
        grid = Grid(*_cells_to_cover(rule, *resized), 1.0)

    if grid.columns * grid.rows > rule.max_cells and rule.rounding == "up":
        if not rule.whole_cells:
            return _shrunk_until_it_fits(rule, width, height, scale)
        grid = _shrunk_to_whole_cells(rule, *resized)
    return grid if scale == 1 else Grid(grid.columns, grid.rows, scale * grid.scale)


def _nearest_cells(rule: TokenRule, width: float, height: float) -> Grid:
    """Qwen and GLM. A half rounds to even, and an image past the limits on cells is resized by its area.

    Rounding errors decide the count at some sizes, so the order of the arithmetic is the processors' own.
    """
    cell = rule.cell_px
    columns, rows = round(width / cell), round(height / cell)
    if columns * rows > rule.max_cells:
        excess = math.sqrt(width * height / (rule.max_cells * cell * cell))
        columns, rows = max(1, int(width / excess / cell)), max(1, int(height / excess / cell))
    elif columns * rows < rule.min_cells:
        shortfall = math.sqrt(rule.min_cells * cell * cell / (width * height))
        columns, rows = math.ceil(width * shortfall / cell), math.ceil(height * shortfall / cell)
    else:
        return Grid(columns, rows, 1.0)
    return _stretched(rule, width, height, columns, rows)


def _stretched_to_tiles(rule: TokenRule, width: float, height: float) -> Grid:
    """SmolVLM enlarges an image until its long side is whole tiles, and then stretches the short side to them."""
    scale = max(_cells_to_cover(rule, width, height)) * rule.cell_px / max(width, height)
    columns, rows = _cells_to_cover(rule, _whole_pixels(width * scale), _whole_pixels(height * scale))
    return _stretched(rule, width, height, columns, rows)


def _shrunk_to_whole_cells(rule: TokenRule, width: float, height: float) -> Grid:
    """OpenAI's patch models shrink to the area of `max_cells`, and on until one side is a whole number of cells."""
    cells_per_px = math.sqrt(rule.max_cells / (width * height))
    scale = min(max(1, int(side * cells_per_px + _ROUNDING_SLACK)) * rule.cell_px / side for side in (width, height))
    return Grid(*_cells_to_cover(rule, _whole_pixels(width * scale), _whole_pixels(height * scale)), scale)


def _shrunk_until_it_fits(rule: TokenRule, width: float, height: float, max_scale: float) -> Grid:
    """Claude keeps the longest side, in whole pixels, at which the image is within `max_cells`."""
    long_px = max(width, height)

    def grid_at(shrunk_px: int) -> Grid:
        scale = shrunk_px / long_px
        return Grid(*_cells_to_cover(rule, *_resized(rule, width, height, scale)), scale)

    def is_too_large(shrunk_px: int) -> bool:
        columns, rows, _ = grid_at(shrunk_px)
        return columns * rows > rule.max_cells

    lengths = range(math.ceil(long_px * max_scale))
    return grid_at(bisect_left(lengths, True, lo=1, key=is_too_large) - 1)


def _best_fit(rule: TokenRule, width: float, height: float) -> Grid:
    """Llama 4 pads an image to whole tiles. One that needs too many gets the arrangement that shrinks it least."""
    columns, rows = _cells_to_cover(rule, width, height)
    if columns * rows <= rule.max_cells:
        return Grid(columns, rows, max(1.0, rule.cell_px / max(width, height)))  # a small image grows to one tile
    scale = rule.cell_px * max(
        min(columns / width, rule.max_cells // columns / height) for columns in range(1, rule.max_cells + 1)
    )
    return Grid(*_cells_to_cover(rule, width * scale, height * scale), scale)


def _nearest_aspect(rule: TokenRule, width: float, height: float) -> Grid:
    """InternVL stretches an image to the arrangement of tiles that is nearest to it in shape.

    Of several that are equally near, it takes the largest that the image would more than half fill.
    """
    aspect, area_in_tiles = width / height, width * height / rule.cell_px**2
    best, least_difference = (1, 1), math.inf
    for columns, rows in _arrangements(rule.max_cells):
        difference = abs(aspect - columns / rows)
        if difference < least_difference or (difference == least_difference and 2 * area_in_tiles > columns * rows):
            best, least_difference = (columns, rows), difference
    return _stretched(rule, width, height, *best)


def _short_side_crops(rule: TokenRule, width: float, height: float) -> Grid:
    """Gemini 2.5 takes an image within half a tile as one. It cuts any other into crops, and makes a tile of each."""
    if max(width, height) <= rule.cell_px / 2:
        return Grid(1, 1, 1.0)
    crop_px = _whole_pixels(min(width, height) / SHORT_SIDE_CROPS)
    scale = min(1.0, rule.cell_px / crop_px, rule.scale_within_sides(width, height))
    return Grid(math.ceil(width / crop_px), math.ceil(height / crop_px), scale)


def _fixed_area(rule: TokenRule, width: float, height: float) -> Grid:
    """Gemma 4 brings every image, also a small one, to the area of `max_cells`, and rounds down to whole cells."""
    scale = math.sqrt(rule.max_cells * rule.cell_px**2 / (width * height))
    columns, rows = (min(max(1, int(scale * side / rule.cell_px)), rule.max_cells) for side in (width, height))
    return _stretched(rule, width, height, columns, rows)


_TILINGS = {
    "cover": _cover,
    "best_fit": _best_fit,
    "nearest_aspect": _nearest_aspect,
    "short_side_crops": _short_side_crops,
    "fixed_area": _fixed_area,
}


@cache
def _arrangements(max_tiles: int) -> list[tuple[int, int]]:
    """Every way to lay out up to this many tiles, as columns and rows, fewest tiles first."""
    grids = [(columns, rows) for columns in range(1, max_tiles + 1) for rows in range(1, max_tiles // columns + 1)]
    return sorted(grids, key=math.prod)


def _cells_to_cover(rule: TokenRule, width: float, height: float) -> tuple[int, int]:
    columns, rows = (
        math.ceil(width / rule.cell_px - _ROUNDING_SLACK),
        math.ceil(height / rule.cell_px - _ROUNDING_SLACK),
    )
    return max(1, columns), max(1, rows)


def _stretched(rule: TokenRule, width: float, height: float, columns: int, rows: int) -> Grid:
    return Grid(columns, rows, min(columns * rule.cell_px / width, rows * rule.cell_px / height))


def _resized(rule: TokenRule, width: float, height: float, scale: float) -> Size:
    if rule.pixel_rounding == "down":
        return _whole_pixels(width * scale), _whole_pixels(height * scale)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _whole_pixels(length: float) -> int:
    return max(1, int(length + _ROUNDING_SLACK))
