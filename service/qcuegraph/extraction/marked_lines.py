"""Reads a page's lines together with what the detector and the recogniser cannot tell: tick boxes, lone signs, and
where one cell ends and the next begins.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qcuegraph.extraction.box_states import TickBox, find_boxes
from qcuegraph.extraction.line_cuts import cut_lines
from qcuegraph.extraction.quads import line_thickness, part_of, sides
from qcuegraph.extraction.recognition import Reading
from qcuegraph.extraction.signs import Sign, find_signs
from qcuegraph.extraction.tick_boxes import tick_box_lines
from qcuegraph.extraction.tracing import Tracing, spans_middle, trace
from qcuegraph.graph.boxes import LINE_MARGIN, Bools, Floats, Ints, sizes
from qcuegraph.graph.text import is_unspaced

TALL_ASPECT = 1.5  # height over width, from which a quad may run down the page
MIN_EXPLAINED_INK = 0.75  # the share of a quad's ink in boxes and signs, from which it holds nothing else
MIN_GAP_IN_CHINESE = 0.5  # of a square's side. With less paper beside it, it may be a character or a part of one
MISREAD_BOX_WIDTH = 0.7  # of a line's height
MIN_SIGN_WIDTH = 0.6  # of a sign's line, in text heights. A narrower one would be taken to run sideways
MIN_CHINESE_CHARACTERS = 2  # on a page, that do not look like boxes, for those that do to be taken as text

_BOX_SYMBOLS = "□☐☑☒⊠▢"
_READ_AS_BOX = _BOX_SYMBOLS + "口囗区回日曰図图凶冈网四田目因囚凹ロ"
_MISREAD_BOX = re.compile(f" *[{_READ_AS_BOX}]+ *")

ReadLines = Callable[[Floats], list[Reading]]


@dataclass(frozen=True)
class MarkedLines:
    """Quads are (n, 4, 2), on the page."""

    quads: Floats
    readings: list[Reading]  # one for each quad
    symbol_quads: Floats
    symbols: list[str]  # tick boxes and signs, which were measured and not read


def read_marked_lines(pixels: np.ndarray, quads: Floats, skew: float, read: ReadLines) -> MarkedLines:
    """`quads` are what the detector found on an upright page, which may be skewed by some degrees."""
    if not len(quads):
        return MarkedLines(quads, [], quads, [])
    tracing = trace(pixels, line_thickness(quads), skew)
    traced = tracing.from_page(quads)
    line_boxes = np.hstack([traced.min(axis=1), traced.max(axis=1)])
    widths, heights = sides(quads)
    is_tall = heights > TALL_ASPECT * widths

    boxes, signs = find_boxes(tracing), find_signs(tracing, line_boxes)
    is_text = ~_holds_only(line_boxes, _boxes_of([*boxes, *signs]), tracing)
    in_text = _holds_middle(line_boxes[is_text], _boxes_of(signs)).any(axis=0)
    signs = [sign for sign, is_read in zip(signs, in_text, strict=True) if not is_read]
    in_column = _holds_middle(line_boxes[is_text & is_tall], _boxes_of(boxes)).any(axis=0)
    boxes = [box for box, is_read in zip(boxes, in_column, strict=True) if not is_read]

    level = np.flatnonzero(is_text & ~is_tall).tolist()
    parts = {line: quads[line, None] for line in np.flatnonzero(is_text).tolist()}
    parts |= {level[index]: cut for index, cut in cut_lines(quads[level], _boxes_of(boxes), tracing).items()}
    in_order = iter(read(np.concatenate([quads[:0], *parts.values()])))
    readings = {line: [next(in_order) for _ in cut] for line, cut in parts.items()}

    holds_box = _holds_middle(line_boxes, _boxes_of(boxes))
    characters: set[TickBox] = set()
    for line in parts:
        tight = [boxes[box] for box in np.flatnonzero(holds_box[line]) if boxes[box].gap_to_text < MIN_GAP_IN_CHINESE]
        if tight and _chinese_characters(readings[line]):
            (whole,) = read(quads[line, None])
            if not set(whole.text) & set(_BOX_SYMBOLS):
                parts[line], readings[line] = quads[line, None], [whole]
                characters.update(boxes[box] for box in np.flatnonzero(holds_box[line]))

    text_quads, texts = (
        np.concatenate([quads[:0], *parts.values()]),
        [each for line in parts for each in readings[line]],
    )
    if _chinese_characters(texts) < MIN_CHINESE_CHARACTERS:
        text_quads, texts = _without_misread_boxes(text_quads, texts)
    box_quads, box_texts = tick_box_lines([box for box in boxes if box not in characters], tracing)
    symbol_quads = np.concatenate([box_quads, _sign_quads(signs, tracing)])
    return MarkedLines(text_quads, texts, symbol_quads, box_texts + [sign.text for sign in signs])


def _boxes_of(found: Sequence[TickBox | Sign]) -> Ints:
    return np.array([each.box for each in found], np.int32).reshape(-1, 4)


def _holds_middle(lines: Floats, boxes: Ints) -> Bools:
    """(lines, boxes)"""
    return np.asarray(spans_middle(lines, boxes).all(axis=2))


def _holds_only(lines: Floats, symbols: Ints, tracing: Tracing) -> Bools:
    """Which lines the detector drew around nothing but boxes and signs, such as a whole column of dashes."""
    holds = _holds_middle(lines, symbols)
    found = np.zeros(len(lines), bool)
    for line in np.flatnonzero(holds.any(axis=1)):
        ink = tracing.ink_in(*lines[line])
        explained = sum(tracing.ink_in(*box).sum() for box in symbols[holds[line]].tolist())
        without_rules = ink[~ink.all(axis=1)][:, ~ink.all(axis=0)]
        width, height = lines[line, 2:] - lines[line, :2]
        has_room_for_label = width > max(TALL_ASPECT * height, sizes(symbols[holds[line]])[:, 0].sum() + height)
        found[line] = explained >= MIN_EXPLAINED_INK * without_rules.sum() and not has_room_for_label
    return found


def _chinese_characters(readings: list[Reading]) -> int:
    """How many there are of Chinese, Japanese or Korean, apart from those that a box is misread as."""
    texts = (reading.text for reading in readings if not reading.text.isascii())
    return sum(is_unspaced(character) and character not in _READ_AS_BOX for text in texts for character in text)


def _without_misread_boxes(quads: Floats, readings: list[Reading]) -> tuple[Floats, list[Reading]]:
    """The recogniser cannot tell a box's state. One that was not found is left out of its line, and so is a mark."""
    kept_quads, kept = [], []
    for quad, reading in zip(quads, readings, strict=True):
        if _MISREAD_BOX.search(reading.text):
            width, height = (side.item() for side in sides(quad[None]))
            share = min(MISREAD_BOX_WIDTH * height / width, 1 / 3)
            first, last = (share * (reading.text[end] in _READ_AS_BOX) for end in (0, -1))
            quad, reading = (
                part_of(quad, first, 1 - last),
                reading._replace(text=_MISREAD_BOX.sub(" ", reading.text).strip()),
            )
            if not reading.text:
                continue
        kept_quads.append(quad)
        kept.append(reading)
    return np.array(kept_quads, np.float32).reshape(-1, 4, 2), kept


def _sign_quads(signs: list[Sign], tracing: Tracing) -> Floats:
    """Each is as high as a line, so that it is level with its row."""
    left, top, right, bottom = _boxes_of(signs).T
    middle, half = (top + bottom) / 2, tracing.text_px / 2
    margin = np.maximum(LINE_MARGIN * tracing.text_px, (MIN_SIGN_WIDTH * tracing.text_px - (right - left)) / 2)
    return tracing.to_page(np.column_stack([left - margin, middle - half, right + margin, middle + half]))
