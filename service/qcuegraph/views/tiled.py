"""An image that is too large to hold. It is drawn one tile at a time, and only where something looks at it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from PIL import Image
from PIL.Image import Resampling, Transpose

from qcuegraph.graph.boxes import Box, area, pad
from qcuegraph.views.token_rules import Size

MAX_WHOLE_PIXELS = 36_000_000  # of an image that is held whole. This is an A4 sheet at 600 dpi
TILE_PX = 2048  # a side. A tile in colour then takes 16 MB
FILTER_REACH_PX = 3  # of the widest resampling filter, which is Lanczos

# The transpositions that swap width and height, and those that take their source from the right and from the bottom.
_SWAPPING = {Transpose.ROTATE_90, Transpose.ROTATE_270, Transpose.TRANSPOSE, Transpose.TRANSVERSE}
_FROM_RIGHT = {Transpose.FLIP_LEFT_RIGHT, Transpose.ROTATE_180, Transpose.ROTATE_90, Transpose.TRANSVERSE}
_FROM_BOTTOM = {Transpose.FLIP_TOP_BOTTOM, Transpose.ROTATE_180, Transpose.ROTATE_270, Transpose.TRANSVERSE}


@dataclass(frozen=True)
class TiledImage:
    """Its methods do what Pillow's of the same names do. `crop`, `resize` and `reduce` give images that are held."""

    mode: str
    size: Size
    crop: Callable[[Box], Image.Image]  # draws that box, so a caller keeps it to about a tile

    is_drawn_already: ClassVar[bool] = False  # true of a `SparseImage`, whose crops only copy

    @property
    def width(self) -> int:
        return self.size[0]

    @property
    def height(self) -> int:
        return self.size[1]

    def convert(self, mode: str) -> "TiledImage":
        return TiledImage(mode, self.size, lambda box: self.crop(box).convert(mode))

    def transpose(self, method: Transpose) -> "TiledImage":
        def crop(box: Box) -> Image.Image:
            left, top, right, bottom = (box[1], box[0], box[3], box[2]) if method in _SWAPPING else box
            if method in _FROM_RIGHT:
                left, right = self.width - right, self.width - left
            if method in _FROM_BOTTOM:
                top, bottom = self.height - bottom, self.height - top
            return self.crop((left, top, right, bottom)).transpose(method)

        return TiledImage(self.mode, self.size[::-1] if method in _SWAPPING else self.size, crop)

    def reduce(self, factor: int) -> Image.Image:
        reduced = Image.new(self.mode, (math.ceil(self.width / factor), math.ceil(self.height / factor)))
        side = max(1, TILE_PX // factor) * factor
        for tile in tiles_in((0, 0, *self.size), (side, side)):
            reduced.paste(self.crop(tile).reduce(factor), (tile[0] // factor, tile[1] // factor))
        return reduced

    def resize(
        self,
        size: Size,
        resample: Resampling = Resampling.BICUBIC,
        box: Box | None = None,
        reducing_gap: float | None = None,
    ) -> Image.Image:
        if box:
            return part_of(self, box).resize(size, resample, reducing_gap=reducing_gap)
        if self.width * self.height <= TILE_PX**2:
            return self.crop((0, 0, *self.size)).resize(size, resample, reducing_gap=reducing_gap)
        if resample == Resampling.NEAREST:
            return self._sampled(size)
        across, down = (max(1, TILE_PX * new // old) for new, old in zip(size, self.size, strict=True))
        return self.scaled(size, resample, reducing_gap).held((across, down))

    def scaled(self, size: Size, resample: Resampling, reducing_gap: float | None = None) -> "TiledImage":
        """As `resize`, but still in tiles. Each is drawn with a margin for the filter, so that no seam shows."""
        across, down = self.width / size[0], self.height / size[1]
        margins = math.ceil(FILTER_REACH_PX * max(1, across)), math.ceil(FILTER_REACH_PX * max(1, down))

        def crop(box: Box) -> Image.Image:
            left, top = box[0] * across, box[1] * down
            right, bottom = min(self.width, box[2] * across), min(self.height, box[3] * down)
            around = pad((int(left), int(top), math.ceil(right), math.ceil(bottom)), *margins, *self.size)
            within = left - around[0], top - around[1], right - around[0], bottom - around[1]
            return self.crop(around).resize(size_of(box), resample, within, reducing_gap)

        return TiledImage(self.mode, size, crop)

    def held(self, tile_size: Size = (TILE_PX, TILE_PX)) -> Image.Image:
        """All of it in one image."""
        whole = Image.new(self.mode, self.size)
        for tile in tiles_in((0, 0, *self.size), tile_size):
            whole.paste(self.crop(tile), tile[:2])
        return whole

    def _sampled(self, size: Size) -> Image.Image:
        """Draws only the pixels that are taken, so it is for a few."""

        def pixel_for(box: Box) -> Image.Image:
            x, y = int((box[0] + 0.5) * self.width / size[0]), int((box[1] + 0.5) * self.height / size[1])
            return self.crop((x, y, x + 1, y + 1))

        return TiledImage(self.mode, size, pixel_for).held((1, 1))


PageImage = Image.Image | TiledImage


def held(image: PageImage) -> Image.Image:
    """All of it in one image."""
    return image if isinstance(image, Image.Image) else image.held()


def is_in_memory(image: PageImage) -> bool:
    """Whether a crop of any size may be taken at once."""
    return isinstance(image, Image.Image) or image.is_drawn_already


def tiles_in(box: Box, tile_size: Size = (TILE_PX, TILE_PX)) -> Iterator[Box]:
    """The boxes that cover a box, row by row."""
    (left, top, right, bottom), (across, down) = box, tile_size
    for y in range(top, bottom, down):
        for x in range(left, right, across):
            yield x, y, min(right, x + across), min(bottom, y + down)


def tiles_of(image: PageImage) -> Iterator[Image.Image]:
    """All of an image's pixels. One that is held is its own only tile."""
    return map(image.crop, tiles_in((0, 0, *image.size))) if isinstance(image, TiledImage) else iter([image])


def part_of(image: PageImage, box: Box) -> PageImage:
    """A crop, which stays in tiles if it is a large part of a tiled image."""
    if is_in_memory(image) or area(box) <= TILE_PX**2:
        return image.crop(box)
    return TiledImage(image.mode, size_of(box), lambda inner: image.crop(shifted(inner, box[0], box[1])))


def size_of(box: Box) -> Size:
    return box[2] - box[0], box[3] - box[1]


def shifted(box: Box, dx: int, dy: int) -> Box:
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy
