"""Small steps on images that several kinds of view share."""

import math

import numpy as np
from PIL import Image

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.layout import Span, length

Colour = tuple[int, ...]  # a shade for each of an image's channels

BACKGROUND_SAMPLES = (15, 9)  # across and down


def zoom_of(image: Image.Image, page_width: int) -> int:
    """The whole number of times by which a page was enlarged to give this image."""
    return max(1, round(image.width / page_width))


def zoomed(box: Box, zoom: int) -> Box:
    return box[0] * zoom, box[1] * zoom, box[2] * zoom, box[3] * zoom


def background(image: Image.Image) -> Colour:
    """The median colour, since most of any part of a page is background."""
    samples = np.asarray(image.resize(BACKGROUND_SAMPLES, Image.Resampling.NEAREST))
    colours = samples.reshape(math.prod(BACKGROUND_SAMPLES), -1)
    return tuple(np.sort(colours, axis=0)[len(colours) // 2].tolist())


def closed(page: Image.Image, rows: list[Span], columns: list[Span]) -> Image.Image:
    """The pixels in which these rows and columns cross."""
    left, right = columns[0][0], columns[-1][1]
    stacked, y = Image.new(page.mode, (right - left, length(rows))), 0
    for top, bottom in rows:
        stacked.paste(page.crop((left, top, right, bottom)), (0, y))
        y += bottom - top
    joined, x = Image.new(page.mode, (length(columns), stacked.height)), 0
    for start, end in columns:
        joined.paste(stacked.crop((start - left, 0, end - left, stacked.height)), (x, 0))
        x += end - start
    return joined
