"""Reads a page's pixels: finds its lines, works out which way up they stand, and recognises them."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from qcuegraph.extraction.detection import MAX_SCALE, Detector, sides
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.graph.boxes import Floats, Frame
from qcuegraph.graph.page import Sighting
from qcuegraph.graph.text import is_unspaced

MIN_CONFIDENCE = 0.5  # a line below this is left as unread ink
SURE = 0.85  # a reading this good is in a script that the engine knows
CLEAR = 0.97  # and one this good is the right way up
SIDEWAYS = 1.5  # height over width of a line that runs up or down
PROBE_LINES, PROBE_ASPECT = 9, 8  # how many lines decide the page's turn, and their ideal length over height
MIN_SKEW = 0.7  # degrees; less moves no line out of its row
CHARACTERS_PER_HEIGHT = 0.6  # fewer along a line, and the engine skipped what it could not read
MAX_UNREAD = 0.4  # share of a page's line length; past it, what was read says little about the page


class Ocr:
    def __init__(self, detector: Detector, recogniser: Recogniser) -> None:
        self._detector = detector
        self.recogniser = recogniser

    def read(self, pixels: np.ndarray, threads: int = 1, max_scale: float = MAX_SCALE) -> Sighting:
        """`pixels` is (h, w) or (h, w, 3) RGB. The result's quads are in that frame, however the text is turned."""
        height, width = pixels.shape[:2]
        quads = self._detector.find(pixels, threads, max_scale)
        sideways = _mostly_sideways(quads)
        readings = [] if sideways else self._read_lines(pixels, quads, threads)
        upright = not sideways and _unread_share(quads, readings, CLEAR) < 0.5
        turns = 0 if upright else self._quarter_turns(pixels, quads, sideways)
        if turns:  # looked at afresh, so that a turned scan gives the very lines of an upright one
            pixels = np.ascontiguousarray(np.rot90(pixels, turns))
            quads = self._detector.find(pixels, threads, max_scale)
        if turns or sideways:
            readings = self._read_lines(pixels, quads, threads)
        kept = [at for at, reading in enumerate(readings) if reading.confidence >= MIN_CONFIDENCE]
        to_page = cv2.invertAffineTransform(Frame(width, height, 90 * turns).to_upright)
        return Sighting(
            Frame(width, height, 90 * turns + _skew(quads)),
            [readings[at].text for at in kept],
            quads[kept] @ to_page[:, :2].T + to_page[:, 2],
            content="unreadable" if _unread_share(quads, readings, SURE) > MAX_UNREAD else "text",
        )

    def _read_lines(self, pixels: np.ndarray, quads: Floats, threads: int) -> list[Reading]:
        with ThreadPoolExecutor(threads) as pool:  # longest first, so that the threads finish together
            reading = {at: pool.submit(self._read_line, pixels, quads[at]) for at in np.argsort(-sides(quads)[0])}
        return [reading[at].result() for at in sorted(reading)]

    def _read_line(self, pixels: np.ndarray, quad: Floats) -> Reading:
        strip = _cut(pixels, quad)
        if strip.shape[0] < SIDEWAYS * strip.shape[1]:
            return self.recogniser.read(strip)
        downward = self.recogniser.read(np.rot90(strip))
        if downward.confidence > CLEAR and len(downward.text) > 1:
            return downward
        # It may run upward instead, or be one narrow character.
        others = [self.recogniser.read(np.rot90(strip, turns)) for turns in (0, 3)]
        return max([*others, downward], key=lambda reading: reading.confidence * min(len(reading.text), 3) ** 0.2)

    def _quarter_turns(self, pixels: np.ndarray, quads: Floats, sideways: bool) -> int:
        """How many quarter turns anticlockwise set the text upright."""
        width, height = sides(quads)
        aspect = height / width if sideways else width / height
        chosen = [at for at in np.argsort(np.abs(np.log(aspect / PROBE_ASPECT)))[:PROBE_LINES] if aspect[at] > 2]
        if not chosen:
            return 0
        strips = [np.rot90(_cut(pixels, quads[at]), sideways) for at in chosen]
        strips = [strip[:, : PROBE_ASPECT * len(strip)] for strip in strips]
        as_found, flipped = self._probe(strips, 0), self._probe(strips, 2)
        if _confidence(flipped) > max(_confidence(as_found) + 0.05, SURE):
            return sideways + 2
        return int(sideways and _confidence(as_found) > SURE and not self._written_in_columns(strips, as_found))

    def _written_in_columns(self, strips: list[np.ndarray], readings: list[Reading]) -> bool:
        """Chinese and Japanese may run downward on an upright page. Each glyph then reads the same unturned."""
        glyphs = self._probe([strip[:, : len(strip) * 9 // 10] for strip in strips], 3)
        same = [
            is_unspaced(line.text) and line.text[0] in glyph.text for line, glyph in zip(readings, glyphs, strict=True)
        ]
        return sum(same) > len(same) / 3

    def _probe(self, strips: list[np.ndarray], turns: int) -> list[Reading]:
        return [self.recogniser.read(np.rot90(strip, turns)) for strip in strips]


def _confidence(readings: list[Reading]) -> float:
    """Of the better half, since some of what is detected is not text at all."""
    return float(np.mean(sorted(reading.confidence for reading in readings)[len(readings) // 2 :]))


def _mostly_sideways(quads: Floats) -> bool:
    width, height = sides(quads)
    return bool(height[height > 2 * width].sum() > 1.5 * width[width > 2 * height].sum())


def _cut(pixels: np.ndarray, quad: Floats) -> np.ndarray:
    width, height = (max(1.0, float(side[0])) for side in sides(quad[None]))
    matrix = cv2.getAffineTransform(quad[[0, 1, 3]], np.array([[0, 0], [width, 0], [0, height]], np.float32))
    return cv2.warpAffine(pixels, matrix, (int(width), int(height)), borderMode=cv2.BORDER_REPLICATE)


def _skew(quads: Floats) -> float:
    width, height = sides(quads)
    along = (quads[:, 1] - quads[:, 0])[width > 3 * height]
    if not len(along):
        return 0.0
    slopes = np.degrees(np.arctan2(along[:, 1], along[:, 0]))
    skew = float(np.quantile(slopes, 0.5, weights=along[:, 0], method="inverted_cdf"))
    return round(skew, 1) if abs(skew) >= MIN_SKEW else 0.0


def _unread_share(quads: Floats, readings: list[Reading], enough: float) -> float:
    thickness, length = np.sort(sides(quads), axis=0)
    unread = [
        confidence < enough or len(text) < CHARACTERS_PER_HEIGHT * aspect
        for (text, confidence), aspect in zip(readings, length / thickness, strict=True)
    ]
    return float(length[unread].sum() / length.sum()) if readings else 0.0
