"""Small steps on images that several kinds of view share."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from qcuegraph.graph.boxes import Box, Frame, area, as_quads, intersection, pad, transformed
from qcuegraph.graph.layout import Span, length
from qcuegraph.views.sparse import SparseImage
from qcuegraph.views.tiled import (
    FILTER_REACH_PX,
    MAX_WHOLE_PIXELS,
    TILE_PX,
    PageImage,
    TiledImage,
    is_in_memory,
    shifted,
    size_of,
)
from qcuegraph.views.token_rules import Size

Colour = tuple[int, ...]  # a shade for each of an image's channels
Placed = tuple[PageImage, tuple[int, int]]  # an image, and where its top left corner goes

BACKGROUND_SAMPLES = (15, 9)  # across and down
TILED_BACKGROUND_SAMPLES = (5, 3)  # fewer, since PDFium may decode a large picture again for each
MAX_ROTATED_PIXELS = 2 * MAX_WHOLE_PIXELS  # that are held whole. A square page doubles when it is rotated by 45 degrees


def zoom_of(image: PageImage, page_width: int) -> int:
    """The whole number of times by which a page was enlarged to give this image."""
    return max(1, round(image.width / page_width))


def zoomed(box: Box, zoom: int) -> Box:
    return box[0] * zoom, box[1] * zoom, box[2] * zoom, box[3] * zoom


def background(image: PageImage) -> Colour:
    """The median colour, since most of any part of a page is background."""
    if isinstance(image, SparseImage):
        return image.ground
    grid = TILED_BACKGROUND_SAMPLES if isinstance(image, TiledImage) else BACKGROUND_SAMPLES
    colours = np.asarray(image.resize(grid, Image.Resampling.NEAREST)).reshape(math.prod(grid), -1)
    return tuple(np.sort(colours, axis=0)[len(colours) // 2].tolist())


def grey_if_colourless(image: PageImage) -> PageImage:
    """In mode L, which is quicker to work on, if its red, green and blue are equal. A large one stays as it is."""
    if isinstance(image, SparseImage):
        return image.grey_if_colourless()
    if image.mode == "L" or not isinstance(image, Image.Image):
        return image
    red = image.tobytes("raw", "R")
    is_grey = all(image.tobytes("raw", channel) == red for channel in "BG")
    return Image.frombuffer("L", image.size, red, "raw", "L", 0, 1) if is_grey else image


def needs_tiles_to_rotate(image: PageImage, angle: float) -> bool:
    """A long, thin page grows many times over when it is rotated by a few degrees."""
    return isinstance(image, TiledImage) or math.prod(Frame(*image.size, angle).upright_size) > MAX_ROTATED_PIXELS


def rotated(image: PageImage, angle: float, resample: Image.Resampling) -> PageImage:
    """Anticlockwise by some degrees. The corners that this adds have the image's background."""
    frame, fill = Frame(*image.size, angle), background(image)
    to_page = np.linalg.inv(np.vstack([frame.to_upright, [0, 0, 1]]))[:2]
    if not needs_tiles_to_rotate(image, angle):
        assert isinstance(image, Image.Image)
        affine = to_page.ravel().tolist()
        return image.transform(frame.upright_size, Image.Transform.AFFINE, affine, resample, fillcolor=fill)

    def crop(box: Box) -> Image.Image:
        corners = transformed(as_quads(np.array([box]))[0], to_page)
        left, top, right, bottom = np.rint([*corners.min(axis=0), *corners.max(axis=0)]).astype(int).tolist()
        source = pad((left, top, right, bottom), FILTER_REACH_PX, FILTER_REACH_PX, *image.size)
        if not area(source):
            return Image.new(image.mode, size_of(box), fill)
        affine = np.column_stack([to_page[:, :2], corners[0] - source[:2]]).ravel().tolist()
        return image.crop(source).transform(size_of(box), Image.Transform.AFFINE, affine, resample, fillcolor=fill)

    return TiledImage(image.mode, frame.upright_size, crop)


def pasted(mode: str, size: Size, ground: Colour, parts: Sequence[Placed]) -> PageImage:
    """The parts on a ground, the later over the earlier. It is in tiles if any of them is."""

    def crop(box: Box) -> Image.Image:
        canvas = Image.new(mode, size_of(box), ground)
        for image, (x, y) in parts:
            if area(shared := intersection(box, (x, y, x + image.width, y + image.height))):
                canvas.paste(image.crop(shifted(shared, -x, -y)), (shared[0] - box[0], shared[1] - box[1]))
        return canvas

    is_tiled = any(isinstance(image, TiledImage) for image, _ in parts)
    return TiledImage(mode, size, crop) if is_tiled else crop((0, 0, *size))


def closed(page: PageImage, rows: list[Span], columns: list[Span]) -> PageImage:
    """The pixels in which these rows and columns cross."""
    if is_in_memory(page):
        return _closed_whole(page, rows, columns)

    def crop(box: Box) -> Image.Image:
        canvas, y = Image.new(page.mode, size_of(box)), 0
        for (top, bottom), near_rows in _near_spans(rows, box[1], box[3]):
            x = 0
            for (left, right), near_columns in _near_spans(columns, box[0], box[2]):
                canvas.paste(_closed_whole(page.crop((left, top, right, bottom)), near_rows, near_columns), (x, y))
                x += length(near_columns)
            y += length(near_rows)
        return canvas

    return TiledImage(page.mode, (length(columns), length(rows)), crop)


def _near_spans(spans: list[Span], start: int, end: int) -> list[tuple[Span, list[Span]]]:
    """The parts of the spans that lie from `start` to `end` once they are closed, in groups that fit in a tile.

    Each group has the stretch of the page that it lies in, and its spans from the beginning of that.
    """
    groups: list[list[Span]] = []
    closed_so_far = 0
    for first, last in spans:
        part = first + max(0, start - closed_so_far), min(last, first + end - closed_so_far)
        closed_so_far += last - first
        if part[0] < part[1]:
            if not groups or part[1] - groups[-1][0][0] > TILE_PX:
                groups.append([])
            groups[-1].append(part)
    return [((group[0][0], group[-1][1]), from_first(group)) for group in groups]


def from_first(spans: list[Span], zoom: int = 1) -> list[Span]:
    """The spans, counted from where the first begins."""
    origin = spans[0][0]
    return [((start - origin) * zoom, (end - origin) * zoom) for start, end in spans]


def _closed_whole(page: PageImage, rows: list[Span], columns: list[Span]) -> Image.Image:
    if (length(columns), length(rows)) == page.size and isinstance(page, Image.Image):
        return page
    left, right = columns[0][0], columns[-1][1]
    stacked, y = Image.new(page.mode, (right - left, length(rows)), None), 0  # not filled, since all of it is pasted
    for top, bottom in rows:
        stacked.paste(page.crop((left, top, right, bottom)), (0, y))
        y += bottom - top
    if len(columns) == 1:
        return stacked
    joined, x = Image.new(page.mode, (length(columns), stacked.height), None), 0
    for start, end in columns:
        joined.paste(stacked.crop((start - left, 0, end - left, stacked.height)), (x, 0))
        x += end - start
    return joined
