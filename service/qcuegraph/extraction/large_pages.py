"""Says which pages are large, and gives the smaller copies of them that are read in their place."""

import math

import numpy as np
from PIL import Image

from qcuegraph.graph.boxes import Frame
from qcuegraph.views.tiled import MAX_WHOLE_PIXELS, PageImage, TiledImage, tiles_in

MAX_WHOLE_PDF_PIXELS = 9_000_000  # at 200 dpi. A little over A3, which at the greatest zoom has nine times as many
MAX_OVERVIEW_PIXELS = 9_000_000


def is_large(frame: Frame, *, is_pdf: bool) -> bool:
    """Whether the page is drawn in tiles."""
    return frame.area > (MAX_WHOLE_PDF_PIXELS if is_pdf else MAX_WHOLE_PIXELS)


def is_read_in_grey(page: PageImage) -> bool:
    return page.width * page.height > MAX_WHOLE_PIXELS


def pixels_for_ocr(page: PageImage) -> np.ndarray:
    """(h, w) or (h, w, 3) RGB, at the page's full size, so that small print is still read."""
    if not is_read_in_grey(page):
        return np.asarray(page.held() if isinstance(page, TiledImage) else page)
    grey = np.empty((page.height, page.width), np.uint8)
    for left, top, right, bottom in tiles_in((0, 0, *page.size)):
        grey[top:bottom, left:right] = np.asarray(page.crop((left, top, right, bottom)).convert("L"))
    return grey


def overview(page: PageImage) -> Image.Image:
    """The page in its own colours, reduced if it is in tiles."""
    if isinstance(page, Image.Image):
        return page
    return page.reduce(math.ceil(math.sqrt(page.width * page.height / MAX_OVERVIEW_PIXELS)))
