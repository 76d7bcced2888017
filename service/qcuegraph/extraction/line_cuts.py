"""Cuts the lines that the detector found where they run over a tick box, an upright rule or a gutter."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from qcuegraph.extraction.gutters import gutter_cuts
from qcuegraph.extraction.quads import TOP_LEFT, TOP_RIGHT, TRANSPOSED, boxes_around, cut_out, part_of
from qcuegraph.extraction.tracing import Tracing
from qcuegraph.graph.boxes import LINE_MARGIN, Bools, Floats, Ints, Rectangle, as_quads, sides, spans_middle

# In heights of the line, with its margins.
TYPE_HEIGHT = 0.85  # of a word's box, as `gutter_cuts` takes it
SIDE_BEARING = 0.035  # by which that box is wider than the word's ink, at each end
MIN_WORD_GAP = 0.19
MIN_RULE_LENGTH = 1.4
MAX_RULE_WIDTH = 0.35
MIN_RULE_GAP = 0.22  # between the text on a rule's two sides. With less, a word was written across it
MAX_COMB_PITCH = 1.5  # between the rules of a field that takes one character in each cell
MAX_OVERRUN = 0.3  # of a tick, past its box
MIN_BOX_OVERLAP = 0.3  # up and down, between a box and a line that it is in
MAX_STUB_WIDTH = 1
MIN_PART_INK = 0.12  # along the line. A part with less is dust
PITCHES = np.geomspace(0.33, 0.75, 60)  # that monospaced type may have

MAX_UNDERLINE_SHARE = 0.85  # of the line's length. A row of pixels with more ink is a rule
MAX_INK_SHARE = 0.5  # of a line. With more, it stands on a small dark shape, which hides its letters
MIN_RULE_SHARE = 0.93  # of its height, that an upright rule inks
MIN_LETTER_ROW_INK = 0.3  # of a label's most inked row. A row with less holds only the end of a tick
LINE_OVER_LETTERS = 1.8  # a line's height over that of its letters
MAX_FITTED_HEIGHT = 0.75  # of a label's line. One that would lose less is left as it is
MAX_GLYPH_SPREAD = 0.25  # in pitches, by which a blurred glyph may be wider than its place
MIN_PITCH_GLYPHS = 5
PITCH_REACH = 7  # glyphs on each side of a gap
# A fit is 1 where every glyph stands exactly at one pitch, and about 0 where they stand anywhere. Figures in other type
# reach 0.8, and blurred monospaced type falls below that, so the page's other gaps decide between the two.
SURE_PITCH_FIT, LIKELY_PITCH_FIT = 0.86, 0.55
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

    def words(self) -> list[_Span]:
        words: list[_Span] = []
        for start, end in self.glyphs.tolist():
            if words and start - words[-1][1] < MIN_WORD_GAP * self.height:
                start, _ = words.pop()
            words.append((start, end))
        return words

    def boxes_of(self, words: list[_Span]) -> list[Rectangle]:
        """Their boxes in the tracing."""
        (left, top), (_, right_top), _, (lower_left, bottom) = self.quad.tolist()
        left, middle, slope = (left + lower_left) / 2, (top + bottom) / 2, (right_top - top) / self.width
        half, bearing = TYPE_HEIGHT * self.height / 2, SIDE_BEARING * self.height
        return [
            (left + start - bearing, middle + slope * start - half, left + end + bearing, middle + slope * start + half)
            for start, end in words
        ]


def cut_lines(quads: Floats, tick_boxes: Ints, tracing: Tracing) -> dict[int, Floats]:
    """The (parts, 4, 2) quads of each line that is to be cut, by its index. A line of only tick boxes has no parts.

    `quads` are level lines on the page, and `tick_boxes` are (n, 4) boxes in the tracing.
    """
    traced = tracing.from_page(quads)
    widths, heights = (side.clip(1).tolist() for side in sides(traced))
    lines = [
        _measure(quad, width, height, tracing) for quad, width, height in zip(traced, widths, heights, strict=True)
    ]
    found = {}
    for index, (line, gutters) in enumerate(zip(lines, _gutters(lines), strict=True)):
        boxes = _spans_of_boxes(line, tick_boxes)
        if breaks := gutters + _rules_between_cells(line, boxes) + boxes:
            shares = np.array(_parts(line, sorted(breaks), boxes)).reshape(-1, 2) / line.width
            parts = [part_of(quads[index], *share) for share in shares]
            parts = [_fitted_to_letters(part, tracing) for part in parts] if boxes else parts
            found[index] = np.array(parts, np.float32).reshape(-1, 4, 2)
    return {line: _without_stubs(parts, quads, found, tracing) for line, parts in found.items()}


def _fitted_to_letters(label: Floats, tracing: Tracing) -> Floats:
    """A large box or tick makes its line far higher than the label, which would then be read badly."""
    strip = cut_out(tracing.ink, tracing.from_page(label))
    inked_by_row = strip.sum(axis=1)
    rows = np.flatnonzero(inked_by_row > MIN_LETTER_ROW_INK * inked_by_row.max())
    if not len(rows):
        return label
    middle, height = (rows[0] + rows[-1] + 1) / 2, max(tracing.text_px, LINE_OVER_LETTERS * (rows[-1] + 1 - rows[0]))
    if height > MAX_FITTED_HEIGHT * len(strip):
        return label
    top, bottom = (middle - height / 2) / len(strip), (middle + height / 2) / len(strip)
    return part_of(label[TRANSPOSED], top, bottom)[TRANSPOSED]


def _without_stubs(parts: Floats, quads: Floats, cuts: dict[int, Floats], tracing: Tracing) -> Floats:
    """Two lines may overlap at a cell's edge. A letter that is cut from the end of one is then in the other too."""
    widths, heights = sides(parts)
    is_stub = widths < MAX_STUB_WIDTH * heights
    if is_stub.any():
        all_parts = np.concatenate([np.delete(quads, list(cuts), axis=0), *cuts.values()])
        longer = all_parts[sides(all_parts)[0] > widths[is_stub].max()]
        is_stub &= (
            spans_middle(*(boxes_around(tracing.from_page(each)) for each in (longer, parts))).all(axis=2).any(axis=0)
        )
    return np.asarray(parts[~is_stub])


def _measure(quad: Floats, width: float, height: float, tracing: Tracing) -> _Line:
    strip = cut_out(tracing.ink, quad)
    margin = round(LINE_MARGIN * height)
    letters = strip[margin : len(strip) - margin]
    inked_by_row = letters.sum(axis=1)
    if np.count_nonzero(strip) > MAX_INK_SHARE * strip.size:
        return _Line(quad, width, height, np.array([[0, strip.shape[1]]]), [])
    if width > MAX_COMB_PITCH * height:
        letters = letters[inked_by_row <= MAX_UNDERLINE_SHARE * width]
    is_inked, rules = np.asarray(letters.any(axis=0)), []
    if strip[0].any() and strip[-1].any():
        for start, end in _runs(_inked_throughout(strip)).tolist():
            if end - start <= 2 + MAX_RULE_WIDTH * height and _is_long(
                part_of(quad, start / width, end / width), tracing
            ):
                rules.append((start, end))
                is_inked[start:end] = False
    return _Line(quad, width, height, _runs(is_inked), rules)


def _inked_throughout(ink: np.ndarray) -> Bools:
    """The columns that are inked from top to bottom, give or take a pixel's slant."""
    return np.asarray(cv2.dilate(ink, np.ones((1, 3), np.uint8)).sum(axis=0) > MIN_RULE_SHARE * len(ink))


def _is_long(stroke: Floats, tracing: Tracing) -> bool:
    """Whether the upright stroke in this quad goes on past its line, as no letter does."""
    (left, top), (right, bottom) = stroke.min(axis=0), stroke.max(axis=0)
    height = bottom - top
    is_inked = tracing.ink_in(left - 1, top - height, right + 1, bottom + height).any(axis=1)
    starts, ends = _runs(np.asarray(is_inked)).T
    return bool((ends - starts).max(initial=0) >= MIN_RULE_LENGTH * height)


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
    if not line.rules:
        return []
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


def _gutters(lines: list[_Line]) -> list[list[_Span]]:
    """For each line, the middles of the gutters that it runs across."""
    words = [line.words() for line in lines]
    cuts = gutter_cuts([line.boxes_of(spans) for line, spans in zip(lines, words, strict=True)])
    middles = [
        (line, (words[line][word - 1][1] + words[line][word][0]) / 2)
        for line in range(len(lines))
        for word in cuts[line]
    ]
    fits = [_monospaced_fit(lines[line], x) for line, x in middles]
    max_fit = LIKELY_PITCH_FIT if 2 * sum(fit >= SURE_PITCH_FIT for fit in fits) > len(fits) else SURE_PITCH_FIT
    found: list[list[_Span]] = [[] for _ in lines]
    for (line, x), fit in zip(middles, fits, strict=True):
        if fit < max_fit:
            found[line].append((x, x))
    return found


def _monospaced_fit(line: _Line, x: float) -> float:
    """How well the glyphs around the gap at `x` stand at one pitch. 0 if the gap is wider than one space of it."""
    middles = line.glyphs.mean(axis=1)
    after = int(np.searchsorted(middles, x))
    near, pitches = np.s_[max(0, after - PITCH_REACH) : after + PITCH_REACH], PITCHES * line.height
    widths = line.glyphs[:, 1] - line.glyphs[:, 0]
    # Blur runs glyphs together. Each run is taken to be a whole number of them, and the first one is placed.
    counts = np.ceil(widths / pitches[:, None] - MAX_GLYPH_SPREAD).clip(1)  # by pitch and run
    firsts = middles / pitches[:, None] - (counts - 1) / 2
    fits = np.abs(np.exp(2j * np.pi * firsts[:, near]).mean(axis=1))
    best = fits.argmax()
    step = firsts[best, after] - (firsts[best, after - 1] + counts[best, after - 1] - 1)
    is_one_space = counts[best, near].sum() >= MIN_PITCH_GLYPHS and step < MAX_SPACE_PITCHES
    return float(fits.max()) if is_one_space else 0.0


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
