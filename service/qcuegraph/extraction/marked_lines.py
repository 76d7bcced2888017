"""Reads a page's lines along with what the networks cannot tell: tick boxes, lone signs, and where a cell ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

import numpy as np

from qcuegraph.extraction import look_alikes
from qcuegraph.extraction.box_states import TickBox, find_boxes
from qcuegraph.extraction.line_cuts import cut_lines
from qcuegraph.extraction.quads import TALL_LINE_ASPECT, boxes_around, line_thickness
from qcuegraph.extraction.recognition import Reading
from qcuegraph.extraction.signs import Sign, find_signs, sign_lines
from qcuegraph.extraction.tick_boxes import tick_box_lines
from qcuegraph.extraction.tracing import Tracing, ink_off_rules, trace
from qcuegraph.graph.boxes import Bools, Floats, Ints, sides, sizes, spans_middle

MIN_EXPLAINED_INK = 0.75  # the share of a line's ink that is in boxes and signs, from which it holds nothing else

ReadLines = Callable[[Floats], list[Reading]]
_Symbol = TypeVar("_Symbol", TickBox, Sign)


@dataclass(frozen=True)
class MarkedLines:
    """What is written on a page. Quads are (n, 4, 2)."""

    quads: Floats
    readings: list[Reading]  # one for each quad
    symbol_quads: Floats
    symbols: list[str]  # tick boxes and signs, which were measured and not read


class _Lines:
    """The lines that the detector found. No quad is read twice."""

    def __init__(self, quads: Floats, tracing: Tracing, read: ReadLines) -> None:
        self.quads, self.tracing, self._read = quads, tracing, read
        self.boxes = boxes_around(tracing.from_page(quads))  # in the tracing
        widths, heights = sides(quads)
        self.is_tall = heights >= TALL_LINE_ASPECT * widths
        self._readings: dict[bytes, Reading] = {}

    def read(self, quads: Floats) -> list[Reading]:
        unread = [index for index, quad in enumerate(quads) if quad.tobytes() not in self._readings]
        if unread:
            self._readings.update(
                zip((quad.tobytes() for quad in quads[unread]), self._read(quads[unread]), strict=True)
            )
        return [self._readings[quad.tobytes()] for quad in quads]

    def hold(self, symbols: Sequence[TickBox | Sign]) -> Bools:
        """(lines, symbols) whether a symbol's middle is in a line."""
        return np.asarray(spans_middle(self.boxes, _boxes_of(symbols)).all(axis=2))

    def not_in(self, lines: list[int], symbols: list[_Symbol]) -> list[_Symbol]:
        return [symbol for symbol, held in zip(symbols, self.hold(symbols)[lines].T, strict=True) if not held.any()]

    def parts_around(self, boxes: list[TickBox], signs: list[Sign]) -> dict[int, Floats]:
        """The quads that are to be read of each line, without those of lines that hold only these symbols."""
        is_text = ~self._hold_only([*boxes, *signs])
        level = np.flatnonzero(is_text & ~self.is_tall).tolist()
        cuts = cut_lines(self.quads[level], _boxes_of(boxes), self.tracing)
        uncut = {line: self.quads[line, None] for line in np.flatnonzero(is_text).tolist()}
        return uncut | {level[index]: parts for index, parts in cuts.items()}

    def _hold_only(self, symbols: Sequence[TickBox | Sign]) -> Bools:
        """The detector may draw a line around one box, or around a whole column of dashes."""
        holds, found = self.hold(symbols), np.zeros(len(self.quads), bool)
        for line in np.flatnonzero(holds.any(axis=1)):
            ink, held = self.tracing.ink_in(*self.boxes[line]), _boxes_of(symbols)[holds[line]]
            explained = sum(np.count_nonzero(self.tracing.ink_in(*box)) for box in held.tolist())
            height, width = ink.shape
            has_room_for_label = width > sizes(held)[:, 0].sum() + height
            found[line] = not has_room_for_label and explained >= MIN_EXPLAINED_INK * ink_off_rules(ink)
        return found


def read_marked_lines(pixels: np.ndarray, quads: Floats, skew: float, read: ReadLines) -> MarkedLines:
    """`quads` are what the detector found on an upright page, which may be skewed by some degrees."""
    if not len(quads):
        return MarkedLines(quads, [], quads, [])
    tracing = trace(pixels, line_thickness(quads), skew)
    lines = _Lines(quads, tracing, read)
    boxes, signs = find_boxes(tracing), find_signs(tracing, lines.boxes)
    parts = lines.parts_around(boxes, signs)
    is_chinese = look_alikes.has_chinese(lines.read(_joined(parts)))
    characters = _letters_among(boxes, parts, lines)
    if is_chinese:
        characters |= _chinese_characters_among(boxes, parts, lines)
    if characters:
        boxes = [box for box in boxes if box not in characters]
        parts = lines.parts_around(boxes, signs)

    found = list(zip(_joined(parts), lines.read(_joined(parts)), strict=True))
    if not is_chinese:
        found = [look_alikes.without_misread_boxes(quad, reading) for quad, reading in found]
        found = [(quad, reading) for quad, reading in found if reading.text or not reading.confidence]
    # A sign in a line of text is read with it, and so is a square in a line that runs down the page.
    boxes = lines.not_in([line for line in parts if lines.is_tall[line]], boxes)
    box_quads, box_texts = tick_box_lines(boxes, tracing)
    sign_quads, sign_texts = sign_lines(lines.not_in(list(parts), signs), tracing)
    return MarkedLines(
        np.array([quad for quad, _ in found], np.float32).reshape(-1, 4, 2),
        [reading for _, reading in found],
        np.concatenate([box_quads, sign_quads]),
        box_texts + sign_texts,
    )


def _letters_among(boxes: list[TickBox], parts: dict[int, Floats], lines: _Lines) -> set[TickBox]:
    """The squares that are letters or figures."""
    small = [box for box in boxes if look_alikes.is_letter_sized(box)]
    spelled: set[TickBox] = set()
    for line, held in enumerate(lines.hold(small)):
        if held.any():
            (whole,) = lines.read(lines.quads[line, None])
            if look_alikes.spells_with_squares(whole, lines.read(parts[line]) if line in parts else []):
                spelled.update(compress(small, held))
    return look_alikes.square_letters(spelled, boxes)


def _chinese_characters_among(boxes: list[TickBox], parts: dict[int, Floats], lines: _Lines) -> set[TickBox]:
    """The squares that are characters, on a page in Chinese or Japanese."""
    found = {box for box in boxes if look_alikes.has_feet(box, lines.tracing)}
    for line, index in np.argwhere(lines.hold(boxes)).tolist():
        if line in parts and boxes[index] not in found:
            (whole,), (_, top, _, bottom) = lines.read(lines.quads[line, None]), lines.boxes[line]
            if look_alikes.is_in_running_text(boxes[index], bottom - top, whole, lines.read(parts[line])):
                found.add(boxes[index])
    return found


def _boxes_of(symbols: Sequence[TickBox | Sign]) -> Ints:
    return np.array([symbol.box for symbol in symbols], np.int32).reshape(-1, 4)


def _joined(parts: dict[int, Floats]) -> Floats:
    return np.concatenate([np.empty((0, 4, 2), np.float32), *parts.values()])
