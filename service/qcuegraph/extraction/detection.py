"""Finds the text lines of a page with the PP-OCRv6 detector."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from qcuegraph.extraction.sessions import open_session
from qcuegraph.extraction.weights import aligned_detector
from qcuegraph.graph.boxes import Floats

FIRST_LOOK_PIXELS = 1_000_000  # enough for ordinary print on an ordinary page; time grows in proportion
MIN_SHORT_SIDE = 640  # pixels, so that a long screenshot is not shrunk to a thread
MIN_SCALE, MAX_SCALE = 1 / 3, 1.5
SMALL_LINE, CLEAR_LINE = 13.0, 18.0  # line heights, in detector pixels, that call for a second look and that it aims at
MIN_SMALL_LINES = 4
TILE_PIXELS = 1_100_000  # bounds the network's memory
TILE_OVERLAP = 64
STRIDE = 32  # the network takes only multiples of this
TEXT_LEVEL, LINE_LEVEL = 0.3, 0.5  # probability of a pixel, and mean probability of a line, to count as text
UNCLIP = 1.6  # the network marks a line's spine; this grows it back, as PaddleOCR does


def as_input(pixels: np.ndarray) -> Floats:
    """(h, w) or (h, w, 3) bytes as the (1, 3, h, w) BGR tensor, from -1 to 1, that both networks take."""
    planes = pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)[::-1]
    tensor = np.empty((1, 3, *pixels.shape[:2]), np.float32)
    np.multiply(planes, np.float32(1 / 127.5), out=tensor[0])
    tensor -= 1
    return tensor


def sides(quads: Floats) -> tuple[Floats, Floats]:
    """The widths and heights of (n, 4, 2) quads."""
    return np.linalg.norm(quads[:, 1] - quads[:, 0], axis=1), np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1)


class Detector:
    def __init__(self, provider: str, max_threads: int) -> None:
        model = aligned_detector()
        self._sessions = {threads: open_session(model, provider, threads) for threads in {1, max_threads}}

    def find(self, pixels: np.ndarray, threads: int, max_scale: float) -> Floats:
        """(n, 4, 2) corners of every line, clockwise from the top left. Small print gets a second, closer look."""
        height, width = pixels.shape[:2]
        scale = max(math.sqrt(FIRST_LOOK_PIXELS / (width * height)), MIN_SHORT_SIDE / min(width, height), MIN_SCALE)
        scale = min(scale, max_scale)
        quads = self._look(pixels, scale, threads)
        thin, long = np.sort(sides(quads), axis=0)
        small = (thin * scale < SMALL_LINE) & (long > 2 * thin)
        if small.sum() < MIN_SMALL_LINES or scale > MAX_SCALE / 1.2:
            return quads
        closer = min(MAX_SCALE, CLEAR_LINE / float(np.median(thin[small])))
        top, bottom = _rows_around(quads, small, height)
        inside = (quads[:, :, 1].mean(axis=1) >= top) & (quads[:, :, 1].mean(axis=1) < bottom)
        margin = min(top, TILE_OVERLAP)
        again = self._look(pixels[top - margin : bottom + TILE_OVERLAP], closer, threads) + np.array(
            [0, top - margin], np.float32
        )
        middles = again[:, :, 1].mean(axis=1)
        return np.concatenate([quads[~inside], again[(middles >= top) & (middles < bottom)]])

    def _look(self, pixels: np.ndarray, scale: float, threads: int) -> Floats:
        height, width = pixels.shape[:2]
        size = [max(1, round(side * scale / STRIDE)) * STRIDE for side in (width, height)]
        scaled = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        likelihood = np.empty(scaled.shape[:2], np.uint8)
        session = self._sessions.get(threads, self._sessions[1])
        tile_width = min(size[0], max(1024, TILE_PIXELS // size[1]))
        for columns, own_columns in _tiles(size[0], tile_width):
            for rows, own_rows in _tiles(size[1], TILE_PIXELS // tile_width):
                tile = session.run(None, {"x": as_input(scaled[rows, columns])})[0][0, 0]
                likelihood[rows, columns][own_rows, own_columns] = tile[own_rows, own_columns] * 255
        quads = np.array(list(_trace(likelihood)), np.float32).reshape(-1, 4, 2)
        return np.asarray(quads * np.array([width / size[0], height / size[1]], np.float32))


def _rows_around(quads: Floats, small: np.ndarray, height: int) -> tuple[int, int]:
    """The band of rows that holds the small lines, with its edges moved off any line that they would cut."""
    tops, bottoms = quads[:, :, 1].min(axis=1), quads[:, :, 1].max(axis=1)
    reach = 3 * np.median(bottoms[small] - tops[small])
    touched = (bottoms > tops[small].min() - reach) & (tops < bottoms[small].max() + reach)
    return max(0, int(tops[touched].min())), min(height, math.ceil(bottoms[touched].max()))


def _tiles(length: int, longest: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping spans along one axis, each with the part of it that overwrites the span before."""
    count = math.ceil((length - 2 * TILE_OVERLAP) / (longest - 2 * TILE_OVERLAP)) if length > longest else 1
    step = math.ceil((length - 2 * TILE_OVERLAP) / count / STRIDE) * STRIDE
    for at in range(count):
        yield slice(at * step, (at + 1) * step + 2 * TILE_OVERLAP), slice(TILE_OVERLAP if at else 0, None)


def _trace(likelihood: np.ndarray) -> Iterator[np.ndarray]:
    mask = (likelihood > TEXT_LEVEL * 255).view(np.uint8)
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (width, height), angle = cv2.minAreaRect(contour)
        left, top, across, down = cv2.boundingRect(contour)
        window = np.s_[top : top + down, left : left + across]
        if min(width, height) < 1.5 or cv2.mean(likelihood[window], mask[window])[0] < LINE_LEVEL * 255:
            continue
        turns = round(angle / 90)
        width, height = (height + 0.5, width + 0.5) if turns % 2 else (width + 0.5, height + 0.5)
        margin = UNCLIP * width * height / (width + height)
        yield np.roll(cv2.boxPoints(((x + 0.5, y + 0.5), (width + margin, height + margin), angle - 90 * turns)), -1, 0)
