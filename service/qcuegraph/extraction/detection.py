"""Finds the text lines of a page with the PP-OCRv6 detector."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from qcuegraph.extraction.ocr_networks import as_input, detector
from qcuegraph.extraction.quads import MIN_LINE_ASPECT
from qcuegraph.extraction.sessions import CPU, open_session
from qcuegraph.graph.boxes import Bools, Floats, sides
from qcuegraph.views.tiled import MAX_WHOLE_PIXELS

# The first pass, over the whole page.
FIRST_PASS_PIXELS = 1_000_000  # enough for ordinary print on an ordinary page; time grows in proportion
MIN_SHORT_SIDE_PX = 640  # so that a long screenshot is not shrunk to a thread
MIN_SCALE, MAX_SCALE = 1 / 3, 1.5

# The second pass, over small print. Line heights are in the detector's pixels.
SMALL_LINE_PX = 13.0  # lines lower than this call for it
CLEAR_LINE_PX = 18.0  # and it aims at this height
MIN_SMALL_LINES = 4
MIN_SECOND_PASS_GAIN = 1.2  # in scale. Less is not worth the time
SMALL_PRINT_REACH = 3  # line heights above and below the small print that are looked at again

MAX_PASS_PIXELS = MAX_WHOLE_PIXELS * MAX_SCALE**2  # bounds a pass over a large page, and holds back no other
TILE_PIXELS = 1_100_000  # bounds the network's memory
MIN_TILE_WIDTH_PX = 1024
TILE_OVERLAP_PX = 64
STRIDE_PX = 32  # the network takes only multiples of this
GPU_STRIDE_PX = 256  # a GPU plans its convolutions again for each new shape, so there tiles are padded to multiples

MIN_PIXEL_PROBABILITY = 0.3  # for a pixel to count as text
MIN_LINE_PROBABILITY = 0.5  # the mean over a patch of such pixels, for it to count as a line
MIN_SPINE_PX = 1.5
UNCLIP = 1.6  # the network marks a line's spine; this grows it back, as PaddleOCR does


class LineDetector:
    """The network, with a session for one thread and, on a CPU, one for `max_threads`."""

    def __init__(self, provider: str, max_threads: int) -> None:
        if provider == CPU:
            model, self._stride_px = detector(in_bytes=True), STRIDE_PX
        else:
            model, self._stride_px, max_threads = detector(in_bytes=False), GPU_STRIDE_PX, 1
        self._sessions = {threads: open_session(model, provider, threads) for threads in {1, max_threads}}

    def find(self, pixels: np.ndarray, threads: int, max_scale: float) -> Floats:
        """The (n, 4, 2) quads of every line. Small print gets a second, closer pass."""
        height, width = pixels.shape[:2]
        scale = max(math.sqrt(FIRST_PASS_PIXELS / (width * height)), MIN_SHORT_SIDE_PX / min(width, height), MIN_SCALE)
        scale = min(scale, max_scale)
        quads = self._find_at_scale(pixels, scale, threads)
        thickness, length = np.sort(sides(quads), axis=0)
        is_small = (thickness * scale < SMALL_LINE_PX) & (length > MIN_LINE_ASPECT * thickness)
        if is_small.sum() < MIN_SMALL_LINES or scale > MAX_SCALE / MIN_SECOND_PASS_GAIN:
            return quads

        closer_scale = min(MAX_SCALE, CLEAR_LINE_PX / float(np.median(thickness[is_small])))
        top, bottom = _band_around(quads, is_small, height)
        start = max(0, top - TILE_OVERLAP_PX)
        closer = self._find_at_scale(pixels[start : bottom + TILE_OVERLAP_PX], closer_scale, threads)
        closer += np.array([0, start], np.float32)
        return np.concatenate([quads[~_in_band(quads, top, bottom)], closer[_in_band(closer, top, bottom)]])

    def _find_at_scale(self, pixels: np.ndarray, scale: float, threads: int) -> Floats:
        page_height, page_width = pixels.shape[:2]
        scale = min(scale, math.sqrt(MAX_PASS_PIXELS / (page_width * page_height)))
        width, height = (max(1, round(side * scale / STRIDE_PX)) * STRIDE_PX for side in (page_width, page_height))
        scaled = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        probability = np.empty((height, width), np.uint8)  # out of 255
        tile_width = min(width, max(MIN_TILE_WIDTH_PX, TILE_PIXELS // height))
        for columns, kept_columns in _tiles(width, tile_width):
            for rows, kept_rows in _tiles(height, TILE_PIXELS // tile_width):
                tile = self._probability(scaled[rows, columns], threads)
                probability[rows, columns][kept_rows, kept_columns] = tile[kept_rows, kept_columns]
        del scaled  # tracing takes two more copies of this size
        quads = np.array(list(_trace_lines(probability)), np.float32).reshape(-1, 4, 2)
        return np.asarray(quads * np.array([page_width / width, page_height / height], np.float32))

    def _probability(self, tile: np.ndarray, threads: int) -> np.ndarray:
        """That each pixel is text, out of 255."""
        height, width = tile.shape[:2]
        padded = cv2.copyMakeBorder(
            tile, 0, -height % self._stride_px, 0, -width % self._stride_px, cv2.BORDER_REPLICATE
        )
        (output,) = self._sessions.get(threads, self._sessions[1]).run(None, {"x": as_input(padded)})
        return np.asarray(output[0, :height, :width])


def _band_around(quads: Floats, is_small: Bools, page_height: int) -> tuple[int, int]:
    """The top and bottom of the rows that hold the small lines, moved off any line that they would cut."""
    tops, bottoms = quads[:, :, 1].min(axis=1), quads[:, :, 1].max(axis=1)
    reach = SMALL_PRINT_REACH * np.median(bottoms[is_small] - tops[is_small])
    touched = (bottoms > tops[is_small].min() - reach) & (tops < bottoms[is_small].max() + reach)
    return max(0, int(tops[touched].min())), min(page_height, math.ceil(bottoms[touched].max()))


def _in_band(quads: Floats, top: int, bottom: int) -> Bools:
    middles = quads[:, :, 1].mean(axis=1)
    return np.asarray((middles >= top) & (middles < bottom))


def _tiles(length: int, longest: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping spans along one axis, each with the part of it that overwrites the span before."""
    shared = 2 * TILE_OVERLAP_PX
    count = math.ceil((length - shared) / (longest - shared)) if length > longest else 1
    step = math.ceil((length - shared) / count / STRIDE_PX) * STRIDE_PX
    for tile in range(count):
        yield slice(tile * step, (tile + 1) * step + shared), slice(TILE_OVERLAP_PX if tile else 0, None)


def _trace_lines(probability: np.ndarray) -> Iterator[np.ndarray]:
    """A quad around each patch of text in the network's map."""
    is_text = (probability > MIN_PIXEL_PROBABILITY * 255).view(np.uint8)
    contours, _ = cv2.findContours(is_text, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        (x, y), (width, height), angle = cv2.minAreaRect(contour)
        left, top, across, down = cv2.boundingRect(contour)
        patch = np.s_[top : top + down, left : left + across]
        if min(width, height) < MIN_SPINE_PX:
            continue
        if cv2.mean(probability[patch], is_text[patch])[0] < MIN_LINE_PROBABILITY * 255:
            continue
        quarter_rotations = round(angle / 90)
        if quarter_rotations % 2:
            width, height = height, width
        x, y, width, height = x + 0.5, y + 0.5, width + 0.5, height + 0.5  # a contour runs through pixels' corners
        margin = UNCLIP * width * height / (width + height)
        from_bottom_left = cv2.boxPoints(((x, y), (width + margin, height + margin), angle - 90 * quarter_rotations))
        yield np.roll(from_bottom_left, -1, axis=0)
