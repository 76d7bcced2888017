"""Reads a page's pixels: finds its lines, works out which way up they stand, and recognises them.

A *rotation* here is a quarter of a circle anticlockwise, as in `numpy.rot90`.
"""

from functools import partial

import numpy as np

from qcuegraph.extraction.detection import MAX_SCALE, LineDetector
from qcuegraph.extraction.marked_lines import MarkedLines, read_marked_lines
from qcuegraph.extraction.quads import (
    MIN_LINE_ASPECT,
    TALL_LINE_ASPECT,
    TOP_LEFT,
    TOP_RIGHT,
    cut_out,
    cut_out_sharp,
    from_upright,
)
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.extraction.tick_boxes import join_tick_boxes
from qcuegraph.graph.boxes import Floats, Frame, sides
from qcuegraph.graph.page import UNREAD, ExtractedPage
from qcuegraph.graph.text import is_unspaced

# The confidence of a reading.
MIN_CONFIDENCE = 0.5  # a line below this is left as unread ink
KNOWN_SCRIPT = 0.85  # a reading this good is in a script that the engine knows
RIGHT_WAY_UP = 0.97  # and one this good is the right way up

# Shares of the length of all a page's lines.
MAX_UNREAD = 0.4  # past it, what was read says little about the page
MAX_UNCLEAR_WHEN_UPRIGHT = 0.5  # past it, other rotations are tried
MIN_CHARACTERS_PER_HEIGHT = 0.6  # fewer along a line, and the engine skipped what it could not read

# One line that is taller than it is wide.
LONGER_READING_POWER = 0.2  # of a reading's length, by which it is preferred to a shorter one
LONGER_READING_CHARACTERS = 3  # beyond which length gains nothing

# A doubtful number is read again from a sharper strip, and that reading is kept if it is not doubtful too.
DOUBTFUL_NUMBER = 0.95  # of confidence. Higher reads more lines twice, for little gain
MAX_NUMBER_ASPECT = 8  # in a longer line, one doubtful figure hardly moves the confidence
SECOND_LOOK_MARGIN = 0.06  # of the line's height, that is added on every side

# The page's rotation.
SIDEWAYS_MAJORITY = 1.5  # times the length of the level lines, that vertical ones need for the page to be sideways
PROBE_LINES = 9  # that are read both ways up
PROBE_ASPECT = 8  # their ideal length over height
UPSIDE_DOWN_MARGIN = 0.05  # of confidence, by which they must read better upside down
GLYPH_TENTHS = 8  # of a strip's height: the width of its first glyph, where glyphs are square
MIN_COLUMN_GLYPH_SHARE = 1 / 3  # of the probes, whose first glyph must stand upright for the text to run in columns
MIN_SKEW_ASPECT = 3  # of the lines that the skew is measured on
MIN_SKEW_DEGREES = 0.7  # less moves no line out of its row
# Steep lines among level ones are a chart's labels or a watermark, and the page is upright.
MIN_SLANT_DEGREES, MAX_LEVEL_DEGREES = 20, 3
MIN_LEVEL_SHARE = 0.15  # of the lines' length

_NONE, _LEFT, _UPSIDE_DOWN, _RIGHT = range(4)  # rotations


class Ocr:
    """A line detector and a recogniser, together."""

    def __init__(self, detector: LineDetector, recogniser: Recogniser) -> None:
        self._detector = detector
        self.recogniser = recogniser

    def read(self, pixels: np.ndarray, threads: int = 1, max_scale: float = MAX_SCALE) -> ExtractedPage:
        """`pixels` is (h, w) or (h, w, 3) RGB. The result's quads are in that frame, whichever way the text stands."""
        height, width = pixels.shape[:2]
        quads = self._detector.find(pixels, threads, max_scale)
        is_sideways = _is_mostly_sideways(quads)
        lines = None if is_sideways else self._read_level_page(pixels, quads, threads)
        rotations = _NONE
        if lines is None or _unread_share(lines, RIGHT_WAY_UP) >= MAX_UNCLEAR_WHEN_UPRIGHT:
            rotations = self._rotations_to_upright(pixels, quads, is_sideways)
        if rotations:  # lines are found afresh, so that a rotated scan gives the very lines of an upright one
            pixels = np.ascontiguousarray(np.rot90(pixels, rotations))
            quads = self._detector.find(pixels, threads, max_scale)
            lines = self._read_level_page(pixels, quads, threads)
        elif lines is None:  # the text runs in columns
            lines = MarkedLines(quads, self._read_lines(pixels, quads, threads), quads[:0], [])

        kept = [line for line, reading in enumerate(lines.readings) if reading.confidence >= MIN_CONFIDENCE]
        page = ExtractedPage(
            Frame(width, height, 90 * rotations + _skew_degrees(quads)),
            [lines.readings[line].text for line in kept] + lines.symbols,
            from_upright(np.concatenate([lines.quads[kept], lines.symbol_quads]), Frame(width, height, 90 * rotations)),
            content="unreadable" if _unread_share(lines, KNOWN_SCRIPT) > MAX_UNREAD else "text",
        )
        return join_tick_boxes(page)

    def _read_level_page(self, pixels: np.ndarray, quads: Floats, threads: int) -> MarkedLines:
        return read_marked_lines(
            pixels, quads, _skew_degrees(quads), partial(self._read_lines, pixels, threads=threads)
        )

    def _read_lines(self, pixels: np.ndarray, quads: Floats, threads: int) -> list[Reading]:
        strips = [cut_out(pixels, quad) for quad in quads]
        tall = [line for line, strip in enumerate(strips) if len(strip) >= TALL_LINE_ASPECT * strip.shape[1]]
        levelled = list(strips)
        for line in tall:  # most often it runs downward
            levelled[line] = np.rot90(strips[line], _LEFT)
        readings = self.recogniser.read_all(levelled, threads)

        unclear = [line for line in tall if readings[line].confidence <= RIGHT_WAY_UP or len(readings[line].text) <= 1]
        as_one_character, upward = (
            self._read_rotated([strips[line] for line in unclear], rotations, threads) for rotations in (_NONE, _RIGHT)
        )
        for line, *others in zip(unclear, as_one_character, upward, strict=True):
            readings[line] = max(*others, readings[line], key=_confidence_with_length)

        doubtful = [line for line, strip in enumerate(strips) if _is_doubtful_number(readings[line], strip)]
        sharper = [cut_out_sharp(pixels, quads[line], SECOND_LOOK_MARGIN) for line in doubtful]
        for line, again in zip(doubtful, self.recogniser.read_all(sharper, threads), strict=True):
            # A reading also gains confidence by leaving out a faint decimal point, so it may not be shorter.
            if again.confidence >= DOUBTFUL_NUMBER and len(again.text) >= len(readings[line].text):
                readings[line] = again
        return readings

    def _rotations_to_upright(self, pixels: np.ndarray, quads: Floats, is_sideways: bool) -> int:
        to_level = _LEFT if is_sideways else _NONE
        strips = [np.rot90(cut_out(pixels, quads[line]), to_level) for line in _probe_lines(quads, is_sideways)]
        if not strips:
            return _NONE
        strips = [strip[:, : PROBE_ASPECT * len(strip)] for strip in strips]
        as_levelled, upside_down = self._read_rotated(strips, _NONE), self._read_rotated(strips, _UPSIDE_DOWN)
        if _confidence(upside_down) > max(_confidence(as_levelled) + UPSIDE_DOWN_MARGIN, KNOWN_SCRIPT):
            return to_level + _UPSIDE_DOWN
        if is_sideways and _confidence(as_levelled) > KNOWN_SCRIPT and not self._runs_in_columns(strips, as_levelled):
            return to_level
        return _NONE

    def _runs_in_columns(self, strips: list[np.ndarray], readings: list[Reading]) -> bool:
        """Chinese and Japanese may run downward on an upright page. Each glyph then reads the same unrotated."""
        first_glyphs = self._read_rotated([strip[:, : len(strip) * GLYPH_TENTHS // 10] for strip in strips], _RIGHT)
        stands_upright = [
            is_unspaced(line.text) and line.text[0] in glyph.text
            for line, glyph in zip(readings, first_glyphs, strict=True)
        ]
        return sum(stands_upright) > MIN_COLUMN_GLYPH_SHARE * len(stands_upright)

    def _read_rotated(self, strips: list[np.ndarray], rotations: int, threads: int = 1) -> list[Reading]:
        return self.recogniser.read_all([np.rot90(strip, rotations) for strip in strips], threads)


def _is_doubtful_number(reading: Reading, strip: np.ndarray) -> bool:
    """Not one with an unread sign, which a second reading might pass over."""
    is_short_and_level = 1 < strip.shape[1] / len(strip) < MAX_NUMBER_ASPECT
    is_number = any(map(str.isdigit, reading.text)) and UNREAD not in reading.text
    return is_short_and_level and is_number and MIN_CONFIDENCE <= reading.confidence < DOUBTFUL_NUMBER


def _confidence_with_length(reading: Reading) -> float:
    return float(reading.confidence * min(len(reading.text), LONGER_READING_CHARACTERS) ** LONGER_READING_POWER)


def _confidence(readings: list[Reading]) -> float:
    """The mean of the better half, since some of what is detected is not text at all."""
    return float(np.mean(sorted(reading.confidence for reading in readings)[len(readings) // 2 :]))


def _probe_lines(quads: Floats, is_sideways: bool) -> list[int]:
    width, height = sides(quads)
    aspect = height / width if is_sideways else width / height
    nearest_ideal = np.argsort(np.abs(np.log(aspect / PROBE_ASPECT)))[:PROBE_LINES]
    return [line for line in nearest_ideal.tolist() if aspect[line] > MIN_LINE_ASPECT]


def _is_mostly_sideways(quads: Floats) -> bool:
    width, height = sides(quads)
    sideways_length = height[height > MIN_LINE_ASPECT * width].sum()
    level_length = width[width > MIN_LINE_ASPECT * height].sum()
    return bool(sideways_length > SIDEWAYS_MAJORITY * level_length)


def _skew_degrees(quads: Floats) -> float:
    """The median slope of the lines, weighted by their length."""
    width, height = sides(quads)
    dx, dy = (quads[:, TOP_RIGHT] - quads[:, TOP_LEFT])[width > MIN_SKEW_ASPECT * height].T
    if not len(dx):
        return 0.0
    slopes = np.degrees(np.arctan2(dy, dx))
    skew = float(np.quantile(slopes, 0.5, weights=dx, method="inverted_cdf"))
    is_level = np.abs(slopes) < MAX_LEVEL_DEGREES
    if abs(skew) > MIN_SLANT_DEGREES and dx[is_level].sum() >= MIN_LEVEL_SHARE * dx.sum():
        return 0.0
    return round(skew, 1) if abs(skew) >= MIN_SKEW_DEGREES else 0.0


def _unread_share(lines: MarkedLines, min_confidence: float) -> float:
    """The share of the lines' length that was read with less confidence, or with too few characters."""
    if not lines.readings:
        return 0.0
    thickness, length = np.sort(sides(lines.quads), axis=0)
    is_unread = [
        confidence < min_confidence or len(text) < MIN_CHARACTERS_PER_HEIGHT * aspect
        for (text, confidence), aspect in zip(lines.readings, length / thickness, strict=True)
    ]
    return float(length[is_unread].sum() / length.sum())
