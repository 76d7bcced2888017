"""Cuts the lines that the detector found where they run over a tick box, an upright rule or a gutter."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from qcuegraph.extraction.gutters import gutter_cuts
from qcuegraph.extraction.quads import BOTTOM_LEFT, TOP_LEFT, TOP_RIGHT, cut_out, part_of, sides
from qcuegraph.extraction.tracing import Tracing
from qcuegraph.graph.boxes import LINE_MARGIN, Bools, Floats, Ints, as_quads

# In heights of the line, with its margins.
TYPE_HEIGHT = 0.85  # of a word's box, as `gutter_cuts` takes it
MIN_WORD_GAP = 0.17
RULE_OVERHANG = 0.2  # above or below the line, to which a rule must go on
MAX_RULE_WIDTH = 0.35
MIN_RULE_GAP = 0.3  # between the text on a rule's two sides. With less, a word was written across it
MAX_COMB_PITCH = 1.5  # between the rules of a field that takes one character in each cell
MAX_OVERRUN = 0.3  # of a tick, past its box
MIN_BOX_OVERLAP = 0.3  # up and down, between a box and a line that it is in
MIN_PART_INK = 0.12  # along the line. A part with less is dust
PITCHES = np.geomspace(0.33, 0.75, 120)  # that monospaced type may have

MAX_UNDERLINE_SHARE = 0.85  # of the line's length. A row of pixels with more ink is a rule
MIN_RULE_SHARE = 0.93  # of its height, that an upright rule inks
MIN_PITCH_GLYPHS = 5
MIN_PITCH_FIT = 0.88  # 1 where every glyph stands exactly at the pitch, and about 0 where they stand anywhere
MAX_SPACE_PITCHES = 2.5  # between the middles of two glyphs with one space between them

_Span = tuple[float, float]  # along a line, in pixels of the tracing


@dataclass(frozen=True)
class _Line:
    """The ink along one level line."""

    quad: Floats  # in the tracing
    width: float
    height: float
    glyphs: Ints  # (glyphs, 2) spans of ink, from left to right
    rules: list[_Span]

    def words(self) -> Ints:
        """(words, 2) spans."""
        starts, ends = self.glyphs.T
        is_break = starts[1:] - ends[:-1] >= MIN_WORD_GAP * self.height
        return np.column_stack([np.append(starts[:1], starts[1:][is_break]), np.append(ends[:-1][is_break], ends[-1:])])

    def boxes_of(self, spans: Ints) -> Floats:
        left, right = (self.quad[TOP_LEFT] + self.quad[BOTTOM_LEFT]) / 2, self.quad[TOP_RIGHT] - self.quad[TOP_LEFT]
        x, y = left[0] + spans * (right[0] / self.width), left[1] + spans[:, 0] * (right[1] / self.width)
        half = TYPE_HEIGHT * self.height / 2
        return np.column_stack([x[:, 0], y - half, x[:, 1], y + half])


def cut_lines(quads: Floats, tick_boxes: Ints, tracing: Tracing) -> dict[int, Floats]:
    """The (parts, 4, 2) quads of each line that is to be cut, by its index. A line of only tick boxes has no parts.

    `quads` are level lines on the page, and `tick_boxes` are (n, 4) boxes in the tracing.
    """
    traced = tracing.from_page(quads)
    lines = [_measure(*each, tracing) for each in zip(traced, *(side.tolist() for side in sides(traced)), strict=True)]
    words = [line.words() for line in lines]
    gutters = gutter_cuts([line.boxes_of(spans).tolist() for line, spans in zip(lines, words, strict=True)])
    found = {}
    for index, (line, spans, cuts) in enumerate(zip(lines, words, gutters, strict=True)):
        gaps = [(spans[word - 1, 1], spans[word, 0]) for word in cuts]
        middles = [((start + end) / 2,) * 2 for start, end in gaps if not _is_monospaced_space(line, start, end)]
        boxes = _spans_of_boxes(line, tick_boxes)
        if breaks := middles + _rules_between_cells(line, boxes) + boxes:
            shares = np.array(_parts(line, sorted(breaks), boxes)).reshape(-1, 2) / line.width
            found[index] = np.array([part_of(quads[index], *share) for share in shares], np.float32).reshape(-1, 4, 2)
    return found


def _measure(quad: Floats, width: float, height: float, tracing: Tracing) -> _Line:
    overhang = max(1, round(RULE_OVERHANG * height))
    down = (quad[BOTTOM_LEFT] - quad[TOP_LEFT]) * (overhang / max(1.0, height))
    strip = cut_out(tracing.ink, quad + np.array([-down, -down, down, down]))
    margin = overhang + round(LINE_MARGIN * height)
    letters = strip[margin : len(strip) - margin]
    if width > MAX_COMB_PITCH * height:
        letters = letters[letters.sum(axis=1) <= MAX_UNDERLINE_SHARE * width]
    is_inked, is_rule = letters.any(axis=0), _rule_columns(strip, overhang)
    rules = (
        [(start, end) for start, end in _runs(is_rule).tolist() if end - start <= 2 + MAX_RULE_WIDTH * height]
        if is_rule.any()
        else []
    )
    return _Line(quad, max(1.0, width), height, _runs(is_inked & ~is_rule), rules)


def _rule_columns(strip: np.ndarray, overhang: int) -> Bools:
    """Where ink runs through the whole line and on into the rows above or below it, as no letter does."""
    widened = cv2.dilate(strip, np.ones((1, 3), np.uint8))  # since it may slant
    inked_rows = np.maximum(widened[overhang:].sum(axis=0), widened[:-overhang].sum(axis=0))
    return np.asarray(inked_rows > MIN_RULE_SHARE * (len(strip) - overhang))


def _runs(mask: Bools) -> Ints:
    """(runs, 2) where each run of true values starts and ends."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def _spans_of_boxes(line: _Line, tick_boxes: Ints) -> list[_Span]:
    if not len(tick_boxes):
        return []
    along = (line.quad[TOP_RIGHT] - line.quad[TOP_LEFT]) / line.width
    corners = (as_quads(tick_boxes) - line.quad[TOP_LEFT]) @ np.array([along, (-along[1], along[0])]).T
    (left, top), (right, bottom) = corners.min(axis=1).T, corners.max(axis=1).T
    is_level = np.minimum(bottom, line.height) - np.maximum(top, 0) > MIN_BOX_OVERLAP * line.height
    is_in_line = is_level & (right > 0) & (left < line.width)
    return list(zip(left[is_in_line].tolist(), right[is_in_line].tolist(), strict=True))


def _rules_between_cells(line: _Line, boxes: list[_Span]) -> list[_Span]:
    """The upright rules that have text on both sides, and are neither in a comb field nor the side of a tick box."""
    starts, ends = line.glyphs.T
    rules = [
        (start, end) for start, end in line.rules if not any(start < right and left < end for left, right in boxes)
    ]
    pitches = np.diff([start for start, _ in rules])
    is_comb = (pitches > MAX_RULE_WIDTH * line.height) & (pitches < MAX_COMB_PITCH * line.height)
    if is_comb.sum() > len(pitches) / 2:
        return []
    found = []
    for start, end in rules:
        before, after = ends[ends <= start], starts[starts >= end]
        if len(before) and len(after) and after[0] - before[-1] >= max(MIN_RULE_GAP * line.height, end - start + 1):
            found.append((start, end))
    return found


def _is_monospaced_space(line: _Line, start: float, end: float) -> bool:
    """Whether the line's glyphs stand at one pitch, and the gap has room for at most one of them."""
    middles = line.glyphs.mean(axis=1)
    if len(middles) < MIN_PITCH_GLYPHS:
        return False
    pitches = PITCHES * line.height
    fits = np.abs(np.exp(2j * np.pi * middles / pitches[:, None]).mean(axis=1))
    step = middles[middles > end].min() - middles[middles < start].max()
    return bool(fits.max() >= MIN_PITCH_FIT and step < MAX_SPACE_PITCHES * pitches[fits.argmax()])


def _parts(line: _Line, breaks: list[_Span], boxes: list[_Span]) -> list[_Span]:
    """The text between the breaks, each with a margin where there is room for it."""
    parts = []
    margin, overrun = LINE_MARGIN * line.height, MAX_OVERRUN * line.height
    for before, after in pairwise([(0.0, 0.0), *breaks, (line.width, line.width)]):
        start, end = before[1], after[0]
        glyphs = line.glyphs.clip(start, end)
        is_text = glyphs[:, 1] > glyphs[:, 0]
        if before in boxes:
            is_text &= (glyphs[:, 0] > start + 1) | (glyphs[:, 1] > start + overrun)
        if after in boxes:
            is_text &= (glyphs[:, 1] < end - 1) | (glyphs[:, 0] < end - overrun)
        glyphs = glyphs[is_text]
        if np.diff(glyphs).sum() >= MIN_PART_INK * line.height:
            parts.append((max(start, glyphs[0, 0] - margin), min(end, glyphs[-1, 1] + margin)))
    return parts
